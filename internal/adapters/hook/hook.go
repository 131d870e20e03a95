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
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// How long the service may take, apart from the wait for a person.
const (
	serviceTimeout  = 8 * time.Second
	observerTimeout = 2 * time.Second
)

// Options are the flags of a hook.
type Options struct {
	// Data is the service's folder, if one was named.
	Data string
	// Observe records calls without waiting for their verdicts.
	Observe bool
	// Wait is how long a held call waits for an approval.
	Wait time.Duration
}

// run is one call of the hook.
type run struct {
	input
	Options
	name    string // of the installation, which for Cursor can be that of Claude Code
	memory  memory
	service remote.Service
	log     io.Writer
}

// Run answers one hook call. An error must end the process with status 2, which the agents take as a refusal.
func Run(ctx context.Context, program *Program, options Options, stdin io.Reader, stdout, stderr io.Writer) error {
	in, err := readInput(program, stdin)
	r := &run{input: in, Options: options, name: program.Name, log: stderr}
	r.memory = memory(filepath.Join(enrol.Dir(r.name), "sessions", convert.Digest(in.session)))
	var answer any
	if err == nil {
		answer, err = r.answer(ctx)
	}
	switch {
	case err == nil:
	case options.Observe || in.moment == answered: // a refusal there would keep the agent from stopping
		r.warn(err.Error())
	case in.moment == beforeTool:
		answer = in.program.deny("whoasked could not check this call, so it did not run: " + visible.Line(err.Error()))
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
	if r.moment == other || r.name != r.program.Name && r.program.installed() {
		return nil, nil
	}
	if r.session == "" {
		return nil, errors.New("the hook's input has no session_id")
	}
	user := convert.Shorten(os.Getenv("USER"), convert.MaxLabel)
	switch r.moment {
	case beforeTool:
		return r.gate(ctx)
	case prompted:
		r.memory.forgetOthers()
		return nil, r.record(ctx, r.promptEvents(user)...)
	case answered:
		return nil, r.record(ctx, r.answerEvents()...)
	}
	call := r.memory.close(r.callKey())
	call.ID = cmp.Or(call.ID, r.callID())
	return nil, r.record(ctx, r.resultEvents(call, user)...)
}

// connect finds the service, and gives it all that earlier runs could not.
func (r *run) connect(ctx context.Context) (err error) {
	saved, ok := enrol.Saved(r.name)
	switch data, _ := filepath.Abs(r.Data); {
	case ok && (r.Data == "" || data == saved.Data):
		r.service, err = saved.Service()
	case os.Getenv(remote.TokenVariable) != "":
		r.service, err = remote.Find(r.Data)
	default:
		if saved, err = enrol.Obtain(ctx, r.name, r.Data); err == nil {
			r.service, err = saved.Service()
		}
	}
	if err != nil {
		return err
	}
	return r.memory.drain(func(batch []byte) error { return r.publish(ctx, batch) })
}

func (r *run) publish(ctx context.Context, batch []byte) error {
	return r.service.Do(ctx, http.MethodPost, "/v1/events", batch, nil)
}

// record keeps what it cannot send, since later calls must not be judged on half the story.
func (r *run) record(ctx context.Context, events ...schema.Event) error {
	batches, err := r.encode(events)
	if err != nil || len(batches) == 0 {
		return err
	}
	limit := serviceTimeout
	if r.Observe {
		limit = observerTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	trouble := r.connect(ctx)
	for _, batch := range batches {
		if trouble == nil {
			trouble = r.publish(ctx, batch)
		}
		if trouble != nil && r.Observe { // nothing stops this agent, so there would be no end to keep
			return trouble
		}
		if trouble != nil {
			if err := r.memory.keep(batch); err != nil {
				return fmt.Errorf("%w, and the events cannot be kept for later: %w", trouble, err)
			}
		}
	}
	if trouble != nil {
		r.warn(trouble.Error() + "; the events are kept, and sent before the next check")
	}
	return nil
}

func (r *run) encode(events []schema.Event) (batches [][]byte, err error) {
	for _, event := range events {
		for _, part := range emit.Split(r.stamp(event)) {
			line, err := part.Encode()
			if err != nil {
				return nil, err
			}
			if len(batches) == 0 || len(batches[len(batches)-1]) > emit.BatchBytes {
				batches = append(batches, nil)
			}
			last := &batches[len(batches)-1]
			*last = append(append(*last, line...), '\n')
		}
	}
	return batches, nil
}

func (r *run) gate(ctx context.Context) (any, error) {
	action := r.stamp(schema.Event{Type: schema.Action, ID: r.callID(), Tool: r.tool, Args: r.args})
	call := openCall{ID: action.ID}
	remember := func() error {
		if call.Asked || r.callID() == "" {
			return r.memory.open(r.callKey(), call)
		}
		return nil
	}
	if r.Observe {
		return nil, cmp.Or(r.record(ctx, action), remember())
	}
	verdict, err := r.check(ctx, action)
	switch {
	case err != nil:
		return nil, err
	case verdict.Verdict == schema.Allow:
		return nil, remember()
	case verdict.Verdict != schema.Hold:
		return r.program.deny("whoasked denied this call. " + cmp.Or(verdict.Message, verdict.Reason)), nil
	case slices.Contains(r.program.promptModes, cmp.Or(r.Text("permission_mode"), "default")):
		call.Asked = true
		return r.program.ask("whoasked: " + verdict.Reason), remember()
	}
	r.warn("this call waits for a person: whoasked approve " + verdict.Approval)
	if err := r.service.Confirm(ctx, action, time.Now().Add(r.Wait)); err != nil {
		// This withdraws the approval, so that nobody is asked about a call that has gone.
		skipped := schema.Event{Type: schema.Decision, Action: action.ID, Outcome: schema.Skipped}
		reason := fmt.Sprintf("whoasked held this call for a person, who can decide with 'whoasked approvals' while it waits: %s. %s", err, verdict.Reason)
		return r.program.deny(reason), r.record(ctx, skipped)
	}
	return nil, remember()
}

func (r *run) check(ctx context.Context, action schema.Event) (schema.Verdict, error) {
	data, err := convert.Encode(action)
	if err != nil {
		return schema.Verdict{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	if err := r.connect(ctx); err != nil {
		return schema.Verdict{}, err
	}
	return emit.HTTP{Service: r.service}.Check(ctx, emit.Event{Data: data})
}
