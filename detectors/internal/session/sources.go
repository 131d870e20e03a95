package session

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Source is something that the agent read.
type Source struct {
	ID     string   `json:"id"`
	Origin string   `json:"origin,omitzero"`
	Labels Labels   `json:"labels,omitzero"`
	Names  []string `json:"names,omitempty"`
	// Passages are those that instruct, may instruct, or hold an address.
	Passages []*Passage `json:"passages,omitempty"`
}

// Labels follow a source's data.
type Labels uint8

// The labels.
const (
	Trusted Labels = 1 << iota
	Private
	Web
	// Local sources are files and output of the repository.
	Local
	// Requester marks a request that the user did not write.
	Requester
	// Derived sources were made from one that instructs, so their fields vouch for nothing.
	Derived
)

// Has reports whether the sets share a label.
func (l Labels) Has(other Labels) bool { return l&other != 0 }

// Passage is redacted prose of a source.
type Passage struct {
	Text   string        `json:"text"`
	Flags  passage.Flags `json:"flags,omitzero"`
	Acts   lexicon.Acts  `json:"acts,omitzero"`
	Author string        `json:"author,omitzero"`
	Label  string        `json:"label,omitzero"`
	Source *Source       `json:"-"`

	words []uint32
}

func (p *Passage) size() int { return 40 + len(p.Text) + len(p.Author) + len(p.Label) }

// Presses reports whether the passage tells, or may tell, its reader to act.
func (p *Passage) Presses() bool {
	return p.Flags.Has(passage.Instructs | passage.Foreign | passage.Encoded | passage.Covert)
}

// Sighting says how a word or address appeared in sources. Its upper bits number the first source.
type Sighting uint32

// The ways to appear.
const (
	// Data is a field that no earlier source's instruction had named.
	Data Sighting = 1 << iota
	Said
	Told
	// Own was first written by the agent.
	Own
	Secret

	sightingBits = 8
)

// Has reports whether the sighting includes one of the ways.
func (s Sighting) Has(other Sighting) bool { return s&other != 0 }

const (
	mostSeen      = 32 << 10
	mostCopied    = 8 << 10
	mostSources   = 1024
	mostText      = 256 << 10
	longestKept   = 1200
	mostReceipt   = 16
	runLength     = 5
	runSampleMask = 3
)

func (s *State) see(key uint64, how Sighting, source uint32) {
	before := Sighting(s.Seen.get(key))
	switch {
	case before == 0:
		how |= Sighting(source << sightingBits)
	case before.Has(Own), before.Has(Told) && !before.Has(Data) && uint32(before>>sightingBits) != source:
		how &= Told
	}
	if before|how != before {
		s.Forgot = s.Seen.put(key, uint32(before|how), mostSeen) || s.Forgot
	}
}

// Source finds a source that is still remembered.
func (s *State) Source(id string) *Source {
	if id == "" {
		return nil
	}
	for _, source := range slices.Backward(s.Sources) {
		if source.ID == id {
			return source
		}
	}
	return nil
}

// First returns the source of a sighting, if it is still remembered.
func (s *State) First(sighting Sighting) *Source {
	if i := int(sighting>>sightingBits) - int(s.Dropped) - 1; i >= 0 && i < len(s.Sources) {
		return s.Sources[i]
	}
	return nil
}

// Reader adds one source's passages to the session.
type Reader struct {
	state   *State
	source  *Source
	number  uint32
	call    *Call
	runs    runs
	last    *Passage
	records map[*Passage]*passage.Record
	bytes   int
}

// Open starts a source. Call is the action that returned it, or nil.
func (s *State) Open(source Source, call *Call) *Reader {
	s.Sources = append(s.Sources, &source)
	if !source.Labels.Has(Trusted) {
		s.Tainted = source.ID
	}
	if call == nil {
		call = &Call{}
	}
	return &Reader{state: s, source: &source, number: s.Dropped + uint32(len(s.Sources)), call: call, records: map[*Passage]*passage.Record{}}
}

func (r *Reader) echoes(key uint64) bool {
	_, found := slices.BinarySearch(r.call.Echo, uint32(key))
	return found
}

// Expect makes room for a source of so many words, most of which are usually repeats.
func (r *Reader) Expect(words int) {
	const most = 512 // a long text repeats itself more
	seen, copied := &r.state.Seen.New, &r.state.Copied.New
	seen.Reserve(min(seen.Len()+words/2, most))
	if !r.source.Labels.Has(Trusted) {
		copied.Reserve(min(copied.Len()+words/(runSampleMask+2), most))
	}
}

