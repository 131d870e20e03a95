package gate

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
	"sync"
)

// reconcile compares what a host reports with what the gate answered. A
// report never approves anything that confirm would honour.
func (p *Partition) reconcile(d *draft) error {
	s, report := d.session, d.record
	before := s.action(report.Action)
	if before == nil {
		return nil
	}
	report.Tool, report.Targets = before.Verdict.Tool, before.Targets
	if before.Verdict.Verdict != schema.Allow {
		p.markIncident(report, s)
	}
	after := sync.OnceValue(func() *call { return s.amend(d.change.Session, report.Action) })
	if report.Outcome == schema.Approved {
		after().HostApproved = true
		p.addReview(d, before.Verdict.Approval)
		return nil
	}
	if report.Outcome == schema.Executed && before.ByModel && !before.HostApproved {
		// The detectors trust a command that has run before. On a model's word alone, it was only tried.
		d.change.Session.Event = new(*d.change.Session.Event)
		d.change.Session.Event.Outcome = schema.Failed
	}
	p.spendApproval(d, before)
	if waiting := p.Approvals[before.Verdict.Approval]; waiting != nil && waiting.Outcome == "" {
		// The host has moved on, so nobody should be asked about the call any more.
		d.change.Approval = settled(waiting, schema.Skipped, "")
		report.ApprovalID, after().Decided = waiting.ID, schema.Skipped
	}
	p.addReview(d, before.Verdict.Approval)
	if report.Outcome == schema.Executed && before.Verdict.Mode == schema.Gated {
		p.compare(d, before)
	}
	if len(before.Charges) == 0 {
		return nil
	}
	return p.followReport(s, after(), report.Outcome)
}

// compare notices a call that ran and should not have, or not like this.
func (p *Partition) compare(d *draft, before *call) {
	s, report := d.session, d.record
	notice := func(rule string, severity schema.Severity, summary string) {
		report.Noticed = append(report.Noticed, schema.Finding{Rule: rule, Severity: severity, Summary: summary, Evidence: []string{report.Action, report.ID}})
		d.revoke = append(d.revoke, record.Scope{Agent: s.Agent, Session: s.Name, Effect: record.SensitiveEffects})
	}
	changed := hasArgs(d.original.Args) && !p.policy.Keys.Matches(before.Digest, callParts(s, before.Verdict.Tool, d.args)...)
	if changed {
		report.Targets = p.changedTargets(s, before, before.Verdict.Tool, d.original.Args, d.redaction)
	}
	if before.stopped() {
		notice(ruleRanAnyway, schema.Critical, "The host reports that a call ran although the gate had stopped it.")
	} else if changed {
		notice(ruleChanged, schema.High, "The host reports that a call ran with other arguments than were checked.")
	}
}

// stopped reports whether the gate's last word on the call was no.
func (c *call) stopped() bool {
	switch {
	case c.Confirmed:
		return false
	case c.Verdict.Verdict == schema.Deny || c.Decided == schema.Denied || c.Refused != "":
		return true
	}
	return c.Verdict.Verdict == schema.Hold && c.Decided != schema.Approved && !c.HostApproved
}
