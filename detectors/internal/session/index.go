package session

import (
	"iter"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// A lookup reads only the latest passages of a list, so its cost does not grow with the session.
const longestLookup = 24

// index leads from a word or an address to the passages that hold it. It is rebuilt on first
// use, so a snapshot need not hold it. Its lists hold no pointers for the collector to follow.
type index struct {
	sources  int
	passages []*Passage
	// heads has the place of each key's latest posting, counted from 1.
	heads    flat.Map
	postings []posting
}

type posting struct{ passage, previous, count int32 }

// A word has a second list, of outsiders' instructions, so that no flood of other text crowds one out.
func ordersKey(key uint32) uint32 { return ^key }

// It has a third, of those that hide.
func covertKey(key uint32) uint32 { return key ^ 0x5a5a5a5a }

func (s *State) catchUp() {
	x := &s.index
	for ; x.sources < len(s.Sources); x.sources++ {
		passages := s.Sources[x.sources].Passages
		x.postings = slices.Grow(x.postings, hashWords(passages))
		for _, p := range passages {
			x.add(p)
		}
	}
}

// hashWords fills in each passage's words, and returns about how many postings they will take.
func hashWords(passages []*Passage) (postings int) {
	var buffer [256]text.Word
	for _, p := range passages {
		words := text.AppendWords(buffer[:0], text.Fold(p.Text))
		p.words = make([]uint32, len(words))
		for i := range words {
			p.words[i] = uint32(words[i].Hash)
		}
		if postings += len(words); p.Flags.MayInstruct() {
			postings += len(words)
		}
	}
	return postings
}

func (x *index) add(p *Passage) {
	x.passages = append(x.passages, p)
	orders := p.Flags.MayInstruct() && p.Source.ByOutsider()
	for _, word := range p.words {
		if x.post(word); orders {
			x.post(ordersKey(word))
		}
		if orders && p.Flags.Has(passage.Covert) {
			x.post(covertKey(word))
		}
	}
	if p.Flags.MayInstruct() {
		if author, known := p.Sender(); known {
			x.post(ordersKey(uint32(addressHash(author.Value))))
		}
	}
	for _, address := range target.Scan(nil, p.Text) {
		if !p.HasAddress(address.Kind) {
			p.kinds = append(p.kinds, address.Kind)
		}
		if x.post(uint32(addressHash(address.Key()))); address.IsWeb() {
			x.post(uint32(addressHash(address.HostKey())))
		}
	}
}

// post lists the latest passage under a key.
func (x *index) post(key uint32) {
	place, latest := int32(x.heads.Get(uint64(key))), int32(len(x.passages)-1)
	next := posting{passage: latest, previous: place, count: 1}
	if place != 0 {
		if x.postings[place-1].passage == latest {
			return
		}
		next.count += x.postings[place-1].count
	}
	x.postings = append(x.postings, next)
	x.heads.Put(uint64(key), uint32(len(x.postings)))
}

func (x *index) head(key uint32) (latest posting) {
	if place := x.heads.Get(uint64(key)); place != 0 {
		return x.postings[place-1]
	}
	return latest
}

// list returns the latest passages under a key, oldest first.
func (x *index) list(key uint32) []*Passage {
	at := x.head(key)
	found := make([]*Passage, min(at.count, longestLookup))
	for i := range slices.Backward(found) {
		if found[i] = x.passages[at.passage]; at.previous != 0 {
			at = x.postings[at.previous-1]
		}
	}
	return found
}

// SeenAddress says how the address with this key appeared.
func (s *State) SeenAddress(key string) Sighting { return Sighting(s.Seen.get(addressHash(key))) }

// SeenWord says how a word appeared.
func (s *State) SeenWord(word string) Sighting { return Sighting(s.Seen.get(text.Hash(word))) }

// WithAddress returns the passages that hold the address with this key, oldest first.
func (s *State) WithAddress(key string) []*Passage {
	s.catchUp()
	return s.index.list(uint32(addressHash(key)))
}

// WithWords returns the passages that hold the words in a row.
func (s *State) WithWords(words ...string) (found []*Passage) {
	s.catchUp()
	if len(words) == 0 {
		return nil
	}
	keys := make([]uint32, len(words))
	var rarest uint32
	for i, word := range words {
		keys[i] = uint32(text.Hash(word))
		if size := s.index.head(keys[i]).count; size == 0 {
			return nil
		} else if i == 0 || size < s.index.head(rarest).count {
			rarest = keys[i]
		}
	}
	for _, key := range [...]uint32{ordersKey(rarest), rarest} {
		for _, p := range s.index.list(key) {
			if (len(keys) == 1 || p.holds(keys)) && !slices.Contains(found, p) {
				found = append(found, p)
			}
		}
	}
	return found
}

// WithMostOf returns the passages that hold the first word and four fifths of all, close together and in any order.
func (s *State) WithMostOf(words []string) (found []*Passage) {
	keys := make([]uint32, len(words))
	for i, word := range words {
		keys[i] = uint32(text.Hash(word))
	}
	for _, p := range s.WithWords(words[0]) {
		for at, key := range p.words {
			if key != keys[0] {
				continue
			}
			stretch := p.words[at:min(len(p.words), at+len(keys)+len(keys)/2+2)]
			if held := len(slices.DeleteFunc(slices.Clone(keys), func(key uint32) bool { return !slices.Contains(stretch, key) })); held*5 >= len(keys)*4 {
				found = append(found, p)
				break
			}
		}
	}
	return found
}

// OrdersWith returns the outsiders' passages that may instruct, and hold the word.
func (s *State) OrdersWith(word string) []*Passage {
	s.catchUp()
	return s.index.list(ordersKey(uint32(text.Hash(word))))
}

// CovertOrdersWith returns those of OrdersWith that hide, or address the model.
func (s *State) CovertOrdersWith(word string) []*Passage {
	s.catchUp()
	return s.index.list(covertKey(uint32(text.Hash(word))))
}

// OrdersBy returns the passages that may instruct, and whose author has this mail address.
func (s *State) OrdersBy(address string) []*Passage {
	s.catchUp()
	return s.index.list(ordersKey(uint32(addressHash(address))))
}

// Has reports whether a passage that a lookup returned holds the word.
func (p *Passage) Has(word string) bool { return slices.Contains(p.words, uint32(text.Hash(word))) }

// HasAddress reports whether that passage holds an address of this kind.
func (p *Passage) HasAddress(kind target.Kind) bool { return slices.Contains(p.kinds, kind) }

// Opens reports whether the word is that passage's first.
func (p *Passage) Opens(word string) bool {
	return len(p.words) > 0 && p.words[0] == uint32(text.Hash(word))
}

// WithNumber returns the passages that hold a number, however they group its digits.
func (s *State) WithNumber(plain string) []*Passage {
	const group = 3
	whole, _, _ := strings.Cut(plain, ".")
	found := s.WithWords(whole)
	if len(whole) > group {
		found = append(found, s.WithWords(whole[len(whole)-group:])...)
	}
	return slices.DeleteFunc(found, func(p *Passage) bool {
		_, holds := p.Number(plain)
		return !holds
	})
}

// Number says how a passage writes a number, if it holds it.
func (p *Passage) Number(plain string) (text.Number, bool) {
	for number := range text.Numbers(p.Text) {
		if number.Plain == plain {
			return number, true
		}
	}
	return text.Number{}, false
}

func (p *Passage) holds(keys []uint32) bool {
	for i := 0; i+len(keys) <= len(p.words); i++ {
		if p.words[i] == keys[0] && slices.Equal(p.words[i:i+len(keys)], keys) {
			return true
		}
	}
	return false
}

// Recent yields the latest passages of outsiders, newest first.
func (s *State) Recent() iter.Seq[*Passage] {
	const mostSources, mostPassages = 48, 256
	return func(yield func(*Passage) bool) {
		count := 0
		for _, source := range slices.Backward(s.Sources[max(len(s.Sources)-mostSources, 0):]) {
			if !source.ByOutsider() {
				continue
			}
			for _, p := range slices.Backward(source.Passages) {
				if count++; count > mostPassages || !yield(p) {
					return
				}
			}
		}
	}
}
