package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"sync"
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

// draft is an event on its way through the stages.
type draft struct {
	in       Incoming
	session  *session
	settings config.Agent
	// trial says that the sender's wish to be observed is granted.
	trial bool

	original  schema.Event
	args      []byte // the original's, in canonical form
	redaction *redaction

	record *record.Record
	change change
	seen   *seen
	revoke []record.Scope
	alarms []detectors.Alarm

	// verdict is the answer. The stage that sets it is the last.
	verdict *schema.Verdict
}

// observed reports whether the event may stop, page and revoke nothing.
func (d *draft) observed() bool { return d.trial || d.settings.Profile == config.Observe }

// Event is the one way of an event, for the service and for `scan`. It returns the verdict of
// an action or plan, a denial of what was refused, or a receipt. The caller sends that only
// once the entries of Take are durable. An error means that the partition cannot go on.
func (p *Partition) Event(in Incoming) (*schema.Verdict, error) {
	p.advance(in.Arrived)
	s, err := p.open(in.Agent, p.nameOf(in.Agent, in.Session))
	if err == nil {
		err = p.keepName(s, in.Session)
	}
	if err != nil {
		return nil, err
	}
	d := &draft{in: in, session: s, settings: p.policy.Config.For(in.Agent)}
	for _, stage := range []func(*draft) error{p.validate, p.redact, p.judge, p.commit, p.answer} {
		if err := stage(d); err != nil {
			return nil, err
		}
		if d.verdict != nil {
			break
		}
	}
	return d.verdict, nil
}

const usualContent = 32 << 10

var contents = sync.Pool{New: func() any { return new([usualContent]byte) }}

// validate lets only a well-formed event go on that the session has not seen before.
func (p *Partition) validate(d *draft) (err error) {
	in, event := d.in, &d.original
	*event, err = schema.ParseInSession(in.Data, in.Session)
	switch {
	case in.Problem != "":
		return p.refuse(d, "invalid_event", in.Problem)
	case err != nil:
		return p.refuse(d, "invalid_event", err.Error())
	case event.Agent != "" && event.Agent != in.Agent:
		return p.refuse(d, "wrong_agent", "agent: differs from the credential's agent; leave it out")
	}
	event.Agent = in.Agent
	if event.ID == "" {
		event.ID = "auto-" + strconv.FormatUint(in.Position, 10)
	}
	// A hijacked agent must not be able to talk its way out of an enforced session.
	d.trial = event.Observe && d.settings.MayObserve() && !d.session.Enforced && d.settings.Profile != config.Observe
	d.args = canonical(event.Args)
	buffer := contents.Get().(*[usualContent]byte)
	defer contents.Put(buffer)
	id, content := p.redactName(event.ID), appendContent(buffer[:0], event, d.args, canonical(listsOf(event)))
	if d.seen = d.session.recall(id); d.seen != nil {
		if !p.policy.Keys.Matches(d.seen.Content, content) {
			return p.refuse(d, "id_reused", "id: this session already has another event with this id")
		}
		return p.repeat(d, id)
	}
	if len(d.session.seen) >= maxSessionEvents {
		return p.refuse(d, "session_full", "session: has reached 100,000 events; start a new one")
	}
	d.seen = &seen{Content: p.policy.Keys.Digest(content)}
	return nil
}

// redact starts the record and the session's change, which hold only redacted text.
func (p *Partition) redact(d *draft) error {
	s := d.session
	if !recovering(func() { d.redaction = p.redactEvent(s, d.original) }) {
		d.in, d.original = Incoming{}, schema.Event{ID: d.original.ID}
		return p.refuse(d, "internal_error", "the event could not be redacted")
	}
	redacted := &d.redaction.event
	d.record = &record.Record{Event: *redacted, Redactions: len(d.redaction.secrets)}
	d.record.User = cmp.Or(redacted.User, s.User)
	d.seen.Carry = d.redaction.carry
	d.change.Session = s.change()
	d.change.Session.Event = redacted
	d.change.Session.Placeholders = d.redaction.placeholders()
	d.change.Session.note(redacted.ID, d.seen)
	return nil
}

// judge runs the detectors and the gate's own rules. A failure of theirs holds calls and is no error.
func (p *Partition) judge(d *draft) error {
	switch redacted := &d.redaction.event; redacted.Type {
	case schema.Action:
		return p.judgeAction(d)
	case schema.Plan:
		p.judgePlan(d)
	case schema.Request:
		p.authorise(d)
	case schema.Decision:
		p.assess(d, d.input(p.Clock))
		return p.reconcile(d)
	case schema.Source, schema.Message:
		sum := sha256.Sum256([]byte(redacted.Text))
		d.record.Digest, d.record.Size = hex.EncodeToString(sum[:]), len(d.original.Text)
		if via := p.assess(d, d.input(p.Clock)).Via; redacted.Type == schema.Source {
			d.record.Via, d.seen.Source = via, &record.Cause{Digest: d.record.Digest, Via: *cmp.Or(via, &record.Via{})}
		}
	}
	return nil
}

