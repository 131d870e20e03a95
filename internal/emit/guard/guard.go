// Package guard decides whether a call may run: it checks the call, waits for a person, confirms it, and follows the
// service's word on trials. The Go client, the hooks and the proxies all go through it.
package guard

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// Options say how a guard reaches the service.
type Options struct {
	// Find is asked before every exchange.
	Find func(context.Context) (remote.Service, error)
	// Observe asks for a trial. The sender must also set it in every event.
	Observe bool
	// Timeout bounds each exchange, but not the wait for a person.
	Timeout time.Duration
	// Warn is told of each failure that a trial lets pass.
	Warn func(error)
	// Memory, unless nil, keeps the agent's standing for later processes.
	Memory Memory
}

// Guard is one agent's way to the service. It is safe for concurrent use.
type Guard struct {
	options Options
	// Bus, if set before the first use, carries events and checks in place of HTTP.
	Bus emit.Transport

	mu       sync.Mutex
	standing Standing
}

// New makes no request.
func New(options Options) *Guard {
	g := &Guard{options: options}
	if options.Memory != nil {
		g.standing = options.Memory.Recall()
	}
	return g
}

// Check returns the verdict on a call, which permits nothing until Confirm. The call must have its session and id.
// During a trial, a call that gets no verdict is allowed, and joins the backlog to be judged when it arrives.
func (g *Guard) Check(ctx context.Context, backlog Backlog, call schema.Event) (schema.Verdict, error) {
	if g.OnTrial() {
		verdict, err := g.checkOnTrial(ctx, backlog, call)
		if !errors.Is(err, errTrialOver) {
			return verdict, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, g.options.Timeout)
	defer cancel()
	if err := backlog.Flush(ctx); err != nil {
		return schema.Verdict{}, err
	}
	return g.ask(ctx, call)
}

func (g *Guard) ask(ctx context.Context, call schema.Event) (verdict schema.Verdict, err error) {
	event, err := emit.Encode(call)
	if err != nil {
		return verdict, err
	}
	transport, err := g.transport(ctx)
	if err != nil {
		return verdict, err
	}
	if verdict, err = transport.Check(ctx, event); err != nil {
		return verdict, err
	}
	return verdict, g.learnFrom(verdict)
}

func (g *Guard) transport(ctx context.Context) (emit.Transport, error) {
	if g.Bus != nil {
		return g.Bus, nil
	}
	service, err := g.options.Find(ctx)
	return emit.HTTP{Service: service, Path: "/v1/events"}, err
}

// Publish returns nil once the events are durable.
func (g *Guard) Publish(ctx context.Context, events []emit.Event) error {
	transport, err := g.transport(ctx)
	if err != nil {
		return err
	}
	return transport.Publish(ctx, events)
}

// Close ends the bus, if there is one.
func (g *Guard) Close() {
	if g.Bus != nil {
		g.Bus.Close()
	}
}
