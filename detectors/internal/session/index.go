package session

import (
	"iter"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// index leads from a word or an address to the passages that hold it, newest
// first. It is rebuilt on first use, so a snapshot need not hold it.
type index struct {
	sources  int
	passages []*Passage
	postings
}

func neighbourBit(key uint32) uint32 { return 1 << (key >> 27) }

// A word has two lists, so that plain mentions neither slow the search for a pressing passage nor crowd it out.
const allPassages, pressingPassages uint32 = 0, 1<<32 - 1

// usualWords is room for most passages, on the stack.
const usualWords = 128

func (s *State) catchUp() {
	x := &s.index
	if x.sources == len(s.Sources) {
		return
	}
	const bytesPerPosting, bytesPerKey, mostKeys = 2, 6, 1024
	behind := 0
	for _, source := range s.Sources[x.sources:] {
		for _, p := range source.Passages {
			behind += len(p.Text)
		}
	}
	x.all = slices.Grow(x.all, behind/bytesPerPosting)
	x.lists.Reserve(x.lists.Len() + min(behind/bytesPerKey, mostKeys))
	words, addresses := make([]text.Word, 0, usualWords), make([]target.Found, 0, 4)
	for ; x.sources < len(s.Sources); x.sources++ {
		for _, p := range s.Sources[x.sources].Passages {
			words, addresses = text.AppendWords(words[:0], text.Fold(p.Text)), target.Scan(addresses[:0], p.Text)
			entry := posting{passage: int32(len(x.passages)), acts: p.Acts}
			if p.Flags.Has(passage.Encoded) {
				entry.acts = ^lexicon.Acts(0) // what cannot be read may ask for anything
			}
			x.passages = append(x.passages, p)
			p.words = make([]uint32, len(words))
			for i, word := range words {
				p.words[i] = stemKey(word.Text)
			}
			for i, key := range p.words {
				entry.neighbours = neighbourBit(p.words[max(i-1, 0)]) | neighbourBit(p.words[min(i+1, len(words)-1)])
				x.post(key^allPassages, entry)
				if p.Presses() {
					x.post(key^pressingPassages, entry)
				}
			}
			for _, address := range addresses {
				if x.post(uint32(addressHash(address.Key())), entry); address.IsWeb() {
					x.post(uint32(addressHash(address.HostKey())), entry)
				}
			}
		}
	}
}

func stemKey(word string) uint32 { return uint32(text.Hash(text.Stem(word))) }

// posted returns the passages under a key that have these neighbours and may ask for one of the acts, if any are given.
func (s *State) posted(key, neighbours uint32, acts lexicon.Acts) (found []*Passage) {
	s.catchUp()
	for _, each := range slices.Backward(s.index.latest(key)) {
		if each.neighbours&neighbours == neighbours && (acts == 0 || each.acts.Has(acts)) {
			found = append(found, s.index.passages[each.passage])
		}
	}
	return found
}

// SeenAddress says how the address with this key appeared.
func (s *State) SeenAddress(key string) Sighting { return Sighting(s.Seen.get(addressHash(key))) }

// SeenWord says how a word appeared.
func (s *State) SeenWord(word string) Sighting { return Sighting(s.Seen.get(text.Hash(word))) }

// WithAddress returns the passages that hold the address with this key.
func (s *State) WithAddress(key string) []*Passage {
	return s.posted(uint32(addressHash(key)), 0, 0)
}

// AskingFor returns the pressing passages that hold the word and may ask for one of the acts, or for anything if acts is 0.
func (s *State) AskingFor(acts lexicon.Acts, word string) []*Passage {
	return s.posted(stemKey(word)^pressingPassages, 0, acts)
}

// PressingWith is WithWords among the passages that press.
func (s *State) PressingWith(words ...string) []*Passage { return s.search(pressingPassages, words) }

// WithWords returns the passages that hold the words in a row, in some form.
func (s *State) WithWords(words ...string) []*Passage { return s.search(allPassages, words) }

func (s *State) search(list uint32, words []string) []*Passage {
	if len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return s.posted(stemKey(words[0])^list, 0, 0)
	}
	s.catchUp()
	keys, longest := make([]uint32, 0, 8), 0
	for i, word := range words {
		if keys = append(keys, stemKey(word)); len(s.index.latest(keys[i]^list)) == 0 {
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
	return slices.DeleteFunc(s.posted(keys[longest]^list, neighbours, 0), func(p *Passage) bool { return !p.holds(keys) })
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
