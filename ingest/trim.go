package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/retry"
)

const (
	// trimEventsEvery bounds how long a raw event outlives its commit.
	trimEventsEvery = 5 * time.Second
	// The journal holds no secrets, and can be trimmed only after checkpoints, which are further apart.
	trimJournalEvery = 30 * time.Second
)

// trimForever acts only on what is durable, so it needs no fence.
func (n *Node) trimForever(ctx context.Context) (err error) {
	for trimmed := time.Now(); err == nil && retry.Next(ctx, trimEventsEvery); {
		if err = n.trimEvents(ctx); err == nil && (n.journalTight.Load() || time.Since(trimmed) > trimJournalEvery) {
			trimmed, err = time.Now(), n.trimJournal(ctx)
		}
	}
	return err
}

// trimEvents drops the raw events that are journaled.
func (n *Node) trimEvents(ctx context.Context) error {
	events, err := n.stateOf(ctx, eventsStream)
	if err != nil || events.Msgs == 0 {
		return err
	}
	keep, occupied := events.LastSeq+1, n.occupied(ctx, events)
	for partition := range pipeline.Partitions {
		if !occupied(partition) {
			continue
		}
		first, err := n.firstUnjournaled(ctx, partition)
		if err != nil {
			return err
		}
		if first != 0 {
			keep = min(keep, first)
		}
	}
	if keep <= events.FirstSeq {
		return nil
	}
	journal, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return err
	}
	if _, err := n.cursors.Put(ctx, reachedKey, cursor{sequence: journal.LastSeq}.encode()); err != nil {
		return err
	}
	return purgeBelow(ctx, n.events, events, keep)
}

// trimJournal drops the commits that every checkpoint and follower is past.
func (n *Node) trimJournal(ctx context.Context) error {
	journal, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return err
	}
	keep := journal.LastSeq
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err != nil {
			return err
		}
		keep = min(keep, h.covered) // the last commit stays, since the next one is fenced by it
	}
	for _, follower := range n.Followers {
		at, err := n.readCursor(ctx, follower.Name)
		if err != nil {
			return err
		}
		keep = min(keep, at.sequence+1)
	}
	return errors.Join(purgeBelow(ctx, n.journal, journal, keep), n.trimOverflow(ctx, journal))
}

func purgeBelow(ctx context.Context, stream jetstream.Stream, state jetstream.StreamState, keep uint64) error {
	if state.Msgs == 0 || keep <= max(state.FirstSeq, 1) {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}

// trimOverflow drops the parts of oversized commits once the journal starts well after them.
func (n *Node) trimOverflow(ctx context.Context, journal jetstream.StreamState) error {
	const margin = 10 * time.Minute
	for {
		oldest, err := n.snapshots.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(overflowSubject))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && oldest.Time.Add(margin).After(journal.FirstTime) {
			return nil
		}
		if err == nil {
			err = n.snapshots.DeleteMsg(ctx, oldest.Sequence)
		}
		if err != nil {
			return err
		}
	}
}
