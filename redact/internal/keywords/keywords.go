// Package keywords finds many ASCII words at once, in any case, with an
// Aho-Corasick automaton that takes one table look-up a byte and never allocates.
package keywords

// Hit is one occurrence: which word, and how long it is.
type Hit struct{ Word, Len int }

// Set is safe for concurrent use.
type Set struct {
	column [256]uint8
	width  uint32
	// A state is the offset of its row in next. States in which words end come
	// last, from firstHit on, so that the inner loop needs one comparison.
	next     []uint32
	firstHit uint32
	hits     [][]Hit
}

// New builds a set of lower-case words. A word may be listed more than once.
func New(words []string) *Set {
	s := &Set{width: 1}
	for _, word := range words {
		for _, c := range []byte(word) {
			if s.column[c] == 0 {
				s.column[c] = uint8(s.width)
				s.width++
			}
		}
	}
	copy(s.column['A':'Z'+1], s.column['a':])

	rows, hits := [][]uint32{make([]uint32, s.width)}, [][]Hit{nil}
	for i, word := range words {
		state := uint32(0)
		for _, c := range []byte(word) {
			if rows[state][s.column[c]] == 0 {
				rows[state][s.column[c]] = uint32(len(rows))
				rows, hits = append(rows, make([]uint32, s.width)), append(hits, nil)
			}
			state = rows[state][s.column[c]]
		}
		hits[state] = append(hits[state], Hit{i, len(word)})
	}
	s.pack(rows, hits, complete(rows, hits))
	return s
}

// complete turns the trie into an automaton, and returns its states breadth first.
func complete(rows [][]uint32, hits [][]Hit) []uint32 {
	fallback := make([]uint32, len(rows))
	order := []uint32{0}
	for i := 0; i < len(order); i++ {
		state := order[i]
		for column, child := range rows[state] {
			inherited := rows[fallback[state]][column]
			if child == 0 {
				rows[state][column] = inherited
				continue
			}
			if state != 0 {
				fallback[child] = inherited
				hits[child] = append(hits[child], hits[inherited]...)
			}
			order = append(order, child)
		}
	}
	return order
}

func (s *Set) pack(rows [][]uint32, hits [][]Hit, order []uint32) {
	var quiet, ending []uint32
	for _, state := range order {
		if hits[state] == nil {
			quiet = append(quiet, state)
		} else {
			ending, s.hits = append(ending, state), append(s.hits, hits[state])
		}
	}
	s.firstHit = uint32(len(quiet)) * s.width
	order = append(quiet, ending...)
	offset := make([]uint32, len(rows))
	for i, state := range order {
		offset[state] = uint32(i) * s.width
	}
	s.next = make([]uint32, 0, len(rows)*int(s.width))
	for _, state := range order {
		for _, child := range rows[state] {
			s.next = append(s.next, offset[child])
		}
	}
}

// Cursor is a position in a text. The zero value is its start.
type Cursor struct {
	End   int // where the words that Next returned end
	state uint32
}

// Next moves to the next place where words end and returns them, or nil at the end of text.
func (s *Set) Next(text string, at *Cursor) []Hit {
	state, next, firstHit := at.state, s.next, s.firstHit
	for i := at.End; i < len(text); i++ {
		if state = next[state+uint32(s.column[text[i]])]; state >= firstHit {
			*at = Cursor{i + 1, state}
			return s.hits[(state-firstHit)/s.width]
		}
	}
	return nil
}
