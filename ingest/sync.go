package ingest

import (
	"context"
	"errors"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
)

// Sync writes nothing if the follower has caught up, so every read can afford it.
func (n *Node) Sync(ctx context.Context, follower string) error {
	if err := n.traces.Await(ctx); err != nil {
		return err
	}
	if err := n.awaitJournaled(ctx); err != nil {
		return err
	}
	return n.followers.Await(ctx, follower)
}

// awaitJournaled returns once all that is in EVENTS now has been committed to the journal.
func (n *Node) awaitJournaled(ctx context.Context) error {
	if events, err := n.StateOf(ctx, streams.Events); err != nil || events.Msgs == 0 {
		return err
	}
	_, err := everyPartition(ctx, func(ctx context.Context, partition int) (answer gate.Answer, err error) {
		if first, err := journal.FirstUnjournaled(ctx, n.Set, partition); err != nil || first == 0 {
			return answer, err
		}
		for {
			// An empty command is answered after all before it. A long backlog is no failure.
			if answer, err = n.Command(ctx, partition, gate.Command{}); !errors.Is(err, errNoAnswer) {
				return answer, err
			}
		}
	})
	return err
}
