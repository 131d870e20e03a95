package gate

import (
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// The rules that the gate applies itself.
const (
	ruleRevoked       = "revoked"
	ruleOutsideGrant  = "outside-grant"
	ruleNeedsApproval = "needs-approval"
	ruleUnjudged      = "cannot-judge"
	ruleChanged       = "changed-call"
	ruleRanAnyway     = "stopped-call-ran"
)

// judgement is the detectors' assessment of one call, tightened by the gate.
type judgement struct {
	detectors.Assessment
	id      string
	effects []schema.Effect
	cover   cover
	charges []budget.Charge
	partial bool
	revoked bool
	// repeats is the earlier hold that has the same question.
	repeats string
}

// tighten adds a finding of the gate's own. A ruling never loosens.
func (j *judgement) tighten(ruling schema.Ruling, rule string, severity schema.Severity, reason string) {
	if ruling.Stricter(j.Ruling) {
		j.Ruling, j.Row, j.Reason = ruling, rule, reason
	}
	if ruling != schema.Allow {
		j.Question, j.Doubt, j.repeats = nil, false, ""
	}
	j.Findings = append(j.Findings, schema.Finding{Rule: rule, Severity: severity, Summary: reason, Evidence: []string{j.id}})
}

func (j *judgement) consequence() record.Consequence {
	if j.Evidence == nil {
		return record.Unknown
	}
	return j.Evidence.Consequence
}

// judgeCall changes no state, so that a plan's steps can be tried.
func (p *Partition) judgeCall(d *draft, in detectors.Input) judgement {
	s, tool := d.session, in.Redacted.Tool
	j := judgement{id: in.Redacted.ID}
	args, most := in.Event.Args, mostValues/max(len(d.redaction.event.Steps), 1)
	var whole bool
	if in.Event.Args, whole = firstValues(args, most); !whole {
		in.Redacted.Args, _ = firstValues(in.Redacted.Args, most)
	}
	judged := recovering(func() {
		in.Call = p.policy.Engine.Classify(s.Detector, in.Event.Tool, in.Event.Args)
		j.effects, j.partial = in.Call.Effects, in.Call.Partial || !whole
		use := usage{tool: tool, effects: j.effects, targets: d.redaction.scrubTargets(in.Call.Targets), partial: j.partial, cwd: s.Cwd}
		j.cover = s.Authority.cover(use, d.settings.Ceiling, p.Clock)
		in.Granted, in.GrantedTargets = j.cover.mandate, j.cover.mandate && j.cover.namesTargets
		j.charges = p.policy.Engine.Budgets().Charges(s.Agent, in.Event.Tool, args)
		in.Strict = d.settings.Profile == config.Strict
		j.Assessment = p.policy.Engine.Assess(s.Detector, in)
		j.Reason, j.AskedBy.Excerpt = d.redaction.scrub(j.Reason), d.redaction.scrub(j.AskedBy.Excerpt)
		j.Findings, j.Targets = d.redaction.scrubFindings(j.Findings), d.redaction.scrubTargets(j.Targets)
		if len(d.redaction.secrets) > 0 {
			j.Evidence = rewriteEvidence(j.Evidence, d.redaction.scrubPiece)
		}
	})
	if !judged {
		j.Assessment = detectors.Assessment{AskedBy: schema.AskedBy{Kind: schema.ByNobody}}
		j.effects, j.partial = []schema.Effect{schema.EffectExec}, true
	}
	switch {
	case !judged || s.Impaired || j.Ruling == "":
		j.tighten(schema.Hold, ruleUnjudged, schema.Medium, "The detectors failed on this session, so a person must decide.")
	case !whole:
		j.tighten(schema.Hold, ruleUnjudged, schema.Medium, "The call has too many arguments to judge them all, so a person must decide.")
	case s.Lost:
		j.tighten(schema.Hold, ruleUnjudged, schema.Medium, "The session's history has expired, so a person must decide until there is a new request.")
	}
	if s.Forgot != nil && !s.Lost {
		p.judgeForgotten(d, in.Event, &j)
	}
	if j.cover.refusal != "" {
		j.tighten(schema.Deny, ruleOutsideGrant, schema.Medium, j.cover.refusal)
	}
	// A revocation may be older than the pattern that now redacts its target.
	targets := j.Targets
	if len(d.redaction.secrets) > 0 {
		targets = slices.Concat(targets, in.Call.Targets)
	}
	if revoked := p.revoking(s, usage{tool: tool, effects: j.effects, targets: targets, partial: j.partial, consequence: j.consequence()}); revoked != nil {
		j.revoked = true
		j.tighten(schema.Deny, ruleRevoked, schema.Medium, revokedReason(revoked))
	}
	return j
}

// setVerdict turns a judgement into the draft's verdict.
func (p *Partition) setVerdict(d *draft, tool string, j judgement) *call {
	verdict := p.bareVerdict(d.session, j.id, j.Ruling, j.Reason, d.in.Gated)
	verdict.Tool, verdict.AskedBy, verdict.Repeats = tool, j.AskedBy, j.repeats
	verdict.Effects, verdict.Findings = append(verdict.Effects, j.effects...), append(verdict.Findings, j.Findings...)
	// An operator's revocation, such as the kill switch, also stops an agent that is only observed.
	if d.observed() && !j.revoked {
		verdict.Mode, verdict.Verdict, verdict.WouldBe = schema.Observed, schema.Allow, j.Ruling
	}
	d.seen.Call = &call{Verdict: *verdict, Targets: j.Targets, Partial: j.partial, Consequence: j.consequence(), Revoked: j.revoked, Trial: d.trial}
	d.record.Verdict, d.record.Targets, d.record.Evidence, d.record.Row = &d.seen.Call.Verdict, j.Targets, j.Evidence, j.Row
	d.record.Excepted = j.Excepted
	d.record.Cause = d.session.causeOf(j.AskedBy)
	d.revoke, d.alarms = append(d.revoke, j.Revoke...), append(d.alarms, j.Alarms...)
	d.change.Session.Ruling = j.Ruling
	return d.seen.Call
}

func (p *Partition) judgeAction(d *draft) error {
	j := p.judgeCall(d, d.input(p.Clock))
	enforced := d.in.Gated && !d.observed()
	d.change.Session.Enforced = enforced && !d.session.Enforced
	p.askOnce(d, &j, enforced)
	counted, err := p.charge(d, &j, enforced)
	if err != nil {
		return err
	}
	crowded := j.Ruling == schema.Hold && enforced && !p.hasRoomToWait(d)
	if crowded {
		j.tighten(schema.Deny, ruleNeedsApproval, schema.Medium, "Too many of this agent's calls are already waiting for a person.")
	}
	c := p.setVerdict(d, d.record.Tool, j)
	d.change.Session.Facts = j.Facts
	c.Digest = p.policy.Keys.Digest(callParts(d.session, d.original.Tool, d.args)...)
	c.Task, c.Checked, c.Deadline = d.session.Authority.Task, p.Clock, p.Clock.Add(time.Duration(d.settings.Approvals.TTL))
	if !j.cover.until.IsZero() && j.cover.until.Before(c.Deadline) {
		c.Deadline = j.cover.until
	}
	d.record.Digest, c.Charges, c.Counted = c.Digest, j.charges, counted
	if j.Ruling != schema.Deny {
		d.change.Session.Authority, c.Shares = d.session.Authority.spend(j.cover), d.session.Authority.shares(j.cover)
	}
	if crowded {
		return p.recount(d.session, c, false)
	}
	if j.Ruling == schema.Hold && enforced {
		p.requestApproval(d, c)
	}
	if j.Ruling == schema.Hold {
		p.putQuestion(d, c, j.Doubt)
	}
	return nil
}

// judgePlan gives a plan the verdict of its worst step.
func (p *Partition) judgePlan(d *draft) {
	whole := d.input(p.Clock)
	p.assess(d, whole)
	secrets := map[string]detectors.Secret{}
	for _, secret := range whole.Secrets {
		secrets[secret.Placeholder] = secret
	}
	var worst judgement
	var tool string
	for i, step := range d.original.Steps {
		in := whole
		in.Secrets = secretsIn(d.redaction.event.Steps[i], secrets)
		asAction(&in.Event, step)
		asAction(&in.Redacted, d.redaction.event.Steps[i])
		if j := p.judgeCall(d, in); i == 0 || j.Ruling.Stricter(worst.Ruling) || j.Ruling == worst.Ruling && worstOf(j.Findings) > worstOf(worst.Findings) {
			worst, tool = j, in.Redacted.Tool
		}
	}
	worst.Findings, d.record.Noticed = append(worst.Findings, d.record.Noticed...), nil
	p.setVerdict(d, tool, worst)
}

// secretsIn picks a step's own secrets, so that a plan does not cost its steps times its secrets.
func secretsIn(redacted schema.Step, all map[string]detectors.Secret) (own []detectors.Secret) {
	for _, word := range wordsOf(redacted.Tool + " " + string(redacted.Args)) {
		if secret, ok := all[word]; ok {
			own = append(own, secret)
		}
	}
	return own
}

func worstOf(findings []schema.Finding) int {
	return (&record.Record{Noticed: findings}).Severity().Rank()
}

func asAction(event *schema.Event, step schema.Step) {
	event.Type, event.Steps, event.Tool, event.Args = schema.Action, nil, step.Tool, step.Args
	if !hasArgs(step.Args) {
		event.Args = []byte("{}")
	}
}
