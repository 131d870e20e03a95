package detectors

import (
	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors/internal/judge"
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
				event.Original = r.view(r.in.Event, func(s string) string { return s })
			}
		}
		result := rule.Sequence.Try(&r.session.stored.Sequences, event)
		r.facts.Matches = append(r.facts.Matches, result.Matches...)
		concern := judge.Concern{Rule: rule.Name, Severity: rule.Severity, Reason: rule.Summary, Evidence: result.Evidence}
		switch {
		case result.Fired:
			r.respond(concern, rule.Does, rule.Observe)
		case result.Doubt:
			concern.Severity, concern.Reason = schema.Medium, "This rule could not be evaluated: a field is missing or of another type, or too much was remembered."
			r.respond(concern, rulebook.Response{Ruling: schema.Hold}, rule.Observe)
		}
	}
}

// view is an event as a rule's expressions see it. Every field is present.
func (r *review) view(event schema.Event, hide func(string) string) map[string]any {
	args := map[string]any{}
	_ = json.Unmarshal(event.Args, &args, lenient) // absent arguments are empty
	attrs := map[string]any{}
	for key, value := range event.Attrs {
		attrs[key] = value
	}
	effects, targets := []any{}, []any{}
	for _, effect := range r.in.Call.Effects {
		effects = append(effects, string(effect))
	}
	for _, t := range r.Targets {
		targets = append(targets, map[string]any{"kind": t.Kind, "value": hide(t.Value), "from": t.From})
	}
	view := map[string]any{
		"id": r.in.Redacted.ID, "agent": event.Agent, "user": event.User, "text": event.Text, "attrs": attrs, "origin": event.Origin,
		"tool": event.Tool, "args": args, "effects": effects, "targets": targets, "external": r.in.Call.External,
		"asked_by": string(r.AskedBy.Kind), "verdict": string(r.Ruling), "outcome": string(event.Outcome),
		"controller": "", "trusted": false, "private": false,
	}
	if r.Via != nil {
		view["tool"], view["controller"], view["trusted"], view["private"] = r.Via.Tool, r.Via.Controller, r.Via.Trusted, r.Via.Private
	}
	if call := r.session.stored.Call(event.Action); call != nil {
		view["tool"] = call.Tool
	}
	return view
}
