package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
)

// A large event can take seconds. So it is judged aside, and other agents' events and confirmations overtake it.
// All else waits behind it, in order. Each commit lists what is unfinished, so that a rebuild reads just that again.
const (
	// Past either of these, the worker reads no further until the large event is done.
	maxUnfinished      = 256
	maxUnfinishedBytes = 64 << 20
)

// overtaken is what a worker has read and not yet judged.
type overtaken struct {
	aside *gate.Aside // nil, or the first of unfinished
	// unfinished are in the order of the stream.
	unfinished []*message
	bytes      int
	// blocked has the agents with an unfinished message. Nothing overtakes a revocation.
	blocked  map[string]bool
	revoking bool
}

func (o *overtaken) mayOvertake(m *message) bool {
	agents := m.agents()
	return len(agents) > 0 && !m.large() && !o.revoking && !slices.ContainsFunc(agents, func(agent string) bool { return o.blocked[agent] })
}

func (o *overtaken) postpone(m *message) {
	if o.blocked == nil {
		o.blocked = map[string]bool{}
	}
	for _, agent := range m.agents() {
		o.blocked[agent] = true
	}
	o.unfinished, o.bytes = append(o.unfinished, m), o.bytes+m.size
	o.revoking = o.revoking || m.command != nil && m.command.Revoke != nil
}

func (o *overtaken) crowded() bool {
	return len(o.unfinished) >= maxUnfinished || o.bytes >= maxUnfinishedBytes
}

func (o *overtaken) sequences() (sequences []uint64) {
	for _, m := range o.unfinished {
		sequences = append(sequences, m.sequence)
	}
	return sequences
}

// due is ready once the worker can go on with what is unfinished.
func (o *overtaken) due() <-chan struct{} {
	switch {
	case o.aside != nil:
		return o.aside.Done
	case len(o.unfinished) > 0:
		return always
	}
	return nil
}

// take passes a message through the gate, now or later.
func (w *worker) take(m *message) (err error) {
	w.gate.SetPolicy(w.Policy())
	switch {
	case len(w.unfinished) > 0 && !w.mayOvertake(m):
		w.postpone(m)
	case m.large():
		w.options.OnInput(m.size)
		w.postpone(m)
		w.aside, err = w.gate.SetAside(m.incoming(0))
	default:
		err = w.judge(m)
	}
	return err
}

// catchUp ends the large event or, a turn later, takes what has waited for it. So a checkpoint can come between two large events.
func (w *worker) catchUp(ctx context.Context) error {
	if w.aside != nil {
		return w.takeBack(ctx)
	}
	waiting := w.unfinished
	w.overtaken = overtaken{}
	for _, m := range waiting {
		if err := w.take(m); err != nil {
			return err
		}
	}
	return w.settle(ctx)
}

// takeBack waits until the gate has no event aside.
func (w *worker) takeBack(ctx context.Context) error {
	if w.aside == nil {
		return nil
	}
	verdict, err := w.gate.TakeBack(w.aside)
	if err != nil {
		return err
	}
	w.answerEvent(w.unfinished[0], 0, verdict)
	w.aside, w.unfinished = nil, slices.Delete(w.unfinished, 0, 1)
	if len(w.unfinished) == 0 {
		w.overtaken = overtaken{}
	}
	return w.settle(ctx)
}

func (w *worker) settle(ctx context.Context) error {
	w.admission.Release(w.number, w.position, w.sequences())
	if err := w.collect(); err != nil {
		return err
	}
	return w.commit(ctx)
}

// readUnfinished is part of a rebuild.
func (w *worker) readUnfinished(ctx context.Context) error {
	for _, sequence := range w.head.Unfinished {
		raw, err := w.Events.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			w.Log.Error("a message is gone before it was judged", "stream", streams.Events, "sequence", sequence)
			continue
		}
		if err != nil {
			return err
		}
		w.postpone(w.unpack(raw))
	}
	return w.commit(ctx)
}
