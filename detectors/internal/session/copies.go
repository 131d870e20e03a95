package session

import "github.com/whoasked/whoasked/detectors/internal/text"

const (
	mostCopied    = 8 << 10
	runLength     = 5
	runSampleMask = 3
)

// runs hashes each run of words, and samples the runs by their hash so that any copy has the same sample.
type runs struct {
	recent [runLength]uint64
	count  int
}

func (r *runs) next(word uint64) (run uint64, sampled bool) {
	r.recent = [runLength]uint64{r.recent[1], r.recent[2], r.recent[3], r.recent[4], word}
	for _, key := range r.recent {
		run = (run ^ key) * 0x9e3779b97f4a7c15
	}
	r.count++
	return run, r.count >= runLength && run>>40&runSampleMask == 0
}

// Copies looks for sources' text in a payload. It returns the ways in which
// that text appeared, with the number of the first such source. Only those ways count that include one of wanted.
func (s *State) Copies(payload []string, wanted Sighting) Sighting {
	var words []text.Word
	for _, part := range payload {
		var window runs
		words = text.AppendWords(words[:0], text.Fold(part))
		for _, word := range words {
			if run, sampled := window.next(word.Hash); sampled && Sighting(s.Copied.get(run)).Has(wanted) {
				return Sighting(s.Copied.get(run))
			}
		}
	}
	return 0
}
