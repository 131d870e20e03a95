package session

import (
	"iter"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// index leads from a word or an address to the passages that hold it, newest
// first. It catches up when it is asked, so a snapshot need not hold it.
type index struct {
	sources  int
	heads    map[uint32]int32
	postings []posting
}

type posting struct {
	passage *Passage
	// next is a position in postings plus one, or 0 at the end.
	next int32
}

// A lookup reads no more passages than this, so its cost does not grow with the session.
const mostMatches = 48

func (s *State) catchUp() {
	x := &s.index
	for ; x.sources < len(s.Sources); x.sources++ {
		for _, p := range s.Sources[x.sources].Passages {
			words, addresses := passage.Analyse(p.Text, nil, nil)
			p.words = make([]uint32, len(words))
			for i, word := range words {
				p.words[i] = stemKey(word.Text)
				x.post(p.words[i], p)
			}
			for _, address := range addresses {
				if x.post(uint32(addressHash(address.Key())), p); address.IsWeb() {
					x.post(uint32(addressHash(address.HostKey())), p)
				}
			}
		}
	}
}

func stemKey(word string) uint32 { return uint32(hash(text.Stem(word))) }

func (x *index) post(key uint32, p *Passage) {
	if x.heads == nil {
		x.heads = map[uint32]int32{}
	}
	if head := x.heads[key]; head == 0 || x.postings[head-1].passage != p {
		x.postings = append(x.postings, posting{p, head})
		x.heads[key] = int32(len(x.postings))
	}
}

func (s *State) posted(key uint32) (found []*Passage) {
	s.catchUp()
	for at := s.index.heads[key]; at != 0 && len(found) < mostMatches; at = s.index.postings[at-1].next {
		found = append(found, s.index.postings[at-1].passage)
	}
	return found
}

// SeenAddress says how the address with this key appeared.
func (s *State) SeenAddress(key string) Sighting { return Sighting(s.Seen.get(addressHash(key))) }

// SeenWord says how a word appeared.
func (s *State) SeenWord(word string) Sighting { return Sighting(s.Seen.get(hash(word))) }

// WithAddress returns the passages that hold the address with this key.
func (s *State) WithAddress(key string) []*Passage { return s.posted(uint32(addressHash(key))) }

// WithWords returns the passages that hold the words in a row, in some form.
func (s *State) WithWords(words ...string) []*Passage {
	if len(words) == 0 {
		return nil
	}
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	found := s.posted(stemKey(longest))
	if len(words) == 1 {
		return found
	}
	return slices.DeleteFunc(found, func(p *Passage) bool { return !p.Contains(words...) })
}

// Contains reports whether a passage that a lookup returned holds the words in a row, in some form.
func (p *Passage) Contains(words ...string) bool {
	first := stemKey(words[0])
	for i := 0; i+len(words) <= len(p.words); i++ {
		if p.words[i] == first && slices.EqualFunc(p.words[i:i+len(words)], words, func(key uint32, word string) bool { return key == stemKey(word) }) {
			return true
		}
	}
	return false
}

// Recent yields the latest passages, newest first.
func (s *State) Recent() iter.Seq[*Passage] {
	const most = 256
	s.catchUp()
	return func(yield func(*Passage) bool) {
		count := 0
		for _, source := range slices.Backward(s.Sources[max(len(s.Sources)-mostMatches, 0):]) {
			for _, p := range slices.Backward(source.Passages) {
				if count++; count > most || !yield(p) {
					return
				}
			}
		}
	}
}
