package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/retry"
)

// Processes share out the duties by who is alive. Two may briefly both believe
// that a duty is theirs; every write is fenced, so only one of them gets anywhere.
const (
	membersSubject = "whoasked.members"
	heartbeat      = 500 * time.Millisecond
	// A member is dead when this many of our own heartbeats have come back without
	// one of its. So a process that was paused or cut off does not think the others dead.
	missedHeartbeats = 6
	leavingHeader    = "Whoasked-Leaving"

	firstRestart = 100 * time.Millisecond
)

// duty is work that one process at a time does.
type duty struct {
	name     string
	run      func(context.Context) error
	assigned *atomic.Bool // may be nil

	stop context.CancelFunc // nil while it is not ours
	done chan struct{}
}

func (n *Node) supervise(ctx context.Context, duties []duty) {
	defer n.assign(ctx, duties, nil)
	if !n.Shared {
		n.assign(ctx, duties, []string{n.id})
		<-ctx.Done()
		return
	}
	beats := make(chan *nats.Msg, 1024)
	listener, err := n.Conn.ChanSubscribe(membersSubject, beats)
	if err != nil {
		n.Log.Error("cannot look for other workers", "error", err)
		return
	}
	defer func() { _ = listener.Unsubscribe() }()
	ticks := time.NewTicker(heartbeat)
	defer ticks.Stop()
	round, heard := 0, map[string]int{}
	for {
		select {
		case <-ctx.Done():
			n.assign(ctx, duties, nil)
			_ = n.Conn.PublishMsg(&nats.Msg{Subject: membersSubject, Data: []byte(n.id), Header: nats.Header{leavingHeader: {"1"}}})
			return
		case <-ticks.C:
			if n.Conn.IsConnected() { // heartbeats saved up for a reconnect would all come back at once
				_ = n.Conn.Publish(membersSubject, []byte(n.id))
			}
		case beat := <-beats:
			member := string(beat.Data)
			if member == n.id {
				round++
			}
			if heard[member] = round; beat.Header.Get(leavingHeader) != "" {
				delete(heard, member)
			}
			maps.DeleteFunc(heard, func(_ string, last int) bool { return round-last > missedHeartbeats })
			if round > 2 {
				n.assign(ctx, duties, slices.Sorted(maps.Keys(heard)))
			}
		}
	}
}

func (n *Node) assign(ctx context.Context, duties []duty, members []string) {
	for i := range duties {
		d, ours := &duties[i], len(members) > 0 && members[i%len(members)] == n.id
		if d.assigned != nil {
			d.assigned.Store(ours)
		}
		if ours && d.stop == nil {
			n.begin(ctx, d)
		} else if !ours && d.stop != nil {
			d.stop()
			d.stop = nil
		}
	}
	if before := n.members.Swap(int64(len(members))); n.Shared && len(members) > 0 && before != int64(len(members)) {
		n.Log.Info("sharing the partitions", "workers", len(members))
	}
}

// begin runs a duty, and again after each failure, until it is stopped.
func (n *Node) begin(ctx context.Context, d *duty) {
	ctx, stop := context.WithCancel(ctx)
	before, done := d.done, make(chan struct{})
	d.stop, d.done = stop, done
	n.running.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		if ctx.Err() == nil {
			_ = retry.Do(ctx, firstRestart, 3*time.Second, func() error { return n.runDuty(ctx, d) })
		}
	})
}

// runDuty never returns nil, since a duty has no end but that of ctx.
func (n *Node) runDuty(ctx context.Context, d *duty) error {
	began := time.Now()
	err := d.run(ctx)
	if errors.Is(err, streams.ErrFenced) {
		return backoff.RetryAfter(2*heartbeat, err) // time to hear of the newcomer
	}
	if err != nil && ctx.Err() == nil && n.Conn.IsConnected() { // a lost connection is logged once, elsewhere
		n.Log.Warn("starting again after an error", "duty", d.name, "error", err)
	}
	if err == nil || time.Since(began) > time.Minute {
		return backoff.RetryAfter(firstRestart, err)
	}
	return err
}
