package gate

import (
	"cmp"
	"encoding/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Confirm is an executor's last question, with the call exactly as it will run.
type Confirm struct {
	Agent   string          `json:"agent"`
	Session string          `json:"session"`
	Action  string          `json:"action"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args"`
	// Spent is the answer to the Spends of an earlier try: the first refusal, or else an empty one.
	Spent *Answer `json:"spent,omitzero"`
}

const confirmed = "confirmed"

var confirmMessages = map[string]string{
	Unknown: "no action with this id was checked in this session; check it first",
	Changed: "the tool or its arguments differ from the call that was checked; check the new call",
	Used:    "this call was already confirmed once; check it again under a new id",
	Revoked: "the capability for this call has been revoked",
	Denied:  "the call was denied",
	Expired: "the call's time has run out or its task has ended; check it again under a new id",
	Pending: "the call waits for a person; ask again with ?wait=30s",
}

// confirm says yes once, for the very call that was allowed or approved.
func (p *Partition) confirm(request Confirm) (Answer, error) {
	s, err := p.open(request.Agent, p.nameOf(request.Agent, request.Session))
	if err != nil {
		return Answer{}, err
	}
	id := p.redactName(request.Action)
	c := s.action(id)
	if c == nil {
		return refusal(Unknown, confirmMessages[Unknown]), nil
	}
	changed := !p.policy.Keys.Matches(c.Digest, callParts(s, request.Tool, canonical(request.Args))...)
	result := p.confirmResult(s, c, changed)
	var answer Answer
	if result != confirmed {
		answer = refusal(result, confirmMessages[result])
	}
	if result == confirmed && len(c.Shares) > 0 && !c.excused() {
		if request.Spent == nil {
			return Answer{Error: Pending, Spends: c.spends(s)}, nil
		}
		answer, result = *request.Spent, cmp.Or(request.Spent.Error, confirmed)
	}
	if result == Pending {
		answer.Approval, answer.Expires = &record.HeldCall{ID: c.Verdict.Approval}, c.Deadline
		if held := p.Approvals[c.Verdict.Approval]; held != nil && held.Question != nil {
			answer.ReviewDue = held.Question.Due
		}
		return answer, nil
	}

	d := &draft{session: s, settings: p.policy.Config.For(s.Agent), trial: c.Trial, record: s.record(record.Confirmation)}
	r := d.record
	r.Action, r.Tool, r.Result, r.Digest, r.Targets = id, c.Verdict.Tool, result, c.Digest, c.Targets
	if r.ApprovalID = c.Verdict.Approval; r.ApprovalID != "" {
		p.markIncident(r, s)
	}
	d.change.Session = s.change()
	if after := s.amend(d.change.Session, id); result == confirmed {
		after.Confirmed = true
		p.spendApproval(d, c)
	} else {
		after.Refused = result
		if err := p.giveBack(s, after); err != nil {
			return Answer{}, err
		}
	}
	if changed {
		p.noticeChange(d, c, request)
	}
	return answer, p.commit(d)
}

// excused reports whether the call may run whatever was found. Only the operator can say so: an
// executor that confirms is enforcing, whatever the one who checked the call asked for.
func (c *call) excused() bool { return c.Verdict.Mode == schema.Observed && !c.Trial }

func (p *Partition) confirmResult(s *session, c *call, changed bool) string {
	verdict, observed := c.Verdict, c.excused()
	if !observed {
		verdict.Verdict = cmp.Or(verdict.WouldBe, verdict.Verdict)
	}
	switch {
	case changed && !observed:
		return Changed
	case c.Confirmed:
		return Used
	case verdict.Verdict == schema.Deny && !c.Revoked, c.Decided == schema.Denied, c.Decided == schema.Skipped:
		return Denied
	case c.Revoked || p.revoking(s, c.usage()) != nil:
		return Revoked
	case observed:
		return confirmed
	case c.Refused != "" && len(c.Charges) > 0 && !c.Counted: // others may have taken its part of a budget since
		return Expired
	case !p.Clock.Before(c.Deadline) || ahead(c.Checked, p.Clock) || c.Task != s.Authority.Task:
		return Expired
	case verdict.Verdict == schema.Allow || c.Decided == schema.Approved:
		return confirmed
	case verdict.Approval == "":
		return Denied // a hold that nobody waited for has no approval to wait for
	}
	return Pending
}

// noticeChange records the call that was tried in place of the checked one.
func (p *Partition) noticeChange(d *draft, checked *call, request Confirm) {
	r := d.record
	r.Digest = p.policy.Keys.Digest(callParts(d.session, request.Tool, canonical(request.Args))...)
	r.ID = "changed-" + shortID(r.Action, r.Digest, p.Clock.String())
	r.Noticed = []schema.Finding{{
		Rule: ruleChanged, Severity: schema.Medium, Evidence: []string{r.Action},
		Summary: "An executor tried to run a call that differs from the one that was checked.",
	}}
	recovering(func() {
		tried := p.redactEvent(d.session, schema.Event{Type: schema.Action, Tool: request.Tool, Args: request.Args})
		r.Tool, r.Args, r.Redactions, d.change.Session.Placeholders = tried.event.Tool, tried.event.Args, len(tried.secrets), tried.placeholders()
		r.Targets = p.changedTargets(d.session, checked, request.Tool, request.Args, tried)
	})
}
