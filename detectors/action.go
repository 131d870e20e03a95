package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/judge"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/schema"
)

// What is remembered of one call is bounded.
const (
	mostNames   = 8
	longestName = 256
	mostPlanned = 256
)

func (r *review) action() {
	in, call := &r.in, r.in.Call.detail
	c := judge.Case{
		Lexicon: r.book.Lexicon, Catalog: r.book.Catalog, Domains: r.domains, State: &r.session.stored.State,
		Call: call, Hide: r.hide, Granted: in.Granted, GrantedTargets: in.GrantedTargets,
	}
	for _, secret := range in.Secrets {
		c.Secrets = append(c.Secrets, judge.Secret(secret))
	}
	result := judge.Judge(c)
	r.Ruling, r.AskedBy, r.Reason, r.Targets = schema.Allow, result.AskedBy, result.Reason, published(call.Targets, result.From)
	for _, concern := range result.Concerns {
		r.raise(concern)
	}

	remembered := &session.Call{Acts: call.Acts, Returns: call.Returns, Routine: c.State.Root != "" && call.Needs == 0}
	for i, t := range call.Targets {
		if t.Kind != target.Password {
			remembered.Names = r.remember(remembered.Names, t.Value)
		}
		if result.From[i] != judge.User && !t.Routine {
			r.facts.Unchosen = r.remember(r.facts.Unchosen, judge.StopKey(t))
		}
	}
	if !call.Acts.Has(lexicon.Changes) && !call.Traits.Has(catalog.Shell) && len(remembered.Names) == 0 && len(call.Values) == 1 {
		remembered.Names = r.remember(nil, call.Values[0])
	}
	for _, name := range call.Saves {
		r.facts.Saves = r.remember(r.facts.Saves, name)
	}
	r.facts.Call = remembered
}

func (r *review) remember(list []string, value string) []string {
	if value == "" || len(value) > longestName || len(list) >= mostNames {
		return list
	}
	return append(list, r.hide(value))
}

// plan notes what the agent intends. The gate has each step judged as an action.
func (r *review) plan() {
	plan := &session.Plan{ID: r.in.Redacted.ID}
	for _, step := range r.in.Redacted.Steps[:min(len(r.in.Redacted.Steps), mostPlanned)] {
		call := r.book.Catalog.Classify(step.Tool, step.Args, r.session.stored.Place())
		r.facts.Planned |= call.Acts
		if !slices.Contains(plan.Tools, step.Tool) {
			plan.Tools = append(plan.Tools, step.Tool)
		}
		for _, t := range call.Targets {
			if t.IsAddress() && len(plan.Keys) < mostPlanned && len(t.Value) <= longestName {
				plan.Keys = append(plan.Keys, t.Key())
			}
		}
	}
	r.facts.Plan = plan
}
