package mcpproxy

import (
	"context"
	"fmt"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/outbox"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// find enrols on first use, since a proxy on trial can start without the service.
func (r *recorder) find(ctx context.Context) (remote.Service, error) {
	if known := r.service.Load(); known != nil {
		return *known, nil
	}
	service, err := r.Enrol(ctx)
	if err == nil {
		r.service.Store(&service)
	}
	return service, err
}

// catchUp sends what earlier proxies left, which may be of this very session.
func (r *recorder) catchUp(ctx context.Context) error {
	if r.caughtUp.Load() {
		return nil
	}
	service, err := r.find(ctx)
	if err == nil {
		err = r.outbox.SendAll(ctx, service, r.guard.Standing().Agent)
	}
	r.caughtUp.Store(err == nil)
	return err
}

// Publish implements emit.Publisher.
func (r *recorder) Publish(ctx context.Context, events []emit.Event) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	return r.guard.Publish(ctx, events)
}

// Close implements emit.Publisher.
func (*recorder) Close() {}

// Add implements guard.Backlog.
func (r *recorder) Add(event schema.Event) error { return r.backlog.Add(event) }

// Flush implements guard.Backlog.
func (r *recorder) Flush(ctx context.Context) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	return r.backlog.Flush(ctx)
}

func (r *recorder) noteLoss(key string) error {
	fmt.Fprintln(r.Log, "whoasked: some events that waited for the service are lost")
	if key == convert.Digest(r.Session) {
		note := outbox.LossNote()
		note.Session = r.Session
		r.add(note)
	}
	return nil
}

// close leaves what the service has not taken to the next proxy. Clients kill this one within seconds.
func (r *recorder) close() {
	ctx, cancel := context.WithTimeout(context.Background(), lastTimeout)
	defer cancel()
	trouble := r.Flush(ctx)
	r.backlog.Queue.Close()
	if remote.Lasting(trouble) {
		fmt.Fprintln(r.Log, "whoasked: the last events were not recorded:", trouble)
		return
	}
	unsent := map[string][]emit.Event{}
	for _, event := range r.backlog.Queue.Unsent() {
		unsent[event.Session] = append(unsent[event.Session], event)
	}
	for session, events := range unsent {
		if err := r.outbox.Keep(r.guard.Standing(), convert.Digest(session), events); err != nil {
			fmt.Fprintln(r.Log, "whoasked:", err)
		}
	}
}
