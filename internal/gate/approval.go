package gate

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// What one agent may have waiting in one partition. Beyond it, calls are denied.
const (
	maxWaiting      = 200
	maxWaitingBytes = 16 << 20
)

// settled keeps only enough to tell a late approver what happened.
func settled(a *record.HeldCall, outcome schema.Outcome, by string) *record.HeldCall {
	return &record.HeldCall{
		ID: a.ID, Agent: a.Agent, Session: a.Session, Action: a.Action, Tool: a.Tool, AskedBy: schema.AskedBy{Kind: a.AskedBy.Kind},
		Created: a.Created, Expires: a.Expires, Outcome: outcome, By: by,
	}
}

// localID puts the partition into an id, so that a command can find its way there.
func (p *Partition) localID(prefix, unique string) string {
	return fmt.Sprintf("%s-%02x%s", prefix, p.number, unique)
}

// PartitionOf reads the partition from an approval's or incident's id.
func PartitionOf(id string) (int, bool) {
	_, rest, _ := strings.Cut(id, "-")
	if len(rest) < 2 {
		return 0, false
	}
	number, err := strconv.ParseUint(rest[:2], 16, 8)
	return int(number), err == nil
}

func (p *Partition) hasRoomToWait(d *draft) bool {
	count, bytes := 0, 0
	for _, approval := range p.Approvals {
		if approval.Outcome == "" && approval.Agent == d.session.Agent {
			count, bytes = count+1, bytes+len(approval.Args)
		}
	}
	return count < maxWaiting && bytes < maxWaitingBytes
}

func (p *Partition) requestApproval(d *draft, c *call) {
	s, verdict := d.session, &c.Verdict
	verdict.Approval, verdict.Expires = p.localID("ap", strings.ToLower(rand.Text()[:12])), c.Deadline
	p.markIncident(d.record, s)
	d.change.Approval = &record.HeldCall{
		ID: verdict.Approval, Agent: s.Agent, Session: s.Name, Action: verdict.Action, User: s.User, Request: s.Asked, Earlier: s.Turns.earlier(),
		Tool: verdict.Tool, Args: d.record.Args, Digest: c.Digest, Effects: verdict.Effects, Targets: c.Targets,
		AskedBy: verdict.AskedBy, Reason: verdict.Reason, Findings: verdict.Findings, Created: p.Clock, Expires: c.Deadline,
	}
}

// Decide is a person's answer to an approval.
type Decide struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	By      string `json:"by"`
	// Agents, unless empty, are the patterns of the agents that this approver answers for.
	Agents []string `json:"agents,omitempty"`
}

// Oversees reports whether an approver limited to these patterns answers for the agent.
func Oversees(patterns []string, agent string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return pattern.Name(p, agent) })
}

func (p *Partition) decide(decision Decide) (Answer, error) {
	approval := p.Approvals[decision.ID]
	switch {
	case approval == nil:
		return refusal(Unknown, "there is no such approval, or it ended long ago"), nil
	case !Oversees(decision.Agents, approval.Agent):
		return refusal(Forbidden, "this token may not decide for agent "+approval.Agent), nil
	case approval.Outcome == record.Expired:
		return refusal(Expired, "the approval has expired; the agent must check the call again"), nil
	case approval.Outcome != "":
		return refusal(Decided, "the call was already "+string(approval.Outcome)), nil
	}
	outcome := schema.Denied
	if decision.Approve {
		outcome = schema.Approved
	}
	err := p.settle(approval, outcome, decision.By)
	return Answer{Approval: p.Approvals[decision.ID]}, err
}

func (p *Partition) settle(approval *record.HeldCall, outcome schema.Outcome, by string) error {
	s, err := p.open(approval.Agent, approval.Session)
	if err != nil {
		return err
	}
	r, c := s.record(record.Approval), change{Approval: settled(approval, outcome, by)}
	r.Action, r.Tool, r.Outcome, r.By = approval.Action, approval.Tool, outcome, by
	r.ApprovalID, r.Targets, r.Digest = approval.ID, approval.Targets, approval.Digest
	p.markIncident(r, s)
	if s.action(approval.Action) != nil {
		c.Session = s.change()
		held := s.amend(c.Session, approval.Action)
		if held.Decided = outcome; outcome == schema.Approved {
			p.noteApproval(s, c.Session, approval)
		} else if err := p.recount(s, held, held.Counted && held.HostApproved); err != nil {
			return err
		}
	}
	return p.emit(r, c)
}

// noteApproval lets the detectors know that a person has agreed to a held call.
func (p *Partition) noteApproval(s *session, c *sessionChange, approval *record.HeldCall) {
	event := schema.Event{Type: schema.Decision, Agent: s.Agent, Session: s.Name, ID: approval.ID, Action: approval.Action, Outcome: schema.Approved}
	in := detectors.Input{Event: event, Redacted: event, Arrived: p.Clock, Redact: p.redactName}
	c.Event = &event
	c.Impaired = !recovering(func() { c.Facts = p.policy.Engine.Assess(s.Detector, in).Facts })
}

func (p *Partition) expireApprovals() error {
	const rememberSettled = time.Hour
	var due []*record.HeldCall
	for approval := range maps.Values(p.Approvals) {
		if approval.Outcome == "" && (!p.Clock.Before(approval.Expires) || ahead(approval.Created, p.Clock) || !p.remembers(approval.Agent, approval.Session)) {
			due = append(due, approval)
		} else if p.Clock.After(approval.Expires.Add(rememberSettled)) {
			delete(p.Approvals, approval.ID)
		}
	}
	slices.SortFunc(due, func(a, b *record.HeldCall) int { return a.Created.Compare(b.Created) })
	for _, approval := range due {
		if err := p.settle(approval, record.Expired, ""); err != nil {
			return err
		}
	}
	return nil
}
