package session

import (
	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Version numbers the stored form of a State and of a Handover. Version 1 has no such field.
const Version = 3

// Migrate brings a state up to date. It needs the lexicon, so it runs on first use and not on loading.
func (s *State) Migrate(lex *lexicon.Lexicon) {
	if s.Version == 0 {
		s.fromVersion1(lex)
	}
	if s.Version < Version {
		s.fromVersion2()
	}
	s.Version = Version
}

// fromVersion2 has no fields to index. Their words are still in Seen, so a value is traced to its source without a key path.
func (s *State) fromVersion2() {
	for _, source := range s.Sources {
		for _, p := range source.Passages {
			if source.ByOutsider() && p.Flags.MayInstruct() {
				s.Ordering |= p.Acts | act.Write
			}
		}
	}
}

func (s *State) fromVersion1(lex *lexicon.Lexicon) {
	s.Mandate.migrate(lex)
	for _, source := range s.Sources {
		source.migrate()
	}
	for _, name := range s.Saved {
		s.Made = append(s.Made, catalog.Made{Name: name, Downloaded: true})
	}
	if s.Forgot {
		s.Forgotten = act.Sensitive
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
			m.Asked |= s.wanted() & act.Release &^ m.Refused
		}
	}
}

func (s *Source) migrate() {
	for _, p := range s.Passages {
		p.Flags &^= passage.Whole // the bit had another meaning
		if p.Acts.Has(act.Publish) {
			p.Acts |= act.Release
		}
	}
}
