// Package keywords finds many ASCII words at once, in any case, with an
// Aho-Corasick automaton that takes one table look-up a byte.
package keywords

import "slices"

// Hit is one occurrence: which word, and how long it is.
type Hit struct{ Word, Len int }

// Set is safe for concurrent use.
type Set struct {
	column  [256]uint8
	width   uint32
	longest int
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
		s.longest = max(s.longest, len(word))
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

// A Match is a place where words end.
type Match struct {
	End   int
	state uint32
}

// Hits returns the words that end at m.
func (s *Set) Hits(m Match) []Hit { return s.hits[(m.state-s.firstHit)/s.width] }

// Find returns, in order and in buffer, the matches that end in text[from:to].
// Each look-up waits for the one before it, so four quarters are read at once.
func (s *Set) Find(buffer []Match, text string, from, to int) []Match {
	matches, next, column, firstHit := buffer[:0], s.next, &s.column, s.firstHit
	state := s.stateAt(text, from)
	if n := (to - from) / 4; n > s.longest {
		var a, b, c, d uint32 = state, 0, 0, 0
		first := text[from:][:n]
		second, third, fourth := text[from+n:][:n], text[from+2*n:][:n], text[from+3*n:][:n]
		for i := n - s.longest; i < n; i++ { // a word may begin in the quarter before
			b = next[b+uint32(column[first[i]])]
			c = next[c+uint32(column[second[i]])]
			d = next[d+uint32(column[third[i]])]
		}
		for i := range n {
			a = next[a+uint32(column[first[i]])]
			b = next[b+uint32(column[second[i]])]
			c = next[c+uint32(column[third[i]])]
			d = next[d+uint32(column[fourth[i]])]
			if max(a, b, c, d) >= firstHit {
				for quarter, state := range [...]uint32{a, b, c, d} {
					if state >= firstHit {
						matches = append(matches, Match{from + quarter*n + i + 1, state})
					}
				}
			}
		}
		slices.SortFunc(matches, func(x, y Match) int { return x.End - y.End })
		state, from = d, from+4*n
	}
	for i := from; i < to; i++ {
		if state = next[state+uint32(column[text[i]])]; state >= firstHit {
			matches = append(matches, Match{i + 1, state})
		}
	}
	return matches
}

func (s *Set) stateAt(text string, at int) (state uint32) {
	for i := max(0, at-s.longest); i < at; i++ {
		state = s.next[state+uint32(s.column[text[i]])]
	}
	return state
}
