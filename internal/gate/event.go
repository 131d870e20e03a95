package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Incoming is one message from an agent. Agent comes from its credential and
// Session from the subject.
type Incoming struct {
	Agent, Session string
	Data           []byte
	Arrived        time.Time
	// Gated says that the sender waits for the verdict.
	Gated bool
	// Position is unique in the partition. It names an event that has no id.
	Position uint64
	// Problem, if set, refuses the event for a fault outside its body.
	Problem string
}

// draft is an event on its way to becoming an entry.
type draft struct {
	session  *session
	settings config.Agent
	gated    bool
	original schema.Event
	args     []byte // the original's, in canonical form
	hidden   *hidden

	record *record.Record
	change change
	seen   *seen
	revoke []record.Scope
	alarms []detectors.Alarm
}

// Event takes one event and returns what to answer if its sender waits: the
// verdict of an action or plan, a denial of what was refused, or a receipt.
// An error means that the partition cannot go on.
func (p *Partition) Event(in Incoming) (*schema.Verdict, error) {
	p.advance(in.Arrived)
	s, err := p.open(in.Agent, p.hideName(in.Session))
	if err != nil {
		return nil, err
	}
	event, err := schema.ParseInSession(in.Data, in.Session)
	switch {
	case in.Problem != "":
		return p.refuse(s, in, event, "invalid_event", in.Problem)
	case err != nil:
		return p.refuse(s, in, event, "invalid_event", err.Error())
	case event.Agent != "" && event.Agent != in.Agent:
		return p.refuse(s, in, event, "wrong_agent", "agent: differs from the credential's agent; leave it out")
	}
	event.Agent = in.Agent
	if event.ID == "" {
		event.ID = "auto-" + strconv.FormatUint(in.Position, 10)
	}

	id, args := p.hideName(event.ID), canonical(event.Args)
	content := appendContent(p.scratch.take(), &event, args, canonical(listsOf(&event)))
	p.scratch.keep(content)
	if before := s.recall(id); before != nil {
		if !p.policy.Keys.Matches(before.Content, content) {
			return p.refuse(s, in, event, "id_reused", "id: this session already has another event with this id")
		}
		return p.repeat(s, id, before, in.Gated)
	}
	if len(s.seen) >= maxSessionEvents {
		return p.refuse(s, in, event, "session_full", "session: has reached 100,000 events; start a new one")
	}

	d := &draft{
		session: s, settings: p.policy.Config.For(in.Agent), gated: in.Gated, original: event, args: args,
		seen: &seen{Content: p.policy.Keys.Digest(content)},
	}
	if !survives(func() { d.hidden = p.hide(s, event) }) {
		return p.refuse(s, Incoming{}, schema.Event{ID: event.ID}, "internal_error", "the event could not be redacted")
	}
	return p.take(d)
}

// take judges a valid, new event and emits it.
func (p *Partition) take(d *draft) (*schema.Verdict, error) {
	s, redacted := d.session, &d.hidden.event
	d.record = &record.Record{Event: *redacted, Redactions: len(d.hidden.secrets)}
	d.record.User = cmp.Or(redacted.User, s.User)
	d.seen.Carry = d.hidden.carry
	d.change.Session = s.change()
	d.change.Session.Event = redacted
	d.change.Session.Hidden = d.hidden.placeholders()
	d.change.Session.note(redacted.ID, d.seen)

	switch redacted.Type {
	case schema.Action:
		p.takeAction(d)
	case schema.Plan:
		p.takePlan(d)
	case schema.Request:
		p.takeRequest(d)
	case schema.Decision:
		p.assess(d, d.input(p.Clock))
		p.takeDecision(d)
	case schema.Source, schema.Message:
		sum := sha256.Sum256(append(p.scratch.take(), redacted.Text...))
		d.record.Digest, d.record.Size = hex.EncodeToString(sum[:]), len(d.original.Text)
		if via := p.assess(d, d.input(p.Clock)).Via; redacted.Type == schema.Source {
			d.record.Via, d.seen.Source = via, &record.Cause{Digest: d.record.Digest, Via: *cmp.Or(via, &record.Via{})}
		}
	}
	if err := p.conclude(d); err != nil {
		return nil, err
	}
	return p.answer(s, redacted.ID, d.seen, d.gated), nil
}

func (d *draft) input(now time.Time) detectors.Input {
	original, redacted := d.original, d.hidden.event
	original.Session, original.ID, original.Call = redacted.Session, redacted.ID, redacted.Call
	original.Action, original.Continues, original.DerivedFrom = redacted.Action, redacted.Continues, redacted.DerivedFrom
	in := detectors.Input{Event: original, Redacted: redacted, Arrived: now, Redact: d.hidden.scrub}
	for _, secret := range d.hidden.secrets {
		in.Secrets = append(in.Secrets, detectors.Secret{Value: secret.Value, Placeholder: secret.Placeholder})
	}
	return in
}

