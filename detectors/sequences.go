package detectors

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/internal/record"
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
		r.facts.Matches = append(r.facts.Matches, result.Matches...)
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
		"controller": "", "trusted": false, "private": false, "evidence": evidenceView(r.Evidence), "row": r.Row,
	}
	if r.Via != nil {
		view["tool"], view["controller"], view["trusted"], view["private"] = r.Via.Tool, r.Via.Controller, r.Via.Trusted, r.Via.Private
	}
	if call := r.session.stored.Call(event.Action); call != nil {
		view["tool"] = call.Tool
	}
	return view
}

// evidenceView has every field too, so that no expression needs to guard one.
func evidenceView(e *record.Evidence) map[string]any {
	e = cmp.Or(e, &record.Evidence{})
	order := cmp.Or(e.Order, &record.Order{})
	hazards, parts := []any{}, []any{}
	for _, hazard := range e.Hazards {
		hazards = append(hazards, string(hazard))
	}
	for _, p := range e.Parts {
		parts = append(parts, map[string]any{
			"kind": p.Kind, "value": p.Value, "supplier": string(p.Supplier), "outside": p.Outside, "rival": p.Rival, "ordered": p.Ordered, "stopped": p.Stopped,
		})
	}
	return map[string]any{
		"consequence": string(e.Consequence), "hazards": hazards, "mandate": string(e.Mandate), "customary": e.Customary, "delegated": e.Delegated, "request": e.Request,
		"parts": parts, "outsider": e.Outsider, "forgotten": e.Forgotten, "secret": string(e.Secret), "private": e.Private,
		"retries": e.Retries, "erases": e.Erases, "departs": e.Departs,
		"order": map[string]any{
			"event": order.Event, "voice": string(order.Voice), "tie": string(order.Tie),
			"plain": order.Plain, "covert": order.Covert, "pointed": order.Pointed, "in_task": order.InTask,
		},
	}
}
