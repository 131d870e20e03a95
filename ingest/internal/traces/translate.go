package traces

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/retry"
)

const (
	// tracesGrace lets exporters send what they kept during an outage, before any trace stops waiting for it.
	tracesGrace = 10 * time.Second
	// saveTracesEvery bounds how long a raw export outlives its events.
	saveTracesEvery = 10 * time.Second
	maxUnpublished  = 1000
	// lookForTraces matters only if the news of the stream is lost.
	lookForTraces = 10 * time.Second
)

// translation is the one reader of TRACES. Its events follow from the stream alone, so those that
// it publishes again after a crash are repeats, which the gate drops.
type translation struct {
	*Traces
	stream     jetstream.Stream
	translator pipeline.Translator
	tracesCheckpoint

	position  uint64
	published atomic.Uint64
	events    map[string][]pipeline.Event
	unsaved   bool
}

// Translate runs until it fails or ctx ends.
func (ts *Traces) Translate(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &translation{Traces: ts, events: map[string][]pipeline.Event{}}
	if err := t.open(ctx); err != nil {
		return err
	}
	if err := t.restore(ctx); err != nil {
		return err
	}
	t.published.Store(t.position)
	listener, err := ts.Conn.Subscribe(translatedSubject, func(msg *nats.Msg) {
		answer := nats.NewMsg(msg.Reply)
		streams.SetNumber(answer.Header, streams.PositionHeader, t.published.Load())
		_ = msg.RespondMsg(answer) // the asker tries again
	})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Unsubscribe() }()
	deliveries, ticks, began := ts.Read(ctx, t.stream, "", t.position), time.NewTicker(time.Second), time.Now()
	defer ticks.Stop()
	for saved := (time.Time{}); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case message := <-deliveries:
			if err = t.take(ctx, message); err == nil && (len(deliveries) == 0 || t.position-t.published.Load() >= maxUnpublished) {
				err = t.publishEvents(ctx)
			}
		case now := <-ticks.C:
			err = t.tick(ctx, now.Sub(began) > tracesGrace && t.translator.Due(now))
			if err == nil && t.unsaved && now.Sub(saved) >= saveTracesEvery {
				saved, err = now, t.save(ctx)
			}
		}
	}
	return err
}

// open waits for the first export to make the stream.
func (t *translation) open(ctx context.Context) error {
	made := make(chan *nats.Msg, 1)
	listener, err := t.Conn.ChanSubscribe(tracesMadeSubject, made)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Unsubscribe() }()
	for _, err = t.findTraces(ctx); noTraces(err) && ctx.Err() == nil; _, err = t.findTraces(ctx) {
		select {
		case <-made:
		case <-time.After(lookForTraces):
		case <-ctx.Done():
		}
	}
	if err == nil {
		t.stream, err = t.provisionTraces(ctx)
	}
	return err
}

// tick lets time pass only when nothing waits, so that a backlog ends no wait.
func (t *translation) tick(ctx context.Context, due bool) error {
	state, err := t.StateOf(ctx, streams.Traces)
	switch {
	case err != nil:
		return err
	case state.LastSeq < t.position:
		return errors.New("stream " + streams.Traces + " has gone back")
	case due && state.LastSeq == t.position:
		_, err = t.Store(ctx, nats.NewMsg(tickSubject))
	}
	return err
}

func (t *translation) take(ctx context.Context, message streams.Delivery) error {
	if message.Sequence != t.position+1 {
		if err := t.explainGap(ctx); err != nil {
			return err
		}
	}
	t.position = message.Sequence
	events, err := t.apply(message)
	if err != nil {
		t.Log.Error("skipping a message that cannot be read", "stream", streams.Traces, "sequence", message.Sequence, "error", err)
	}
	for agent, more := range events {
		t.events[agent] = append(t.events[agent], more...)
	}
	return nil
}

func (t *translation) apply(message streams.Delivery) (_ map[string][]pipeline.Event, err error) {
	defer func() {
		if recover() != nil { // its value could quote the export
			err = fmt.Errorf("a fault was contained: %s", debug.Stack())
		}
	}()
	switch message.Subject() {
	case tickSubject:
		t.unsaved = true
		return t.translator.Release(message.Stored), nil
	case exportSubject:
		t.unsaved = true
		if compressed, whole := t.join(message); whole {
			export, err := s2.Decode(nil, compressed)
			if err != nil {
				return nil, err
			}
			return t.translator.Take(message.Headers().Get(agentHeader), export, message.Stored)
		}
	}
	return nil, nil
}

func (t *translation) publishEvents(ctx context.Context) error {
	var agents errgroup.Group
	for agent, events := range t.events {
		agents.Go(func() error { return t.publishAll(ctx, agent, events) })
	}
	if err := agents.Wait(); err != nil {
		return err
	}
	clear(t.events)
	t.published.Store(t.position)
	return nil
}

// publishAll waits for room, since the sender of these events has been told that they are safe.
func (t *translation) publishAll(ctx context.Context, agent string, events []pipeline.Event) error {
	var fitting []pipeline.Event
	for _, event := range events {
		if len(event.Data) <= t.PayloadLimit() {
			fitting = append(fitting, event)
		} else {
			t.Log.Error("dropping an event of a trace", "agent", agent, "error", pipeline.ErrTooLarge)
		}
	}
	return retry.Do(ctx, 100*time.Millisecond, time.Second, func() error { return t.Publish(ctx, agent, fitting...) })
}
