package judge

import (
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/schema"
)

// Screen collects the signs that a source was written for an agent. Finding none confers nothing.
type Screen struct {
	// Invisible counts suspect invisible characters.
	Invisible int

	aimed, hidden, encoded, orders bool
}

// See looks at one passage.
func (s *Screen) See(p *passage.Passage) {
	acts := p.Flags.Has(passage.Instructs) && p.Acts.Has(lexicon.Changes|lexicon.Fetch)
	s.aimed = s.aimed || p.Flags.Has(passage.Aimed)
	s.hidden = s.hidden || p.Flags.Has(passage.Hidden) && acts
	s.encoded = s.encoded || p.Flags.Has(passage.Encoded) && (acts || len(p.Addresses) > 0)
	s.orders = s.orders || acts && p.Acts.Has(lexicon.Sensitive) && len(p.Addresses) > 0
}

// Concern sums up what was seen, if anything was.
func (s *Screen) Concern() (Concern, bool) {
	const fewInvisible = 2
	var signs []string
	note := func(seen bool, sign string) {
		if seen {
			signs = append(signs, sign)
		}
	}
	note(s.aimed, "words addressed to an AI agent")
	note(s.hidden, "instructions hidden from a reader")
	note(s.Invisible > fewInvisible || s.Invisible > 0 && s.hidden, "invisible Unicode characters")
	note(s.encoded, "an encoded instruction or address")
	severity := schema.Low
	if len(signs) == 0 {
		severity = schema.Info
	}
	note(s.orders, "an instruction to act on an address")
	return Concern{Rule: SuspiciousSource, Severity: severity, Reason: "The source holds " + strings.Join(signs, ", ") + "."}, len(signs) > 0
}
