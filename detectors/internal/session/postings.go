package session

import (
	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
)

const (
	// A lookup reads no more passages than this, so its cost does not grow with the session.
	mostMatches = 48
	// longestList is the power of two above it.
	longestList = 64
)

// A posting says enough for most passages to be passed over unread.
type posting struct {
	passage int32
	// neighbours has a bit for each word that stands beside this one.
	neighbours uint32
	// acts are those that the passage may ask for.
	acts lexicon.Acts
}

// postings keeps each key's list in one piece of a shared array: a long session is
// too large for the processor's cache, and a list read in a row misses it only once.
type postings struct {
	// lists holds where each key's list starts, above its size.
	lists flat.Map
	all   []posting
}

const sizeBits = 7

func (x *postings) list(key uint32) (start, size int) {
	place := int(x.lists.Get(uint64(key)))
	return place >> sizeBits, place & (1<<sizeBits - 1)
}

// latest returns the end of a key's list, oldest first.
func (x *postings) latest(key uint32) []posting {
	start, size := x.list(key)
	return x.all[start+max(0, size-mostMatches) : start+size]
}

func (x *postings) post(key uint32, entry posting) {
	start, size := x.list(key)
	switch {
	case size > 0 && x.all[start+size-1].passage == entry.passage:
		x.all[start+size-1].neighbours |= entry.neighbours
		return
	case size == longestList:
		size = copy(x.all[start:], x.latest(key))
	case size&(size-1) == 0: // its piece is full, so it moves to one of twice the size
		moved := len(x.all)
		x.all = append(x.all, make([]posting, max(2*size, 1))...)
		copy(x.all[moved:], x.all[start:start+size])
		start = moved
	}
	x.all[start+size] = entry
	x.lists.Put(uint64(key), uint32(start<<sizeBits|(size+1)))
}
