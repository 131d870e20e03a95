package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

// trimEvery bounds how long a raw event outlives its commit.
const trimEvery = 3 * time.Second

func (n *node) trimForever(ctx context.Context) error {
	for pause(ctx, trimEvery) {
		if err := n.trim(ctx); err != nil {
			return err
		}
	}
	return nil
}

// trim drops the raw events that are journaled, and the commits that every
// checkpoint and follower is past. It acts only on what is durable, so it needs no fence.
func (n *node) trim(ctx context.Context) error {
	events, err := n.stateOf(ctx, eventsStream)
	if err != nil {
		return err
	}
	journal, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return err
	}
	keepEvents, keepJournal := events.LastSeq+1, journal.LastSeq
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err != nil {
			return err
		}
		// The last commit stays, since the next one is fenced by it.
		keepJournal = min(keepJournal, h.covered)
		if events.Msgs == 0 {
			continue
		}
		first, err := n.firstUnjournaled(ctx, partition, h)
		if err != nil {
			return err
		}
		if first != 0 {
			keepEvents = min(keepEvents, first)
		}
	}
	for _, follower := range n.Followers {
		at, err := n.readCursor(ctx, follower.Name)
		if err != nil {
			return err
		}
		keepJournal = min(keepJournal, at.sequence+1)
	}
	return errors.Join(purgeBelow(ctx, n.events, events, keepEvents), purgeBelow(ctx, n.journal, journal, keepJournal), n.trimOverflow(ctx, journal))
}

func purgeBelow(ctx context.Context, stream jetstream.Stream, state jetstream.StreamState, keep uint64) error {
	if state.Msgs == 0 || keep <= max(state.FirstSeq, 1) {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}

// trimOverflow drops a part of an oversized commit once the journal starts well after it.
func (n *node) trimOverflow(ctx context.Context, journal jetstream.StreamState) error {
	const margin = 10 * time.Minute
	oldest, err := n.snapshots.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(overflowSubject))
	if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && oldest.Time.Add(margin).After(journal.FirstTime) {
		return nil
	}
	if err != nil {
		return err
	}
	return n.snapshots.DeleteMsg(ctx, oldest.Sequence)
}