// assess runs the detectors on an event that is not a call.
func (p *Partition) assess(d *draft, in detectors.Input) (result detectors.Assessment) {
	if !survives(func() { result = p.policy.Engine.Assess(d.session.Detector, in) }) {
		d.change.Session.Impaired = true
	}
	d.change.Session.Facts = result.Facts
	d.record.Noticed, d.revoke, d.alarms = d.hidden.scrubFindings(result.Findings), result.Revoke, result.Alarms
	return result
}

// conclude names the findings, responds to them and emits the entry.
func (p *Partition) conclude(d *draft) error {
	r := d.record
	findings := r.Findings()
	for i := range findings {
		findings[i].ID = shortID(r.Agent, r.Session, string(r.Type), r.ID, findings[i].Rule, strconv.Itoa(i))
	}
	r.Observed = d.settings.Profile == config.Observe
	if r.Severity().Rank() >= schema.Medium.Rank() {
		p.tie(r, d.session)
	}
	var more []*record.Record
	if !r.Observed {
		more = p.revokeAutomatically(d)
		p.openIncident(d)
	}
	if err := p.emit(r, d.change); err != nil {
		return err
	}
	for _, extra := range more {
		if err := p.emit(extra, change{}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Partition) answer(s *session, id string, event *seen, gated bool) *schema.Verdict {
	if event.Call != nil {
		return new(event.Call.Verdict)
	}
	return p.bareVerdict(s, id, schema.Allow, "The event is recorded. It is not a call, so this permits nothing.", gated)
}

func (p *Partition) bareVerdict(s *session, id string, ruling schema.Ruling, reason string, gated bool) *schema.Verdict {
	verdict := &schema.Verdict{
		Agent: s.Agent, Session: s.Name, Action: id, Verdict: ruling, Reason: reason,
		Effects: []schema.Effect{}, Findings: []schema.Finding{},
		AskedBy: schema.AskedBy{Kind: schema.ByNobody}, Mode: schema.Reported, Policy: p.policy.Digest,
	}
	if gated {
		verdict.Mode = schema.Gated
	}
	return verdict
}

// repeat answers an event that was seen before as it was answered then, unless its call has been revoked since.
func (p *Partition) repeat(s *session, id string, event *seen, gated bool) (*schema.Verdict, error) {
	verdict, before := p.answer(s, id, event, gated), event.Call
	if before == nil || !gated || verdict.Verdict == schema.Deny {
		return verdict, nil
	}
	revoked := p.revoking(s, verdict.Tool, verdict.Effects, before.Targets)
	if revoked == nil {
		return verdict, nil
	}
	verdict.Verdict, verdict.Mode, verdict.Reason = schema.Deny, schema.Gated, revokedReason(revoked)
	verdict.WouldBe, verdict.Approval, verdict.Expires, verdict.Findings = "", "", time.Time{}, []schema.Finding{}
	r := s.record(record.Recheck)
	r.Action, r.Tool, r.Verdict, r.Targets = id, verdict.Tool, verdict, before.Targets
	return verdict, p.emit(r, change{})
}

// refuse records an event that cannot be taken, once however often it is sent.
func (p *Partition) refuse(s *session, in Incoming, event schema.Event, code, problem string) (*schema.Verdict, error) {
	r := s.record(record.Refused)
	r.Size, r.Refusal = len(in.Data), &record.Refusal{Error: code, Message: "the event could not be read"}
	survives(func() {
		r.Refusal.Message = clip(p.hideName(problem), 500)
		r.ID, r.Tool = clip(p.hideName(event.ID), schema.MaxIDBytes), clip(p.hideName(event.Tool), schema.MaxIDBytes)
		if p.policy.Config.For(s.Agent).Capture == config.Full && len(in.Data) <= schema.MaxEventBytes {
			r.Text = p.hideRaw(s, in.Data)
		}
	})
	verdict := p.bareVerdict(s, r.ID, schema.Deny, "The event was refused.", in.Gated)
	verdict.Tool, verdict.Error, verdict.Message = r.Tool, code, r.Refusal.Message

	r.Digest = p.policy.Keys.Digest(in.Data)
	mark := "refused " + r.Digest // keyed, so no event's id can be made to equal it
	if s.has(mark) {
		return verdict, nil
	}
	c := s.change()
	if len(s.seen) < maxSessionEvents {
		c.note(mark, &seen{})
	}
	return verdict, p.emit(r, change{Session: c})
}
