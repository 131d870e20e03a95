package hook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/schema"
)

// How long the service may take, apart from the wait for a person.
const (
	serviceTimeout  = 8 * time.Second
	observerTimeout = 2 * time.Second
)

func (r *run) patience() time.Duration {
	if r.Observe {
		return observerTimeout
	}
	return serviceTimeout
}

// connect finds the service, and gives it all that earlier runs could not.
func (r *run) connect(ctx context.Context) (err error) {
	var own bool
	if r.service, own, err = enrol.Find(r.name, r.Data); err == nil && !own {
		var made enrol.Credential
		if made, err = enrol.Obtain(ctx, r.name, r.Data); err == nil {
			r.service, err = made.Service()
		}
	}
	if err != nil {
		return err
	}
	send := func(batch []byte) error { return r.publish(ctx, batch) }
	if err := memoryOf(r.name, installations).drain(send); err != nil {
		return err
	}
	return r.memory.drain(send)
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
	ctx, cancel := context.WithTimeout(ctx, r.patience())
	defer cancel()
	trouble := r.connect(ctx)
	for _, batch := range batches {
		if trouble == nil {
			trouble = r.publish(ctx, batch)
		}
		if _, refused := refusal(trouble); refused || trouble != nil && r.Observe { // there would be no end to keeping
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

// sessionName is the session as the service knows it.
func (r *run) sessionName() string { return cmp.Or(r.state.Session, r.session) }

func (r *run) stamp(event schema.Event) schema.Event {
	event.Session, event.Observe = r.sessionName(), r.Observe
	if event.ID = cmp.Or(event.ID, convert.NewID(string(event.Type[:1]))); event.Time.IsZero() {
		event.Time = time.Now().UTC()
	}
	attrs := map[string]string{"agent.kind": r.program.Name, "agent.version": r.state.Version, "subagent": r.Text("agent_id")}
	if r.program.release != nil {
		attrs["agent.version"] = cmp.Or(r.program.release(r.input), r.state.Version)
	}
	if event.Session != r.session {
		attrs["fork"] = r.session
	}
	for key, value := range attrs {
		if attrs[key] = convert.Shorten(value, 64); value == "" {
			delete(attrs, key)
		}
	}
	maps.Copy(attrs, event.Attrs)
	event.Attrs = attrs
	return event
}
