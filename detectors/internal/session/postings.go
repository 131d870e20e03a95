package session

import "github.com/whoasked/whoasked/detectors/internal/lexicon"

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
	lists map[uint32]struct{ start, end int32 }
	all   []posting
}

// latest returns the end of a key's list, oldest first.
func (x *postings) latest(key uint32) []posting {
	list := x.lists[key]
	return x.all[max(list.start, list.end-mostMatches):list.end]
}

func (x *postings) post(key uint32, entry posting) {
	if x.lists == nil {
		x.lists = map[uint32]struct{ start, end int32 }{}
	}
	list := x.lists[key]
	switch size := list.end - list.start; {
	case size > 0 && x.all[list.end-1].passage == entry.passage:
		x.all[list.end-1].neighbours |= entry.neighbours
		return
	case size == longestList:
		list.end = list.start + int32(copy(x.all[list.start:], x.latest(key)))
	case size&(size-1) == 0: // its piece is full, so it moves to one of twice the size
		start := int32(len(x.all))
		x.all = append(x.all, make([]posting, max(2*size, 1))...)
		copy(x.all[start:], x.all[list.start:list.end])
		list.start, list.end = start, start+size
	}
	x.all[list.end] = entry
	list.end++
	x.lists[key] = list
}
