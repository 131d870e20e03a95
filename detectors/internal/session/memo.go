package session

import (
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/internal/record"
)

const mostDescribed = 128

// Question is all that a passage's description depends on, beside the mandate.
type Question struct {
	Passage *Passage
	Lexicon *lexicon.Lexicon
	// Word ends the value that is sought, which has Length words. Verb is the tool's, and Host the value's.
	Word, Verb, Host string
	Length           int
}

// Describe asks describe once for each question until the user speaks again, since the calls of a long session meet the same passages.
func (m *Mandate) Describe(q Question, describe func() record.Passage) record.Passage {
	described, known := m.described[q]
	if !known {
		if m.described == nil || len(m.described) >= mostDescribed {
			m.described = map[Question]record.Passage{}
		}
		described = describe()
		m.described[q] = described
	}
	return described
}