// commit names the findings, responds to them, and adds the entry to the next journal commit.
func (p *Partition) commit(d *draft) error {
	r := d.record
	findings := r.Findings()
	for i := range findings {
		findings[i].ID = shortID(r.Agent, r.Session, string(r.Type), r.ID, findings[i].Rule, strconv.Itoa(i))
	}
	r.Observed = d.observed()
	if r.Severity().Rank() >= schema.Medium.Rank() {
		p.markIncident(r, d.session)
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

// answer takes the verdict from what was committed, so that the two cannot differ.
func (p *Partition) answer(d *draft) error {
	d.verdict = p.verdictOf(d.session, d.record.ID, d.seen, d.in.Gated)
	return nil
}

func (d *draft) input(now time.Time) detectors.Input {
	original, redacted := d.original, d.redaction.event
	original.Session, original.ID, original.Call = redacted.Session, redacted.ID, redacted.Call
	original.Action, original.Continues, original.DerivedFrom = redacted.Action, redacted.Continues, redacted.DerivedFrom
	in := detectors.Input{Event: original, Redacted: redacted, Arrived: now, Redact: d.redaction.scrubPiece}
	in.Secrets = slices.Grow(in.Secrets, len(d.redaction.secrets))
	for _, secret := range d.redaction.secrets {
		in.Secrets = append(in.Secrets, detectors.Secret{Value: secret.Value, Placeholder: secret.Placeholder})
	}
	return in
}

// assess runs the detectors on an event that is not a call.
func (p *Partition) assess(d *draft, in detectors.Input) (result detectors.Assessment) {
	if !recovering(func() { result = p.policy.Engine.Assess(d.session.Detector, in) }) {
		d.change.Session.Impaired = true
	}
	d.change.Session.Facts, d.record.Excepted = result.Facts, result.Excepted
	d.record.Noticed, d.revoke, d.alarms = d.redaction.scrubFindings(result.Findings), result.Revoke, result.Alarms
	return result
}

func (p *Partition) verdictOf(s *session, id string, event *seen, gated bool) *schema.Verdict {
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

// repeat answers an event that was seen before as it was answered then, unless its call has been revoked since or its session has expired.
func (p *Partition) repeat(d *draft, id string) error {
	d.verdict = p.verdictOf(d.session, id, d.seen, d.in.Gated)
	s, verdict, before := d.session, d.verdict, d.seen.Call
	r := s.record(record.Recheck)
	switch isCall := d.original.Type == schema.Action || d.original.Type == schema.Plan; {
	case !isCall || !d.in.Gated || verdict.Verdict == schema.Deny:
		return nil
	case before == nil:
		verdict.Tool, verdict.Verdict = p.redactName(d.original.Tool), schema.Deny
		verdict.Reason = "This call was checked before its session expired. Check it again under a new id."
		if r.Observed = d.observed(); r.Observed {
			verdict.Mode, verdict.Verdict, verdict.WouldBe = schema.Observed, schema.Allow, schema.Deny
		}
	default:
		revoked := p.revoking(s, before.usage())
		if revoked == nil {
			return nil
		}
		verdict.Verdict, verdict.Mode, verdict.Reason, r.Targets = schema.Deny, schema.Gated, revokedReason(revoked), before.Targets
		verdict.WouldBe, verdict.Approval, verdict.Expires, verdict.Findings = "", "", time.Time{}, []schema.Finding{}
		verdict.ReviewDue = time.Time{}
	}
	r.Action, r.Tool, r.Verdict = id, verdict.Tool, verdict
	return p.emit(r, change{})
}

// refuse records an event that cannot be taken, once however often it is sent.
func (p *Partition) refuse(d *draft, code, problem string) error {
	s, in, event := d.session, d.in, d.original
	r := s.record(record.Refused)
	r.Size, r.Refusal = len(in.Data), &record.Refusal{Error: code, Message: "the event could not be read"}
	recovering(func() {
		r.Refusal.Message = clip(p.redactName(problem), 500)
		r.ID, r.Tool = clip(p.redactName(event.ID), schema.MaxIDBytes), clip(p.redactName(event.Tool), schema.MaxIDBytes)
		if p.policy.Config.For(s.Agent).Capture == config.Full && len(in.Data) <= schema.MaxEventBytes {
			r.Text = p.redactRaw(s, in.Data)
		}
	})
	d.verdict = p.bareVerdict(s, r.ID, schema.Deny, "The event was refused.", in.Gated)
	d.verdict.Tool, d.verdict.Error, d.verdict.Message = r.Tool, code, r.Refusal.Message

	r.Digest = p.policy.Keys.Digest(in.Data)
	mark := "refused " + r.Digest // keyed, so no event's id can be made to equal it
	if s.has(mark) {
		return nil
	}
	c := s.change()
	if len(s.seen) < maxSessionEvents {
		c.note(mark, &seen{})
	}
	return p.emit(r, change{Session: c})
}
