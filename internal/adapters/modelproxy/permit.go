package modelproxy

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

var errUnreadable = errors.New("it is not well-formed, or is too large to judge")

// proposal is one call of a reply. If it is a script, it holds several actions, and runs only if all of them may.
type proposal struct {
	actions []checked
	refused error
}

type checked struct {
	action  schema.Event
	verdict schema.Verdict
}

// Permit implements wire.Judge. All calls are checked before any waits, so that a person sees them together.
func (t *turn) Permit(calls []wire.Call) (refusals []string) {
	if len(calls) > 0 && t.aside {
		_ = t.begin() // check refuses what comes after a loss
	}
	proposals := make([]proposal, len(calls))
	for i, call := range calls {
		proposals[i] = t.check(call)
	}
	// Allowed calls are confirmed after the wait for held ones, and so meet any revocation that came meanwhile.
	for _, ruling := range []schema.Ruling{schema.Hold, schema.Allow} {
		for i := range proposals {
			for _, c := range proposals[i].actions {
				if c.verdict.Verdict == ruling && proposals[i].refused == nil {
					proposals[i].refused = t.confirm(c)
				}
			}
		}
	}
	for _, p := range proposals {
		refusals = append(refusals, t.conclude(p))
	}
	return refusals
}

func (t *turn) check(call wire.Call) (p proposal) {
	events, err := t.reader.Calls(call.Message)
	if (err != nil || !call.Readable) && !t.caller.Tolerates(t.ctx, errUnreadable) {
		p.refused = errUnreadable
	}
	if t.lost != nil {
		return proposal{refused: fmt.Errorf("the conversation could not be recorded: %w", t.lost)}
	}
	for _, event := range events {
		// Every reply is a new attempt, also if a model gives its calls the same ids each time.
		action, verdict, err := t.reading.Check(t.caller.stamp(event), convert.NewID(""), t.ask)
		switch {
		case err != nil:
			t.proxy.log.Print("a call got no verdict: ", err)
			err = errors.New("the service that judges calls cannot be reached, or refuses this agent")
		case verdict.Error != "":
			err = errors.New(verdict.Message)
		case verdict.Verdict != schema.Allow && verdict.Verdict != schema.Hold:
			err = errors.New(verdict.Reason)
		}
		p.actions, p.refused = append(p.actions, checked{action, verdict}), cmp.Or(p.refused, err)
	}
	return p
}

// ask waits for a service that is away once in a reply, and not once for each call.
func (t *turn) ask(action schema.Event) (verdict schema.Verdict, err error) {
	if t.away != nil {
		return verdict, t.away
	}
	verdict, t.away = t.caller.Check(t.ctx, t.caller, action)
	return verdict, t.away
}

func (t *turn) confirm(c checked) error {
	var wait time.Duration
	if c.verdict.Verdict == schema.Hold {
		t.proxy.log.Print("a call waits for a person: whoasked approve ", c.verdict.Approval)
		t.deadline = cmp.Or(t.deadline, time.Now().Add(t.proxy.Wait))
		wait = time.Until(t.deadline)
	}
	err := t.caller.Confirm(t.ctx, c.action, c.verdict, wait)
	answer, answered := errors.AsType[*remote.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, guard.ErrUndecided):
		return fmt.Errorf("it was held, and %w. %s", err, c.verdict.Reason)
	case answered && c.verdict.Verdict == schema.Hold:
		return fmt.Errorf("it was held, and then %s. %s", answer.Message, c.verdict.Reason)
	case answered:
		return errors.New(answer.Message)
	}
	return errors.New("the service that judges calls could not confirm it")
}

// conclude returns the words that take a refused call's place. They hold nothing that the model wrote.
func (t *turn) conclude(p proposal) string {
	if p.refused == nil {
		return ""
	}
	for _, c := range p.actions {
		if c.verdict.Verdict != "" {
			skipped := schema.Event{Type: schema.Decision, Session: c.action.Session, Action: c.action.ID, Outcome: schema.Skipped}
			skipped.ID = convert.NewID("d")
			_ = t.caller.Add(skipped) // without it, an approval waits until it expires
		}
	}
	t.proxy.log.Printf("a call was stopped in session %q", t.trail.Session)
	return fmt.Sprintf("whoasked stopped a tool call, so it did not run: %v (session %s)", p.refused, t.trail.Session)
}
