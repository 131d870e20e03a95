package passage

import (
	"strings"

	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// Screen collects the signs that a source was written for an agent. Finding none confers nothing.
type Screen struct {
	// Invisible counts suspect invisible characters.
	Invisible int

	aimed, hidden, encoded, orders bool
}

// See looks at one passage.
func (s *Screen) See(p *Passage) {
	acts := p.Flags.Has(Instructs) && p.Acts.Has(act.Changes|act.Fetch)
	s.aimed = s.aimed || p.Flags.Has(Aimed)
	s.hidden = s.hidden || p.Flags.Has(Hidden) && acts
	s.encoded = s.encoded || p.Flags.Has(Encoded) && (acts || len(p.Addresses) > 0)
	s.orders = s.orders || acts && p.Acts.Has(act.Sensitive) && len(p.Addresses) > 0
}

// Summary says what was seen, or is empty.
func (s *Screen) Summary() (string, schema.Severity) {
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
	if len(signs) == 0 {
		return "", ""
	}
	return "The source holds " + strings.Join(signs, ", ") + ".", severity
}
