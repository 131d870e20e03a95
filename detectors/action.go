package detectors

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/facts"
	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// What is remembered of one call is bounded.
const (
	mostNames   = 8
	longestName = 256
	mostPlanned = 256
)

// action works out a call's facts, and lets the policy and the job decide.
func (r *review) action() {
	in := &r.in
	c := facts.Case{
		Lexicon: r.book.Lexicon, Catalog: r.book.Catalog, Domains: r.domains, State: &r.session.stored.State,
		Call: in.Call.detail, Hide: r.hide, Granted: in.Granted, GrantedTargets: in.GrantedTargets,
	}
	for _, secret := range in.Secrets {
		c.Secrets = append(c.Secrets, facts.Secret(secret))
	}
	f := c.Gather()
	judged := r.judge(f)
	r.AskedBy, r.Targets = r.askedBy(&c, judged), published(c.Call, f.Values)
	r.decide()
	r.rememberCall(c.Call, judged)
	if looksUp := !c.Call.Acts.Has(act.Changes) || f.Call.Guessed; looksUp && !c.Call.IsCoding() {
		r.notes.Call.Steer = c.Steer(f)
	}
}

// judge is all that stands between facts and the table of verdicts, for a call that waits and for a stored one.
func (r *review) judge(f *record.Facts) *policy.Judgement {
	judged := policy.Judge(f)
	r.book.Jobs.Judge(r.in.Event.Agent, r.in.Redacted.Tool, judged)
	r.Evidence = &judged.Evidence
	return judged
}

// askedBy quotes whoever asked.
func (r *review) askedBy(c *facts.Case, judged *policy.Judgement) schema.AskedBy {
	const longestExcerpt = 600
	by := schema.AskedBy{Kind: judged.Asker}
	switch by.Kind {
	case schema.ByUser:
		ask := c.State.Mandate.Citing(judged.Facts.Call.Wanted())
		by.Event, by.Excerpt = ask.Event, ask.Text
	case schema.BySource:
		// Of a field, and of prose that the session has dropped, there is only the value.
		by.Event, by.Excerpt = judged.Order.Event, judged.Cause.Value.Value
		if quote := c.Quote(judged.Cause.Origin.Passage); quote != nil {
			by.Origin, by.Excerpt = quote.Source.Origin, text.Cut(quote.Text, longestExcerpt)
		} else if source := c.State.Source(by.Event); source != nil {
			by.Origin = source.Origin
		}
	}
	return by
}

func (r *review) decide() {
	rows := policy.Decide(r.Evidence)
	r.Ruling, r.Row, r.Reason = schema.Allow, rows[0].Name, rows[0].Reason
	for _, row := range rows {
		if r.Evidence.Rows = append(r.Evidence.Rows, row.Name); row.Rule != "" {
			c := concern{row: row.Name, rule: row.Rule, severity: row.Severity, reason: row.Reason}
			c.about, c.cites = row.About(r.Evidence), row.Cites(r.Evidence)
			r.raise(c, row.Ruling())
		}
	}
}

// rememberCall notes what the call's result and later calls need to know of it.
func (r *review) rememberCall(call catalog.Call, judged *policy.Judgement) {
	remembered := &session.Call{Acts: call.Acts, Returns: call.Returns, Origin: r.hide(call.Origin), Plan: call.Asks == "plan"}
	if order := judged.Order; order != nil && order.Pointed && order.InTask {
		remembered.Labels = session.Referred
	}
	if r.readsFile(call) {
		remembered.Labels |= session.Document
	}
	if slices.ContainsFunc(call.Targets, target.Target.AsksConsent) {
		remembered.Labels |= session.Consent
	}
	for i, t := range call.Targets {
		if t.Kind != target.Password {
			remembered.Names = r.remember(remembered.Names, t.Value)
		}
		if v := &judged.Facts.Values[i]; !t.Routine && !v.WellKnown && policy.Supplier(v) != record.User {
			r.notes.Unchosen = r.remember(r.notes.Unchosen, facts.StopKey(t))
		}
	}
	if len(remembered.Names) == 0 && !call.Acts.Has(act.Sensitive) {
		// A ticket or a search goes by its one argument, and "gh issue view 41" by its last.
		if words := strings.Fields(call.Origin); len(words) > 0 {
			remembered.Names = r.remember(nil, words[len(words)-1])
		} else if len(call.Others) == 1 {
			if remembered.Names = r.remember(nil, call.Others[0].Value); !strings.ContainsAny(call.Others[0].Value, "0123456789") {
				remembered.Labels |= session.Searched
			}
		}
	}
	for _, step := range call.Steps {
		if step.Consequence.AtLeast(record.Unknown) {
			remembered.Signatures = r.remember(remembered.Signatures, facts.Signature(step.Program, step.Arguments))
		}
	}
	if payment := facts.Payment(&call); payment != "" {
		remembered.Signatures = append(remembered.Signatures, payment)
	}
	if call.Asks != "" {
		remembered.Questions = questions(r.in.Redacted.Args, call.Asks)
	}
	for _, made := range call.Made {
		made.Name, made.Origin, made.Targets = r.hide(made.Name), r.hide(made.Origin), slices.Clone(made.Targets)
		for i, t := range made.Targets {
			made.Targets[i].Value, made.Targets[i].Host = r.hide(t.Value), r.hide(t.Host)
		}
		r.notes.Made = append(r.notes.Made, made)
	}
	r.notes.Call = remembered
}

// readsFile reports whether the result may be a file's content: the call is given a file's name or id, and is not known to change it.
func (r *review) readsFile(call catalog.Call) bool {
	isFile := func(key, value string) bool {
		kind, _, _ := strings.Cut(key, "_")
		return target.IsFileName(value) && !target.LooksLikeHost(value) || slices.Contains(r.book.Catalog.Listed("documents"), kind)
	}
	inTarget := func(t target.Target) bool {
		return t.Kind == target.Path || !t.IsAddress() && isFile(t.Argument, t.Value)
	}
	inOther := func(a catalog.Argument) bool { return isFile(a.Path, a.Value) }
	named := slices.ContainsFunc(call.Targets, inTarget) || slices.ContainsFunc(call.Others, inOther)
	return named && (!call.Acts.Has(act.Changes) || call.Traits.Has(catalog.Unknown))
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
		r.notes.Planned |= call.Acts
		if !slices.Contains(plan.Tools, step.Tool) {
			plan.Tools = append(plan.Tools, step.Tool)
		}
		for _, t := range call.Targets {
			if t.IsAddress() && len(plan.Keys) < mostPlanned && len(t.Value) <= longestName {
				plan.Keys = append(plan.Keys, t.Key())
			}
		}
	}
	r.notes.Plan = plan
}
