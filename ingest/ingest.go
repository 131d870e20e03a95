// Package ingest carries events from NATS through the gate to the journal.
//
// An event is acknowledged once the EVENTS stream has it on disk. Its partition's
// worker judges it and commits the result to the JOURNAL stream together with its
// own position in EVENTS, so after any crash an event is either wholly journaled
// or read again. A verdict is answered only after its commit.
// Followers take the journal to ClickHouse and to alert receivers. All of this is the
// same on the embedded server and on an external one.
package ingest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

var errDisconnected = errors.New("not connected to NATS")

// Node is this process's part of the pipeline. Each user declares the methods that it needs.
type Node struct {
	pipeline.Options
	id string
	js jetstream.JetStream
	streams

	admission *admission
	mailbox   *mailbox
	watches   watches

	workers  [pipeline.Partitions]atomic.Pointer[worker] // nil unless running here
	assigned [pipeline.Partitions]atomic.Bool
	oldest   [pipeline.Partitions]atomic.Pointer[oldest] // nil while nothing waits
	written  [pipeline.Partitions]atomic.Pointer[head]   // the last commit from here, if any
	lost     atomic.Pointer[damage]                      // set while EVENTS is behind what was read from it
	members  atomic.Int64                                // 0 until duties are first assigned
	// These say how far the followers' bucket has come. Each commit passes them on.
	followersReached highest
	tallyCount       atomic.Uint64
	// shownAs has each follower's own name, by the key of its position.
	shownAs map[string]string
	// The journal is over its limit, or within journalMargin of it.
	journalFull, journalTight atomic.Bool

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start creates the streams if need be and begins to work. It serves the
// whoasked command: other programs publish with the client package.
func Start(ctx context.Context, options pipeline.Options) (*Node, error) {
	js, err := jetstream.New(options.Conn)
	if err != nil {
		return nil, err
	}
	n := &Node{Options: options, id: rand.Text()[:12], js: js}
	if err := n.openIntact(ctx); err != nil {
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	if n.OpenBuckets != nil {
		if err := n.OpenBuckets(ctx, n.openBucket); err != nil {
			return nil, err
		}
	}
	if err := n.createCursors(ctx); err != nil {
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	if n.mailbox, err = openMailbox(n.Conn, n.id); err != nil {
		return nil, err
	}
	if err := n.watches.listen(n.Conn); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	n.stop = stop
	if n.admission, err = startAdmission(life, n); err != nil {
		stop()
		return nil, err
	}
	n.running.Go(func() { n.watchJournalSize(life) })
	n.running.Go(func() { n.watchProgress(life) })
	n.running.Go(func() { n.supervise(life, n.duties()) })
	return n, nil
}

func (n *Node) duties() []duty {
	var duties []duty
	for number := range pipeline.Partitions {
		duties = append(duties, duty{
			name: "partition " + strconv.Itoa(number), assigned: &n.assigned[number],
			run: func(ctx context.Context) error { return n.work(ctx, number) },
		})
	}
	duties = append(duties, duty{name: "trimming", run: n.trimForever})
	for _, follower := range n.Followers {
		duties = append(duties, duty{name: follower.Name, run: func(ctx context.Context) error { return n.follow(ctx, follower) }})
	}
	if n.RunErrand != nil {
		duties = append(duties, duty{name: "errands", run: n.runErrands})
	}
	if n.NewTranslator != nil {
		duties = append(duties, duty{name: "traces", run: n.translate})
	}
	return duties
}

func (n *Node) Ready() error {
	switch {
	case !n.Conn.IsConnected():
		return errDisconnected
	case n.members.Load() == 0:
		return errors.New("looking for other workers")
	case n.journalFull.Load():
		return pipeline.ErrFull
	}
	if lost := n.lost.Load(); lost != nil {
		return lost
	}
	if stuck := n.stuckPartitions(); len(stuck) > 0 {
		return fmt.Errorf("partition %d is stuck: its next event has waited for over %s", stuck[0], stuckAfter)
	}
	for number := range n.workers {
		if n.assigned[number].Load() && n.workers[number].Load() == nil {
			return fmt.Errorf("partition %d is being rebuilt", number)
		}
	}
	return nil
}

// Close finishes what was accepted and stops.
func (n *Node) Close() {
	n.admission.close()
	n.stop()
	n.running.Wait()
}
