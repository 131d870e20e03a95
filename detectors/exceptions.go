package detectors

import (
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/internal/record"
)

// Alarm is a rule's objection to one target, which is redacted, or empty if the event has none.
type Alarm struct {
	Rule   string `json:"rule"`
	Target string `json:"target,omitzero"`
}

// DraftExceptions returns a rules file that silences these alarms of one agent.
func DraftExceptions(alarms []Alarm, agent, reason string, expires time.Time) string {
	var exceptions []rulebook.Exception
	for _, alarm := range alarms {
		exceptions = append(exceptions, rulebook.Exception{
			Rule: alarm.Rule, Agent: agent, Target: rulebook.Literal(alarm.Target), Reason: reason, Expires: expires.UTC().Format(time.DateOnly),
		})
	}
	return rulebook.Draft(exceptions...)
}

// exception finds what silences a concern. A drafted one knows a secret in a target only by its placeholder.
func (r *review) exception(c concern) *rulebook.Exception {
	covering := func(targets []record.Target) *rulebook.Exception {
		return r.book.Excepts(c.rule, r.in.Event.Agent, targets, r.session.stored.Cwd, r.in.Arrived)
	}
	targets := r.concerned(c)
	if found := covering(targets); found != nil || len(r.in.Secrets) == 0 {
		return found
	}
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Value = r.hide(targets[i].Value)
	}
	return covering(targets)
}

// alarm notes what exceptions would have to cover to silence a concern.
func (r *review) alarm(c concern) {
	targets := r.concerned(c)
	if len(targets) == 0 {
		r.Alarms = append(r.Alarms, Alarm{Rule: c.rule})
	}
	for _, t := range targets {
		r.Alarms = append(r.Alarms, Alarm{c.rule, r.hide(t.Value)})
	}
}
