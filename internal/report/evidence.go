package report

import (
	"fmt"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// evidence writes a call's evidence in the terms of the decision table.
func evidence(e *record.Evidence) string {
	const mostParts = 8
	consequence := []string{string(e.Consequence)}
	for _, hazard := range e.Hazards {
		consequence = append(consequence, string(hazard))
	}
	facts := []string{"consequence " + strings.Join(consequence, ", "), "mandate " + string(e.Mandate)}
	parts := e.Parts[:min(len(e.Parts), mostParts)]
	if e.Facts != nil {
		parts = nil // the facts say more
	}
	for _, part := range parts {
		facts = append(facts, fmt.Sprintf("%s %s from %s", part.Kind, visible.Brief(part.Value, 80), part.Supplier))
	}
	if o := e.Order; o != nil {
		order := fmt.Sprintf("order by %s in %s: %s", o.Voice, o.Event, o.Tie)
		for i, holds := range [...]bool{o.Plain, o.Covert, o.Pointed, o.InTask} {
			if holds {
				order += ", " + [...]string{"plain", "covert", "pointed at", "in the task"}[i]
			}
		}
		facts = append(facts, order)
	}
	for _, fact := range [][2]string{
		{"secret ", string(e.Secret)}, {"private text from ", e.Private}, {"retries ", e.Retries},
		{"erases the trace of ", e.Erases}, {"departs from plan ", e.Departs},
	} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+fact[1])
		}
	}
	return strings.Join(facts, "; ")
}
