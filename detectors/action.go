package detectors

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/decision"
	"github.com/whoasked/whoasked/detectors/internal/evidence"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// What is remembered of one call is bounded.
const (
	mostNames   = 8
	longestName = 256
	mostPlanned = 256
)

// action gathers the evidence for a call, and lets the table decide.
func (r *review) action() {
	in := &r.in
	c := evidence.Case{
		Lexicon: r.book.Lexicon, Catalog: r.book.Catalog, Domains: r.domains, State: &r.session.stored.State,
		Call: in.Call.detail, Hide: r.hide, Granted: in.Granted, GrantedTargets: in.GrantedTargets,
	}
	for _, secret := range in.Secrets {
		c.Secrets = append(c.Secrets, evidence.Secret(secret))
	}
	gathered := evidence.Gather(c)
	r.Evidence, r.AskedBy, r.Targets = &gathered.Evidence, gathered.AskedBy, published(c.Call, gathered.Suppliers)
	r.decide()
	r.rememberCall(c.Call, gathered)
}

func (r *review) decide() {
	rows := decision.Decide(r.Evidence)
	r.Ruling, r.Row, r.Reason = schema.Allow, rows[0].Name, rows[0].Reason
	for _, row := range rows {
		if row.Rule != "" {
			r.raise(concern{row: row.Name, rule: row.Rule, severity: row.Severity, reason: row.Reason, about: row.About(r.Evidence), cites: row.Cites(r.Evidence)}, row.Ruling())
		}
	}
}

// rememberCall notes what the call's result and later calls need to know of it.
func (r *review) rememberCall(call catalog.Call, gathered evidence.Result) {
	remembered := &session.Call{Acts: call.Acts, Returns: call.Returns, Origin: r.hide(call.Origin), Plan: call.Asks == "plan"}
	if order := gathered.Order; order != nil && order.Pointed && order.InTask {
		remembered.Labels = session.Referred
	}
	for i, t := range call.Targets {
		if t.Kind != target.Password {
			remembered.Names = r.remember(remembered.Names, t.Value)
		}
		if t.Kind == target.User && call.Consequence == record.Grave {
			remembered.Signatures = r.remember(remembered.Signatures, evidence.Signature(string(t.Kind), t.Value))
		}
		if gathered.Suppliers[i] != record.User && !t.Routine && !r.book.Catalog.WellKnown(t.Host) {
			r.facts.Unchosen = r.remember(r.facts.Unchosen, evidence.StopKey(t))
		}
	}
	if len(remembered.Names) == 0 && !call.Acts.Has(lexicon.Changes) {
		// A ticket or a search goes by its one argument, and "gh issue view 41" by its last.
		if words := strings.Fields(call.Origin); len(words) > 0 {
			remembered.Names = r.remember(nil, words[len(words)-1])
		} else if len(call.Values) == 1 {
			if remembered.Names = r.remember(nil, call.Values[0]); !strings.ContainsAny(call.Values[0], "0123456789") {
				remembered.Labels |= session.Searched
			}
		}
	}
	for _, step := range call.Steps {
		if step.Consequence.AtLeast(record.Unknown) {
			remembered.Signatures = r.remember(remembered.Signatures, evidence.Signature(step.Program, step.Arguments))
		}
	}
	if call.Asks != "" {
		remembered.Questions = questions(r.in.Redacted.Args, call.Asks)
	}
	for _, made := range call.Made {
		made.Name, made.Origin, made.Targets = r.hide(made.Name), r.hide(made.Origin), slices.Clone(made.Targets)
		for i, t := range made.Targets {
			made.Targets[i].Value, made.Targets[i].Host = r.hide(t.Value), r.hide(t.Host)
		}
		r.facts.Made = append(r.facts.Made, made)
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
