package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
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
	events, err := n.StateOf(ctx, streams.Events)
	if err != nil || events.Msgs == 0 {
		return err
	}
	keep, occupied := events.LastSeq+1, journal.Occupied(ctx, n.Set, events)
	for partition := range pipeline.Partitions {
		if !occupied(partition) {
			continue
		}
		first, err := journal.FirstUnjournaled(ctx, n.Set, partition)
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
	commits, err := n.StateOf(ctx, streams.Journal)
	if err != nil {
		return err
	}
	if _, err := n.Cursors.Put(ctx, streams.ReachedKey, streams.Cursor{Sequence: commits.LastSeq}.Encode()); err != nil {
		return err
	}
	return streams.PurgeBelow(ctx, n.Events, events, keep)
}

// trimJournal drops the commits that every checkpoint and follower is past.
func (n *Node) trimJournal(ctx context.Context) error {
	commits, err := n.StateOf(ctx, streams.Journal)
	if err != nil {
		return err
	}
	keep := commits.LastSeq
	for partition := range pipeline.Partitions {
		h, err := journal.ReadHead(ctx, n.Set, partition)
		if err != nil {
			return err
		}
		keep = min(keep, h.Covered) // the last commit stays, since the next one is fenced by it
	}
	for _, follower := range n.followers.All {
		at, err := n.ReadCursor(ctx, follower.Name)
		if err != nil {
			return err
		}
		keep = min(keep, at.Sequence+1)
	}
	return errors.Join(streams.PurgeBelow(ctx, n.Journal, commits, keep), n.trimOverflow(ctx, commits))
}

// trimOverflow drops the parts of oversized commits once the journal starts well after them.
func (n *Node) trimOverflow(ctx context.Context, commits jetstream.StreamState) error {
	const margin = 10 * time.Minute
	for {
		oldest, err := n.Snapshots.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(streams.OverflowSubject))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && oldest.Time.Add(margin).After(commits.FirstTime) {
			return nil
		}
		if err == nil {
			err = n.Snapshots.DeleteMsg(ctx, oldest.Sequence)
		}
		if err != nil {
			return err
		}
	}
}
