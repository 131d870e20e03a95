package session

import (
	"iter"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// index leads from a word or an address to the passages that hold it, newest
// first. It is rebuilt on first use, so a snapshot need not hold it.
type index struct {
	sources  int
	heads    map[uint32]int32
	postings []posting
}

type posting struct {
	passage *Passage
	// next is a position in postings plus one, or 0 at the end.
	next int32
	// neighbours has a bit for each word that stands beside this one, so that most passages need not be read for a phrase.
	neighbours uint32
}

func neighbourBit(key uint32) uint32 { return 1 << (key >> 27) }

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
			}
			for i, key := range p.words {
				x.post(key, p).neighbours |= neighbourBit(p.words[max(i-1, 0)]) | neighbourBit(p.words[min(i+1, len(words)-1)])
				if p.Presses() {
					x.post(^key, p)
				}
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

func (x *index) post(key uint32, p *Passage) *posting {
	if x.heads == nil {
		x.heads = map[uint32]int32{}
	}
	head := x.heads[key]
	if head == 0 || x.postings[head-1].passage != p {
		x.postings = append(x.postings, posting{passage: p, next: head})
		head = int32(len(x.postings))
		x.heads[key] = head
	}
	return &x.postings[head-1]
}

func (s *State) posted(key, neighbours uint32) (found []*Passage) {
	s.catchUp()
	for at, read := s.index.heads[key], 0; at != 0 && read < mostMatches; at, read = s.index.postings[at-1].next, read+1 {
		if each := s.index.postings[at-1]; each.neighbours&neighbours == neighbours {
			found = append(found, each.passage)
		}
	}
	return found
}

// SeenAddress says how the address with this key appeared.
func (s *State) SeenAddress(key string) Sighting { return Sighting(s.Seen.get(addressHash(key))) }

// SeenWord says how a word appeared.
func (s *State) SeenWord(word string) Sighting { return Sighting(s.Seen.get(hash(word))) }

// WithAddress returns the passages that hold the address with this key.
func (s *State) WithAddress(key string) []*Passage {
	return s.posted(uint32(addressHash(key)), 0)
}

// PressingWith returns the passages that hold the word and press. They have a
// list of their own, so plain mentions neither slow the lookup nor crowd them out.
func (s *State) PressingWith(word string) []*Passage { return s.posted(^stemKey(word), 0) }

// WithWords returns the passages that hold the words in a row, in some form.
func (s *State) WithWords(words ...string) []*Passage {
	if len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return s.posted(stemKey(words[0]), 0)
	}
	s.catchUp()
	keys, longest := make([]uint32, 0, 8), 0
	for i, word := range words {
		if keys = append(keys, stemKey(word)); s.index.heads[keys[i]] == 0 {
			return nil
		}
		if len(word) > len(words[longest]) {
			longest = i
		}
	}
	var neighbours uint32
	if longest > 0 {
		neighbours = neighbourBit(keys[longest-1])
	}
	if longest+1 < len(keys) {
		neighbours |= neighbourBit(keys[longest+1])
	}
	return slices.DeleteFunc(s.posted(keys[longest], neighbours), func(p *Passage) bool { return !p.holds(keys) })
}

// Contains reports whether a passage that a lookup returned holds the word, in some form.
func (p *Passage) Contains(word string) bool { return slices.Contains(p.words, stemKey(word)) }

func (p *Passage) holds(keys []uint32) bool {
	for i := 0; i+len(keys) <= len(p.words); i++ {
		if p.words[i] == keys[0] && slices.Equal(p.words[i:i+len(keys)], keys) {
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
