package detectors

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
)

// Alarm is a rule's objection to one target, which is redacted, or empty if the event has none.
type Alarm struct {
	Rule   string `json:"rule"`
	Target string `json:"target,omitzero"`
}

// DraftExceptions returns a rules file that silences these alarms of one agent.
func DraftExceptions(alarms []Alarm, agent, reason string, expires time.Time) string {
	var exceptions []record.Exception
	for _, alarm := range alarms {
		exceptions = append(exceptions, record.Exception{
			Rule: alarm.Rule, Agent: agent, Target: pattern.Literal(alarm.Target), Reason: reason, Expires: expires.UTC().Format(time.DateOnly),
		})
	}
	return record.RulesFile(exceptions)
}

// Exceptions lists the engine's exceptions, those that have ended too.
func (e *Engine) Exceptions() (list []record.Exception) {
	for _, exception := range e.book.Exceptions {
		list = append(list, exception.Exception)
		list[len(list)-1].Flaw = e.book.Flaw(exception)
	}
	return list
}

// With returns an engine that also has these exceptions.
func (e *Engine) With(exceptions []record.Exception) (*Engine, error) {
	if len(exceptions) == 0 {
		return e, nil
	}
	book, err := e.book.With(exceptions)
	return &Engine{book: book, domains: e.domains, digest: fmt.Sprintf("%x", sha256.Sum256([]byte(e.digest+record.RulesFile(exceptions))))}, err
}

// exceptions returns those that together silence a concern. Every target needs one.
func (r *review) exceptions(c concern) (used []*rulebook.Exception) {
	tool := cmp.Or(r.Via, &record.Via{Tool: r.in.Event.Tool}).Tool
	var candidates []*rulebook.Exception
	for _, e := range r.book.Exceptions {
		if e.Applies(c.rule, &r.in.Event, tool, r.in.Arrived) && r.meets(e, c.rule) {
			candidates = append(candidates, e)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	cover := func(t *record.Target) bool {
		i := slices.IndexFunc(candidates, func(e *rulebook.Exception) bool { return r.covers(e, c.rule, t) })
		if i >= 0 && !slices.Contains(used, candidates[i]) {
			used = append(used, candidates[i])
		}
		return i >= 0
	}
	targets := r.concerned(c)
	if len(targets) == 0 {
		cover(nil)
	}
	for i := range targets {
		if !cover(&targets[i]) {
			return nil
		}
	}
	return used
}

// meets tests an exception's condition. One that fails excuses nothing, and neither does one that holds only because redaction hid something.
func (r *review) meets(e *rulebook.Exception, rule string) bool {
	if e.Condition == nil {
		return true
	}
	if r.stored != nil {
		return r.metThen(e, rule)
	}
	holds, _ := e.Condition.Test(r.view(r.in.Event, unhidden))
	return holds
}

// covers also tries a target's redacted form, since a drafted exception knows a secret only by its placeholder.
func (r *review) covers(e *rulebook.Exception, rule string, t *record.Target) bool {
	switch {
	case e.Covers(t, r.cwd):
		return true
	case t == nil:
		return false
	case r.stored != nil:
		return e.Target != "" && hidden(t.Value) && r.usedThen(e, rule)
	}
	return len(r.in.Secrets) > 0 && e.Covers(&record.Target{Kind: t.Kind, Value: r.hide(t.Value)}, r.cwd)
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
