package gate

import (
	"slices"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// captured reduces a record to what may be stored and alerted. Doing it here
// means that no follower of the journal is ever handed more.
func (p *Partition) captured(r *record.Record) *record.Record {
	level := p.policy.Config.For(r.Agent).Capture
	if level != config.Full && (r.Type == schema.Source || r.Type == schema.Message) {
		r.Text = ""
	}
	if r.Type == record.PolicyChange || r.Type == record.TokenChange {
		return r
	}
	if level == config.Metadata {
		r.Args, r.Attrs = nil, nil
		r.Steps = slices.Clone(r.Steps)
		for i := range r.Steps {
			r.Steps[i].Args = nil
		}
		rewriteProse(r, func(string) string { return "" })
		r.Evidence = withoutFreeText(r.Evidence)
	}
	if len(p.policy.Config.Redaction.Personal) > 0 {
		p.pseudonymise(r)
	}
	return r
}

// rewriteProse changes the record's sentences, and not those of the verdict that is answered.
func rewriteProse(r *record.Record, text func(string) string) {
	r.Text, r.Asked = text(r.Text), text(r.Asked)
	if r.Review != nil {
		r.Review = new(*r.Review)
		r.Review.Reason = text(r.Review.Reason)
	}
	findings := slices.Clone(r.Findings())
	for i := range findings {
		findings[i].Summary = text(findings[i].Summary)
	}
	if r.Verdict == nil {
		r.Noticed = findings
		return
	}
	r.Verdict = new(*r.Verdict)
	r.Verdict.Findings, r.Verdict.Reason, r.Verdict.AskedBy.Excerpt = findings, text(r.Verdict.Reason), text(r.Verdict.AskedBy.Excerpt)
}

// rewriteEvidence returns a copy in which all that an agent or a source wrote has gone through text.
func rewriteEvidence(e *record.Evidence, text func(string) string) *record.Evidence {
	return e.Rewritten(text, text)
}

// withoutFreeText keeps the values of targets alone, which every level of capture stores.
func withoutFreeText(e *record.Evidence) *record.Evidence {
	return e.Rewritten(func(name string) string { return name }, func(string) string { return "" })
}

// pseudonymise comes after the verdict and touches no state, so it can change no ruling.
func (p *Partition) pseudonymise(r *record.Record) {
	text := p.policy.Redactor.Pseudonymise
	object := func(data []byte) []byte {
		if !hasArgs(data) {
			return nil
		}
		return must(p.policy.Redactor.PseudonymiseJSON(data))
	}
	if !recovering(func() { r.Event = rewrite(r.Event, text, object) }) {
		r.Args, r.Attrs, r.Steps, r.Grants, r.User, r.Origin = nil, nil, nil, nil, "", ""
	}
	rewriteProse(r, text)
	if r.Verdict != nil {
		r.Verdict.AskedBy.Origin = text(r.Verdict.AskedBy.Origin)
	}
	r.Evidence, r.Targets = rewriteEvidence(r.Evidence, text), slices.Clone(r.Targets)
	for i := range r.Targets {
		r.Targets[i].Value = text(r.Targets[i].Value)
	}
	if r.Closure != nil {
		r.Closure = new(*r.Closure)
		r.Closure.Exception = text(r.Closure.Exception)
		if r.Closure.Incident != nil {
			r.Closure.Incident = new(*r.Closure.Incident)
			r.Closure.Incident.Target = text(r.Closure.Incident.Target)
		}
	}
}
