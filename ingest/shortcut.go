package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// shortcutPatience is how long a pack waits for a busy worker before it goes to the stream after all.
const shortcutPatience = 20 * time.Millisecond

// bulkEvents are worth a commit of their own. Smaller packs share one, by way of the stream.
const bulkEvents = 32

// errDeclined says that the worker took nothing of a pack.
var errDeclined = errors.New("the worker is behind")

// shortcut hands a pack from the door to the worker, which spares a check one of
// its two fsyncs, and a backlog its trip through the stream. The journal's commit then
// does for the acknowledgement too. It is for the embedded server, where no event gets past the door.
type shortcut struct {
	pack []parcel
	// after is the last EVENTS message that must be judged first.
	after uint64
	done  chan receipt
}

// receipt says where events are durable, or why they may not be.
type receipt struct {
	stream   string
	sequence uint64
	err      error
}

// cutShort returns errDeclined if the pack has yet to be stored.
func (d *door) cutShort(number int, pack []parcel, after uint64) receipt {
	w := d.workers[number].Load()
	if d.Shared || w == nil || len(pack) < bulkEvents && !slices.ContainsFunc(pack, func(p parcel) bool { return p.replyTo != "" }) {
		return receipt{err: errDeclined}
	}
	s := shortcut{pack, after, make(chan receipt, 1)}
	select {
	case w.shortcuts <- s:
		return <-s.done
	case <-time.After(shortcutPatience):
		return receipt{err: errDeclined}
	}
}

// lastStored is the partition's newest EVENTS message, which an earlier run may have acknowledged.
func (w *worker) lastStored(ctx context.Context) (uint64, error) {
	last, err := w.events.GetLastMsgForSubject(ctx, partitionPrefix(w.number)+">")
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return last.Sequence, nil
}

func (w *worker) takeShortcut(ctx context.Context, s shortcut, deliveries <-chan delivery) (err error) {
	outcome := receipt{err: errDeclined}
	defer func() { s.done <- outcome }()
	if w.journalFull.Load() {
		return nil
	}
	for giveUp := time.After(shortcutPatience); w.position < max(s.after, w.backlog); {
		select {
		case message := <-deliveries:
			if err := w.take(message); err != nil {
				return err
			}
		case <-giveUp:
			return w.commit(ctx)
		}
	}
	w.gate.SetPolicy(w.Policy())
	// These events have no place in EVENTS, so they are numbered by the commit before them, in a range of their own.
	position, arrived := 1<<63|w.head.sequence*maxPackEvents, time.Now()
	for i := 0; i < len(s.pack) && err == nil; i++ {
		err = w.takeEvent(s.pack[i], arrived, position+uint64(i))
	}
	if err == nil {
		err = w.collect()
	}
	if err == nil {
		err = w.commit(ctx)
	}
	// A fenced commit was surely not written, so the pack can still take the long way.
	if !errors.Is(err, errFenced) {
		outcome = receipt{journalStream, w.head.sequence, err}
	}
	return err
}