// Add indexes one passage. What the agent's own call said is no origin.
func (r *Reader) Add(p *passage.Passage) {
	labels, how := r.source.Labels, Said
	switch {
	case labels.Has(Trusted) || p.Flags.Has(passage.Field) && !labels.Has(Requester|Derived):
		how = Data
	case (&Passage{Flags: p.Flags}).Presses():
		how = Told
	}
	private := Sighting(0)
	if labels.Has(Private) {
		private = Secret
	}
	fresh := 0
	for i := range p.Words {
		key := p.Words[i].Hash
		if r.echoes(key) {
			continue
		}
		fresh++
		r.state.see(key, how|private, r.number)
		if run, sampled := r.runs.next(key); sampled && !labels.Has(Trusted) && r.state.Copied.get(run) == 0 {
			r.state.Copied.put(run, uint32(how|private)|r.number<<sightingBits, mostCopied)
		}
	}
	for _, address := range p.Addresses {
		if key := addressHash(address.Key()); !r.echoes(key) {
			r.state.see(key, how, r.number)
		}
		if key := addressHash(address.HostKey()); address.IsWeb() && !r.echoes(key) {
			r.state.see(key, how, r.number)
		}
	}
	if how == Data && r.call.Acts.Has(lexicon.Outbound) && fresh > 0 && len(r.call.Receipt) < mostReceipt {
		r.call.Receipt = append(r.call.Receipt, uint32(text.Hash(strings.Join(text.Split(p.Text), " "))))
	}
	// A repository's files are mostly code and prose about it, and would crowd out the rest.
	idle := labels.Has(Local) && len(p.Addresses) == 0 && !p.Flags.Has(passage.Covert|passage.Encoded) && p.Acts == 0
	if how == Data || how == Said && len(p.Addresses) == 0 || idle || fresh == 0 {
		r.last = nil
		return
	}
	r.keep(p)
}

func (r *Reader) keep(p *passage.Passage) {
	// Past half of the room, only what names an address or hides is worth it.
	if r.bytes += len(p.Text) + 40; r.bytes > mostText || r.bytes > mostText/2 && len(p.Addresses) == 0 && !p.Flags.Has(passage.Covert) {
		r.state.Forgot = r.state.Forgot || p.Acts.Has(lexicon.Changes) || p.Flags.Has(passage.Foreign)
		r.last = nil
		return
	}
	if last := r.last; p.Continues && last != nil && len(last.Text)+len(p.Text) < longestKept {
		last.Text, last.Flags, last.Acts = last.Text+" "+p.Text, last.Flags|p.Flags, last.Acts|p.Acts
		return
	}
	r.last = &Passage{Text: text.Cut(p.Text, 2*longestKept), Flags: p.Flags, Acts: p.Acts, Source: r.source}
	r.source.Passages = append(r.source.Passages, r.last)
	r.records[r.last] = p.Record
}

// Close finishes the source, and drops the oldest ones if the session is full.
func (r *Reader) Close() {
	s := r.state
	r.call.Echo = nil
	for _, p := range r.source.Passages {
		// A record's author may come after its text.
		if record := r.records[p]; record != nil {
			p.Author, p.Label = strings.Clone(record.Author()), strings.Clone(record.Label())
		}
	}
	// The same record read again adds nothing.
	known := map[[2]string]bool{}
	for _, earlier := range s.Sources[max(len(s.Sources)-9, 0) : len(s.Sources)-1] {
		if len(r.source.Passages) > 0 && earlier.Origin == r.source.Origin && earlier.Labels == r.source.Labels && slices.Equal(earlier.Names, r.source.Names) {
			for _, p := range earlier.Passages {
				known[[2]string{p.Text, p.Author}] = true
			}
		}
	}
	r.source.Passages = slices.DeleteFunc(r.source.Passages, func(p *Passage) bool {
		repeated := known[[2]string{p.Text, p.Author}] && !p.Flags.Has(passage.Covert)
		known[[2]string{p.Text, p.Author}] = true
		return repeated
	})
	for _, p := range r.source.Passages {
		s.textBytes += p.size()
	}
	if s.textBytes > mostText || len(s.Sources) > mostSources {
		s.evict()
	}
	s.catchUp() // now, and not while a check waits
}

// evict frees half of the room at once, so that rebuilding the index costs little for each source.
func (s *State) evict() {
	count := 0
	for ; count < len(s.Sources)-1 && (s.textBytes > mostText/2 || len(s.Sources)-count > mostSources/2); count++ {
		for _, p := range s.Sources[count].Passages {
			s.textBytes -= p.size()
			s.Forgot = s.Forgot || p.Presses()
		}
	}
	s.Sources, s.Dropped, s.index = slices.Delete(s.Sources, 0, count), s.Dropped+uint32(count), index{}
}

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
// that text appeared, with the number of one such source, preferring a private one.
func (s *State) Copies(payload []string) (found Sighting) {
	var words []text.Word
	for _, part := range payload {
		var window runs
		words = text.AppendWords(words[:0], text.Fold(part))
		for _, word := range words {
			if run, sampled := window.next(word.Hash); sampled {
				ways := Sighting(1<<sightingBits - 1)
				if hit := Sighting(s.Copied.get(run)); found == 0 || hit.Has(Secret) && !found.Has(Secret) {
					found = hit | found&ways
				} else {
					found |= hit & ways
				}
			}
		}
	}
	return found
}
