package session

import (
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/recent"
)

// AddSystem reads a system prompt. Its targets are the operator's choice. The cache serves one lexicon.
func (m *Mandate) AddSystem(lex *lexicon.Lexicon, prompts *recent.Cache[*Mandate], prompt string) {
	read := prompts.Get(prompt, func(bool) (*Mandate, int) {
		read := &Mandate{}
		for _, s := range sentences(lex, prompt) {
			read.note(s, bySystem)
			read.Standing |= s.Wanted | s.Implied(s.Wanted)
		}
		return read, read.Typed.size()
	})
	m.Standing, m.described = m.Standing|read.Standing, nil
	m.Typed.merge(&read.Typed, mostTyped)
}
