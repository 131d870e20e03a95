package hook

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const (
	// serviceTimeout is how long the service may take, apart from the wait for a person.
	serviceTimeout = 8 * time.Second
	// asideTimeout is for an exchange that no verdict depends on.
	asideTimeout = 2 * time.Second
	// lastTimeout leaves time to keep a session's last events, for which Claude Code waits only 1.5 s.
	lastTimeout = 500 * time.Millisecond
)

// find makes the hook's own token on first use.
func (r *run) find(ctx context.Context) (remote.Service, error) {
	if r.service.Token != "" {
		return r.service, nil
	}
	service, own, err := enrol.Find(r.name, r.Data)
	if err == nil && !own {
		var made enrol.Credential
		if made, err = enrol.Obtain(ctx, r.name, r.Data); err == nil {
			service, err = made.Service()
		}
	}
	if err == nil {
		r.service = service
	}
	return service, err
}

// Flush gives the service what earlier runs kept of this session, and of the one that it was forked from.
func (r *run) Flush(ctx context.Context) error {
	if r.away != nil {
		return r.away
	}
	service, err := r.find(ctx)
	// Each prompt asks anew, so that the key and the word on a trial are at hand when the service is not.
	if err == nil && !r.reached && (r.moment == prompted || r.guard.Standing().Agent == "") {
		_, err = r.guard.Greet(ctx)
	}
	if err == nil {
		err = r.outbox.Send(ctx, service, r.memory.key(), memoryOf(r.name, r.sessionName()).key())
	}
	if err == nil {
		err = r.reportLoss(ctx)
	}
	r.reached, r.away = err == nil, err
	return err
}

// sendOthers comes last, so that no other session's backlog can keep this one from its verdict.
func (r *run) sendOthers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, asideTimeout)
	defer cancel()
	return r.outbox.SendAll(ctx, r.service, r.guard.Standing().Agent)
}

// Add keeps a call that a trial let through while the service was away.
func (r *run) Add(event schema.Event) error {
	encoded, err := r.encode(event)
	if err != nil {
		return err
	}
	r.reached = false
	return r.outbox.Keep(r.guard.Standing(), r.memory.key(), encoded)
}

// record keeps what it cannot send, since later calls must not be judged on half the story.
func (r *run) record(ctx context.Context, events ...schema.Event) error {
	encoded, err := r.encode(events...)
	if err != nil || len(encoded) == 0 {
		return err
	}
	patience := r.guard.Patience()
	if r.moment == sessionEnded {
		patience = lastTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	trouble := r.Flush(ctx)
	for _, batch := range emit.Batches(encoded) {
		if trouble == nil {
			trouble = r.guard.Publish(ctx, batch)
		}
	}
	if _, refused := refusal(trouble); trouble == nil || refused { // there would be no end to keeping
		return trouble
	}
	r.reached, r.away = false, trouble
	if err := r.outbox.Keep(r.guard.Standing(), r.memory.key(), encoded); err != nil {
		return errors.Join(trouble, err)
	}
	r.warn(trouble.Error() + "; the events are kept, and sent when it is back")
	return nil
}

func (r *run) encode(events ...schema.Event) (encoded []emit.Event, err error) {
	for _, event := range events {
		for _, part := range emit.Split(r.stamp(event)) {
			line, err := part.Encode()
			if err != nil {
				return nil, err
			}
			encoded = append(encoded, emit.Event{Session: part.Session, Data: line})
		}
	}
	return encoded, nil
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
