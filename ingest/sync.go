package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/gate"
)

// awaitedSubject tells a follower, in whichever process it runs, up to which commit somebody waits for it.
func awaitedSubject(follower string) string { return "whoasked.awaited." + follower }

// Sync writes nothing if the follower has caught up, so every read can afford it.
func (n *Node) Sync(ctx context.Context, follower string) error {
	if err := n.awaitTranslated(ctx); err != nil {
		return err
	}
	if err := n.awaitJournaled(ctx); err != nil {
		return err
	}
	journal, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return err
	}
	awaited := nats.NewMsg(awaitedSubject(follower))
	setNumber(awaited.Header, positionHeader, journal.LastSeq)
	for {
		if at, err := n.readCursor(ctx, follower); err == nil && at.sequence >= journal.LastSeq {
			return nil
		}
		_ = n.Conn.PublishMsg(awaited) // each round says it again, since the follower may have moved
		if !pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// awaitJournaled returns once all that is in EVENTS now has been committed to the journal.
func (n *Node) awaitJournaled(ctx context.Context) error {
	if events, err := n.stateOf(ctx, eventsStream); err != nil || events.Msgs == 0 {
		return err
	}
	_, err := everyPartition(ctx, func(ctx context.Context, partition int) (answer gate.Answer, err error) {
		if first, err := n.firstUnjournaled(ctx, partition); err != nil || first == 0 {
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
