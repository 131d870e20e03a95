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
	Rule string `json:"rule"`
	// Row is empty in an incident that an older release opened.
	Row    string `json:"row,omitzero"`
	Target string `json:"target,omitzero"`
}

// DraftExceptions returns a rules file that silences these alarms of one agent.
func DraftExceptions(alarms []Alarm, agent, reason string, expires time.Time) string {
	var exceptions []record.Exception
	for _, alarm := range alarms {
		target := pattern.Literal(alarm.Target)
		i := slices.IndexFunc(exceptions, func(e record.Exception) bool { return e.Target == target && e.Rule == alarm.Rule })
		if i < 0 {
			i, exceptions = len(exceptions), append(exceptions, record.Exception{
				Rule: alarm.Rule, Agent: agent, Target: target, Reason: reason, Expires: expires.UTC().Format(time.DateOnly),
			})
		}
		if alarm.Row != "" && !slices.Contains(exceptions[i].Rows, alarm.Row) {
			exceptions[i].Rows = append(exceptions[i].Rows, alarm.Row)
		}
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

// Overlapping returns the other exceptions in force that may let some of the same calls through.
func (e *Engine) Overlapping(exception record.Exception, now time.Time) (others []record.Exception) {
	for _, other := range e.book.Exceptions {
		if same := other.ID == exception.ID && other.File == exception.File; !same && other.Overlaps(exception, now) {
			others = append(others, other.Exception)
		}
	}
	return others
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
		if e.Applies(c.row, c.rule, &r.in.Event, tool, r.in.Arrived) && r.meets(e, c.rule) {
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

// meets tests an exception's condition.
// One that fails excuses nothing, and neither does one that holds only because redaction hid something.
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
		return len(e.Patterns()) > 0 && hidden(t.Value) && r.usedThen(e, rule)
	}
	return len(r.in.Secrets) > 0 && e.Covers(&record.Target{Kind: t.Kind, Value: r.hide(t.Value)}, r.cwd)
}

// alarm notes what exceptions would have to cover to silence a concern.
func (r *review) alarm(c concern) {
	targets := r.concerned(c)
	if len(targets) == 0 {
		r.Alarms = append(r.Alarms, Alarm{Rule: c.rule, Row: c.row})
	}
	for _, t := range targets {
		r.Alarms = append(r.Alarms, Alarm{c.rule, c.row, r.hide(t.Value)})
	}
}
