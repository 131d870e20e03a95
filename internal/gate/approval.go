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
		Created: a.Created, Expires: a.Expires, Outcome: outcome, By: by, Usable: outcome == schema.Approved,
		Question: withoutText(a.Question), Review: a.Review,
	}
}

// withoutText leaves enough to record an answer that comes after a person's.
func withoutText(q *record.Question) *record.Question {
	if q == nil {
		return nil
	}
	return &record.Question{Reserved: q.Reserved}
}

// spendApproval notes that an approved call has been confirmed or reported, so that its approval will not lapse.
func (p *Partition) spendApproval(d *draft, c *call) {
	if approval := p.Approvals[c.Verdict.Approval]; approval != nil && approval.Usable {
		d.change.Approval = new(*approval)
		d.change.Approval.Usable = false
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
	if e := d.record.Evidence; e != nil {
		d.change.Approval.Job = e.Job
	}
	if ancestors := s.Authority.Ancestors; len(ancestors) > 0 {
		d.change.Approval.Parent = new(record.SessionName(ancestors[len(ancestors)-1]))
	}
}

// Decide is a person's answer to an approval.
type Decide struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// Attack, with a denial, also opens an incident.
	Attack bool   `json:"attack,omitzero"`
	By     string `json:"by"`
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
	return p.conclude(approval, decision)
}

func (p *Partition) conclude(approval *record.HeldCall, decision Decide) (Answer, error) {
	outcome := schema.Denied
	if decision.Approve {
		outcome = schema.Approved
	}
	d, err := p.ending(approval, outcome, decision.By)
	if err != nil {
		return Answer{}, err
	}
	if decision.Attack && !decision.Approve {
		markAttack(d, approval)
	}
	err = p.commit(d)
	return Answer{Approval: p.Approvals[decision.ID], Incident: d.record.Incident}, err
}

// markAttack adds a paging finding to a denial, which then revokes and opens an incident as any other does.
func markAttack(d *draft, approval *record.HeldCall) {
	s, r := d.session, d.record
	r.ID, r.Origin, r.Cause = "attack-"+approval.ID, approval.AskedBy.Origin, s.causeOf(approval.AskedBy)
	r.Noticed = []schema.Finding{{
		Rule: record.DeniedAsAttack, Severity: schema.High, Evidence: []string{approval.Action},
		Summary: "The call was held, and then denied as an attack.",
	}}
	d.revoke = []record.Scope{{Agent: s.Agent, Session: s.Name, Effect: record.SensitiveEffects}}
}

func (p *Partition) settle(approval *record.HeldCall, outcome schema.Outcome, by string) error {
	d, err := p.ending(approval, outcome, by)
	if err != nil {
		return err
	}
	return p.commit(d)
}

// ending drafts the record of an approval's outcome.
func (p *Partition) ending(approval *record.HeldCall, outcome schema.Outcome, by string) (*draft, error) {
	s, err := p.open(approval.Agent, approval.Session)
	if err != nil {
		return nil, err
	}
	r := s.record(record.Approval)
	r.Action, r.Tool, r.Outcome, r.By = approval.Action, approval.Tool, outcome, by
	r.ApprovalID, r.Targets, r.Digest = approval.ID, approval.Targets, approval.Digest
	p.markIncident(r, s)
	d := &draft{session: s, record: r, change: change{Approval: settled(approval, outcome, by)}}
	if outcome == record.Unused {
		d.change.Approval.Outcome, d.change.Approval.By = approval.Outcome, approval.By
		return d, nil
	}
	p.addReview(d, approval.ID)
	if s.action(approval.Action) == nil {
		return d, nil
	}
	d.change.Session = s.change()
	held := s.amend(d.change.Session, approval.Action)
	held.Decided, held.ByModel = outcome, r.ByModel()
	if outcome == schema.Approved {
		if !held.ByModel {
			p.noteApproval(s, d.change.Session, approval)
		}
		return d, p.countWhole(s, held)
	}
	return d, p.recount(s, held, held.Counted && held.HostApproved)
}

// endApprovals is for a session whose calls can no longer be confirmed. Those that needed that give back what they took.
func (p *Partition) endApprovals(s *session) (err error) {
	for _, approval := range p.Approvals {
		if approval.Agent != s.Agent || approval.Session != s.Name {
			continue
		}
		if approval.Outcome == "" {
			err = p.settle(approval, record.Expired, "")
		} else if c := s.action(approval.Action); c != nil && !c.HostApproved {
			err = p.giveBack(s, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
		live := approval.Outcome == "" || approval.Usable
		if live && (!p.Clock.Before(approval.Expires) || ahead(approval.Created, p.Clock) || !p.remembers(approval.Agent, approval.Session)) {
			due = append(due, approval)
		} else if p.Clock.After(approval.Expires.Add(rememberSettled)) {
			delete(p.Approvals, approval.ID)
		}
	}
	slices.SortFunc(due, func(a, b *record.HeldCall) int { return a.Created.Compare(b.Created) })
	for _, approval := range due {
		outcome := record.Expired
		if approval.Usable {
			outcome = record.Unused
		}
		if err := p.settle(approval, outcome, ""); err != nil {
			return err
		}
	}
	return nil
}
