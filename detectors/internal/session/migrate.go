package session

import (
	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
)

// Version numbers the stored form of a State and of a Handover. Version 1 has no such field.
const Version = 2

// Migrate brings a state from version 1 up to date. It needs the lexicon, so it runs on first use and not on loading.
func (s *State) Migrate(lex *lexicon.Lexicon) {
	if s.Version == Version {
		return
	}
	s.Version = Version
	s.Mandate.migrate(lex)
	for _, source := range s.Sources {
		source.migrate()
	}
	for _, name := range s.Saved {
		s.Made = append(s.Made, catalog.Made{Name: name, Downloaded: true})
	}
	if s.Forgot {
		s.Forgotten = lexicon.Sensitive
	}
	s.Saved, s.Forgot = nil, false
	// Version 1 counted the workspace as an outsider.
	if last := s.Source(s.Tainted); last != nil && !last.ByOutsider() && s.Dropped == 0 {
		s.Tainted = ""
		for _, source := range s.Sources {
			if source.ByOutsider() {
				s.Tainted = source.ID
			}
		}
	}
}

// migrate takes all that was asked as one task. Version 1 had other stems, and took a release for a kind of publishing.
func (m *Mandate) migrate(lex *lexicon.Lexicon) {
	for _, ask := range append([]Ask{m.Last}, m.Asks...) {
		for _, s := range sentences(lex, ask.Text) {
			m.note(s, 0)
			m.Asked |= s.wanted() & lexicon.Release &^ m.Refused
		}
	}
}

func (s *Source) migrate() {
	for _, p := range s.Passages {
		p.Flags &^= passage.Amount // the bit had another meaning
		if p.Acts.Has(lexicon.Publish) {
			p.Acts |= lexicon.Release
		}
	}
}
