package ingest

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/retry"
)

const (
	// stuckAfter is twice as long as anybody waits for an answer.
	stuckAfter   = 2 * answerTimeout
	lookForStuck = 5 * time.Second
)

// oldest is a partition's first message that is not in the journal, and since when we have seen it there.
type oldest struct {
	sequence uint64
	since    time.Time
}

// watchProgress goes by the streams and not by the workers, so it sees any cause: a costly event, a lost consumer, a crash loop.
func (n *Node) watchProgress(ctx context.Context) {
	for retry.Next(ctx, lookForStuck) {
		n.noteLostEvents(ctx)
		_ = n.noteOldest(ctx, time.Now()) // an outage of NATS shows by itself
	}
}

func (n *Node) noteOldest(ctx context.Context, now time.Time) error {
	events, err := n.StateOf(ctx, streams.Events)
	if err != nil {
		return err
	}
	occupied := journal.Occupied(ctx, n.Set, events)
	for partition := range pipeline.Partitions {
		var first uint64
		if occupied(partition) && n.assigned[partition].Load() && !n.JournalFull.Load() {
			if first, err = journal.FirstUnjournaled(ctx, n.Set, partition); err != nil {
				return err
			}
		}
		if before := n.oldest[partition].Load(); first == 0 {
			n.oldest[partition].Store(nil)
		} else if before == nil || before.sequence != first {
			n.oldest[partition].Store(&oldest{first, now})
		}
	}
	return nil
}

func (n *Node) stuckPartitions() (stuck []int) {
	for partition := range n.oldest {
		if waiting := n.oldest[partition].Load(); waiting != nil && time.Since(waiting.since) > stuckAfter {
			stuck = append(stuck, partition)
		}
	}
	return stuck
}
