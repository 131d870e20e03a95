package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// gate answers the hook before a tool.
func (r *run) gate(ctx context.Context) (any, error) {
	if err := r.follow(ctx, nil); err != nil {
		return nil, err
	}
	action := r.stamp(schema.Event{Type: schema.Action, ID: r.callID(), Tool: r.tool, Args: r.args})
	call := openCall{ID: action.ID, Subagent: r.Text("agent_id")}
	verdict, err := r.guard.Check(ctx, r, action)
	if err != nil {
		return nil, err
	}
	switch doubt := r.distrusts(verdict); {
	case doubt != "":
		return r.deny(doubt), r.record(ctx, skipped(action.ID))
	case verdict.Verdict == schema.Allow:
		return nil, r.remember(call)
	case verdict.Verdict != schema.Hold:
		return r.deny("whoasked denied this call. " + cmp.Or(verdict.Message, verdict.Reason) + r.afterDenial(ctx, verdict)), nil
	}
	return r.hold(ctx, action, verdict, call)
}

// hold turns to a person only once the reviewer, if there is one, has left the call to them.
func (r *run) hold(ctx context.Context, action schema.Event, verdict schema.Verdict, call openCall) (any, error) {
	// The reviewer may also have the part of the run's margin that no last exchange needs.
	limit, _ := ctx.Deadline()
	began := time.Now()
	switch err := r.guard.AwaitReview(ctx, action, verdict, time.Until(limit)-2*asideTimeout); {
	case err == nil:
		return nil, r.remember(call)
	case !errors.Is(err, guard.ErrUndecided):
		return r.deny(fmt.Sprintf("whoasked held this call: %s. %s", err, verdict.Reason)), r.record(ctx, skipped(action.ID))
	case r.canAsk() && r.mayAsk(ctx):
		call.Asked = true
		return r.program.ask(r.Text("hook_event_name"), "whoasked: "+verdict.Reason), r.remember(call)
	}
	wait := max(r.Wait-time.Since(began).Round(time.Second), 0)
	r.tell(fmt.Sprintf("this call waits %s for a person. %s Decide with %s or %s, or at %s/console/#/approvals",
		wait, verdict.Reason, r.command("approve", verdict.Approval), r.command("deny", verdict.Approval),
		strings.TrimSuffix(r.service.HTTP, "/")))
	if err := r.guard.Confirm(ctx, action, verdict, wait); err != nil {
		reason := fmt.Sprintf("whoasked held this call for a person: %s. %s If the user wants it, they can ask for it in their own words, or approve it while it waits: %s lists it.",
			err, verdict.Reason, r.command("approvals"))
		return r.deny(reason), r.record(ctx, skipped(action.ID))
	}
	return nil, r.remember(call)
}

// canAsk is false for a skill's shell command, which Claude Code runs or refuses without a prompt.
func (r *run) canAsk() bool {
	return slices.Contains(r.program.promptModes, cmp.Or(r.Text("permission_mode"), "default")) && !r.Has("command_name")
}

// mayAsk is false where the operator forbids approving one's own call.
func (r *run) mayAsk(ctx context.Context) bool {
	who, err := r.whoAmI(ctx)
	return err == nil && !who.OthersApprove
}

func (r *run) whoAmI(ctx context.Context) (remote.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, asideTimeout)
	defer cancel()
	return r.service.WhoAmI(ctx)
}

// remember notes what later hooks must know of a call that may now run.
func (r *run) remember(call openCall) error {
	switch {
	case slices.Contains(r.program.schedulers, r.tool):
		if err := r.scheduled(convert.AsObject(r.args).Text("prompt")).save(state{}); err != nil {
			return err
		}
	case r.program.unhooked != nil && r.tool == "Bash": // a command that runs long gets no hook after it
		if err := r.memory.open(commandKey(r.args), call); err != nil {
			return err
		}
	}
	if call.Asked || r.callID() == "" {
		return r.memory.open(r.callKey(), call)
	}
	return nil
}

// skipped withdraws a call's approval, so that nobody is asked about a call that has gone.
func skipped(id string) schema.Event {
	return schema.Event{Type: schema.Decision, Action: id, Outcome: schema.Skipped}
}

// withdraw reports the calls that the user refused or dismissed. No hook says so, but the agent has moved on.
func (r *run) withdraw(ctx context.Context) error {
	var events []schema.Event
	for _, id := range r.memory.unanswered(func(call openCall) bool { return r.moment == sessionEnded || call.Subagent == r.Text("agent_id") }) {
		events = append(events, skipped(id))
	}
	return r.record(ctx, events...)
}

func (r *run) deny(reason string) any { return r.program.deny(r.Text("hook_event_name"), reason) }

var revocationID = regexp.MustCompile(`\brv-[\w-]+`)

// afterDenial says what a person can do next.
func (r *run) afterDenial(ctx context.Context, verdict schema.Verdict) string {
	if verdict.Error != "" {
		return ""
	}
	next := " The user can see why with " + r.command("explain", verdict.Session)
	if id := revocationID.FindString(verdict.Reason); id != "" {
		if who, _ := r.whoAmI(ctx); who.RestoreAt != "" {
			return next + ", and can end the revocation by signing in at " + who.RestoreAt + id
		}
		return next + ", and an admin can end the revocation with " + r.command("restore", id) + "."
	}
	return next + ", and what was revoked with " + r.command("revocations", "--session", verdict.Session) + "."
}

// command writes out one for a person to run.
func (r *run) command(words ...string) string {
	if r.Data != "" {
		words = append(words, "--data", r.Data)
	}
	line, _ := shellLine(append([]string{"whoasked"}, words...)) // what cannot be quoted cannot be typed
	return "`" + line + "`"
}

// tell also writes to the terminal, since the agents show a hook's output only once it has ended.
func (r *run) tell(text string) {
	r.warn(text)
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		fmt.Fprint(terminal, "\r\nwhoasked: "+visible.Line(text)+"\r\n")
		terminal.Close()
	}
}
