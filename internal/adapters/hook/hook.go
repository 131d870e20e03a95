// Package hook answers the hooks of coding agents, and installs itself in their settings.
//
// These agents run the tool when a hook fails or is late. So every failure
// before a tool ends in a denial, on a deadline of the hook's own.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/outbox"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Options are the flags of a hook.
type Options struct {
	// Data is the service's folder, if one was named.
	Data string
	// Observe asks the service for a trial.
	Observe bool
	// Wait is how long a held call waits for an approval.
	Wait time.Duration
	// Managed installs the hook for every user of the machine.
	Managed bool
}

// run is one call of the hook.
type run struct {
	input
	Options
	name    string // of the installation, which for Cursor can be that of Claude Code
	memory  memory
	state   state
	service remote.Service
	guard   *guard.Guard
	outbox  outbox.Outbox
	log     io.Writer
	// reached says that the service has taken this session's backlog, and away why it has not, so that no run waits for it twice.
	reached bool
	away    error
}

func newRun(name string, in input, options Options, log io.Writer) *run {
	r := &run{input: in, Options: options, name: name, memory: memoryOf(name, in.session), log: log}
	r.outbox = outbox.Outbox{Name: name, Data: options.Data, Observe: options.Observe, Lost: r.markLoss}
	r.guard = guard.New(guard.Options{
		Find: r.find, Observe: options.Observe, Timeout: serviceTimeout, Memory: r.outbox,
		Warn: func(err error) { r.warn("on trial, so the agent goes on: " + err.Error()) },
	})
	return r
}

// Run answers one hook call. An error must end the process with status 2, which the agents take as a refusal.
func Run(ctx context.Context, program *Program, options Options, stdin io.Reader, stdout, stderr io.Writer) error {
	in, err := readInput(program, stdin)
	r := newRun(program.Name, in, options, stderr)
	limit := margin - lastSteps
	if in.moment == beforeTool {
		limit += options.Wait
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var answer any
	if err == nil {
		answer, err = r.answer(ctx)
	}
	if refused, ok := refusal(err); ok {
		err = r.stopKeeping(refused)
	} else if r.reached && in.moment != sessionEnded {
		_ = r.sendOthers(ctx) // the next run tries again
	}
	switch {
	case err == nil, r.guard.Tolerates(ctx, err):
	case in.moment >= toolsEnded: // a refusal after the tools would end the turn, or keep it from ending
		r.warn(err.Error())
	case in.moment == beforeTool:
		answer = r.deny("whoasked could not check this call, so it did not run: " + visible.Line(err.Error()) + ". The user can find the cause with 'whoasked doctor'.")
	default:
		return err
	}
	if answer == nil && in.program.pass != nil {
		answer = in.program.pass(in.moment)
	}
	if answer == nil {
		return nil
	}
	return json.MarshalWrite(stdout, answer, convert.Lenient, json.Deterministic(true))
}

func (r *run) warn(text string) { fmt.Fprintln(r.log, "whoasked: "+visible.Line(text)) }

func (r *run) answer(ctx context.Context) (any, error) {
	if r.moment == other || r.name != r.program.Name && r.program.Installed() {
		return nil, nil
	}
	if r.session == "" {
		return nil, errors.New("the hook's input has no session_id")
	}
	if err := errors.Join(r.memory.handOver(r.outbox), r.readmit(ctx)); err != nil {
		return nil, err
	}
	r.state = r.load()
	switch r.moment {
	case beforeTool:
		return r.gate(ctx)
	case prompted:
		r.memory.renew(r.outbox)
		if r.Has("agent_id") {
			return nil, r.record(ctx, r.prompt().Events...)
		}
		return nil, r.begin(ctx)
	case fileRead:
		return nil, r.record(ctx, r.fileEvent())
	case toolsEnded:
		return nil, r.withdraw(ctx)
	case answered, sessionEnded:
		return nil, cmp.Or(r.withdraw(ctx), r.follow(ctx, nil), r.record(ctx, r.answerEvents()...))
	}
	call := r.memory.close(r.callKey())
	if r.program.unhooked != nil {
		r.memory.close(commandKey(r.args))
	}
	call.ID = cmp.Or(call.ID, r.callID())
	return nil, r.record(ctx, r.resultEvents(call)...)
}

// begin starts a turn.
func (r *run) begin(ctx context.Context) error {
	arrived := r.prompt()
	brief, cancel := context.WithTimeout(ctx, asideTimeout)
	defer cancel()
	if refused, ok := refusal(r.Flush(brief)); ok {
		return refused
	}
	if slices.ContainsFunc(arrived.Events, func(e schema.Event) bool { return e.Type == schema.Request }) {
		r.unmark(lostFile)
	}
	return cmp.Or(r.withdraw(ctx), r.follow(ctx, arrived))
}
