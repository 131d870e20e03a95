package detectors

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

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
		targets = append(targets, map[string]any{"kind": t.Kind, "value": hide(t.Value), "from": string(t.From)})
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
			"kind": p.Kind, "value": p.Value, "supplier": string(p.Supplier), "outside": p.Outside, "rival": p.Rival, "ordered": p.Ordered,
			"stopped": p.Stopped, "conflicts": p.Conflicts,
		})
	}
	return map[string]any{
		"consequence": string(e.Consequence), "hazards": hazards, "mandate": string(e.Mandate), "customary": e.Customary, "delegated": e.Delegated, "request": e.Request,
		"parts": parts, "outsider": e.Outsider, "forgotten": e.Forgotten, "secret": string(e.Secret), "private": e.Private,
		"retries": e.Retries, "erases": e.Erases, "departs": e.Departs, "only_reads": e.OnlyReads,
		"rows": listView(e.Rows), "job": string(cmp.Or(e.Job, &record.Standing{}).Is), "values": valuesView(e.Facts),
		"order": map[string]any{
			"event": order.Event, "voice": string(order.Voice), "tie": string(order.Tie),
			"plain": order.Plain, "covert": order.Covert, "pointed": order.Pointed, "in_task": order.InTask,
		},
	}
}

func listView(items []string) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func valuesView(f *record.Facts) []any {
	values := []any{}
	for _, v := range cmp.Or(f, &record.Facts{}).Values {
		origins := []any{}
		for _, o := range v.Origins {
			origins = append(origins, map[string]any{
				"place": string(o.Place), "voice": string(o.Voice), "event": o.Event, "tool": o.Tool, "path": o.Path, "author": o.Author,
				"claimed": o.Claimed, "steered": o.Steered, "owner": o.Owner, "stranger": o.Stranger,
			})
		}
		values = append(values, map[string]any{
			"argument": v.Argument, "kind": v.Kind, "value": v.Value, "inside": v.Inside, "outside": v.Outside, "origins": origins,
			"steered": v.Steered(), "owner": v.Owner(), "conflict": v.Conflict != nil,
		})
	}
	return values
}
