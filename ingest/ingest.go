// Package ingest carries events from NATS through the gate to the journal.
//
// An event is acknowledged once the EVENTS stream has it on disk. Its partition's
// worker judges it and commits the result to the JOURNAL stream together with its
// own position in EVENTS, so after any crash an event is either wholly journaled
// or read again. A verdict is answered only after its commit.
// Followers take the journal to ClickHouse and to alert receivers. All of this is the
// same on the embedded server and on an external one.
//
// This package has the workers and the requests to them. Each other job has a folder in internal.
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

	"github.com/whoasked/whoasked/ingest/internal/admission"
	"github.com/whoasked/whoasked/ingest/internal/follow"
	"github.com/whoasked/whoasked/ingest/internal/intact"
	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/ingest/internal/traces"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// Node is this process's part of the pipeline. Each user declares the methods that it needs.
type Node struct {
	*streams.Set
	options pipeline.Options
	id      string

	admission *admission.Admission
	followers *follow.Followers
	traces    *traces.Traces
	mailbox   *mailbox
	watches   watches

	workers  [pipeline.Partitions]atomic.Pointer[worker] // nil unless running here
	assigned [pipeline.Partitions]atomic.Bool
	oldest   [pipeline.Partitions]atomic.Pointer[oldest]       // nil while nothing waits
	written  [pipeline.Partitions]atomic.Pointer[journal.Head] // the last commit from here, if any
	members  atomic.Int64                                      // 0 until duties are first assigned
	// journalTight says that the journal is within streams.JournalMargin of its limit.
	journalTight atomic.Bool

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
	set := &streams.Set{Conn: options.Conn, JS: js, Log: options.Log, Shared: options.Shared, Policy: options.Policy}
	n := &Node{Set: set, options: options, id: rand.Text()[:12]}
	n.traces = &traces.Traces{Set: set, NewTranslator: options.NewTranslator, Publish: n.Publish}
	guard := &intact.Guard{Set: set, Traces: n.traces, Followers: options.Followers, Used: options.Used, AcceptLoss: options.AcceptLoss}
	if err := guard.OpenStreams(ctx); err != nil {
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	if options.OpenBuckets != nil {
		if err := options.OpenBuckets(ctx, guard.OpenBucket); err != nil {
			return nil, err
		}
	}
	if n.followers, err = follow.Open(ctx, set, options.Followers); err != nil {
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
	if n.admission, err = admission.Start(life, set, options.OnFlood); err != nil {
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
	for _, follower := range n.followers.All {
		duties = append(duties, duty{name: follower.Name, run: func(ctx context.Context) error { return n.followers.Run(ctx, follower) }})
	}
	if n.options.RunErrand != nil {
		duties = append(duties, duty{name: "errands", run: n.runErrands})
	}
	if n.options.NewTranslator != nil {
		duties = append(duties, duty{name: "traces", run: n.traces.Translate})
	}
	return duties
}

func (n *Node) Ready() error {
	switch {
	case !n.Conn.IsConnected():
		return streams.ErrDisconnected
	case n.members.Load() == 0:
		return errors.New("looking for other workers")
	case n.JournalFull.Load():
		return pipeline.ErrFull
	}
	if lost := n.admission.Lost.Load(); lost != nil {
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
	n.admission.Close()
	n.stop()
	n.running.Wait()
}
