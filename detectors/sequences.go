package detectors

import (
	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/schema"
)

// applySequences applies the operator's own rules.
func (r *review) applySequences() {
	var event *sequence.Event
	for _, rule := range r.book.Rules {
		if !rule.Watches(r.in.Event) {
			continue
		}
		if event == nil {
			event = &sequence.Event{ID: r.in.Redacted.ID, Type: r.in.Event.Type, At: r.in.Arrived, Redacted: r.view(r.in.Redacted, r.hide)}
			if len(r.in.Secrets) > 0 {
				event.Original = r.view(r.in.Event, unhidden)
			}
		}
		result := rule.Sequence.Try(&r.session.stored.Sequences, event)
		r.notes.Matches = append(r.notes.Matches, result.Matches...)
		r.fire(rule, result)
	}
}

const ruleFailed = "This rule could not be evaluated: a field is missing or of another type, or too much was remembered."

func (r *review) fire(rule *rulebook.Rule, result sequence.Result) {
	c := concern{row: rule.Name, rule: rule.Name, severity: rule.Severity, reason: rule.Summary, cites: result.Evidence}
	switch {
	case result.Fired:
		r.respond(c, rule.Does, rule.Observe)
	case result.Doubt:
		c.severity, c.reason = schema.Medium, ruleFailed
		r.respond(c, rulebook.Response{Ruling: schema.Hold}, rule.Observe)
	}
}
