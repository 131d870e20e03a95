package ingest

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
)

// stateOf asks through a handle of its own, since a shared one is not safe to refresh.
func (n *Node) stateOf(ctx context.Context, name string) (jetstream.StreamState, error) {
	stream, err := n.js.Stream(ctx, name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return stream.CachedInfo().State, nil
}

// journalMargin is more than the journal can grow between two of the rarer looks at it.
const journalMargin = 1 << 30

// watchJournalSize pauses the workers while the journal is over its limit.
func (n *Node) watchJournalSize(ctx context.Context) {
	const near, far = 500 * time.Millisecond, 5 * time.Second
	for wait := near; retry.Next(ctx, wait); {
		state, err := n.stateOf(ctx, journalStream)
		if err != nil {
			continue
		}
		room := int64(n.Policy().Config.Limits.JournalStream) - int64(state.Bytes)
		n.journalTight.Store(room < journalMargin)
		if wait = near; room >= journalMargin {
			wait = far
		}
		full := room < 0
		if was := n.journalFull.Swap(full); full && !was {
			n.Log.Error("the journal is full; no event is judged until the store and the alert receivers catch up")
		} else if was && !full {
			n.Log.Info("the journal has room again")
		}
	}
}

func (n *Node) Status(ctx context.Context) (record.Status, error) {
	status := record.Status{Workers: int(n.members.Load()), Stuck: len(n.stuckPartitions()), Followers: map[string]record.Backlog{}}
	for number := range n.workers {
		if w := n.workers[number].Load(); w != nil {
			status.Partitions++
			status.Sessions += int(w.sessions.Load())
			status.SessionBytes += int(w.sessionBytes.Load())
			status.Lag += w.lag.Load()
		}
	}
	events, err := n.stateOf(ctx, eventsStream)
	if err != nil {
		return status, err
	}
	journal, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return status, err
	}
	status.EventsBytes, status.JournalBytes = events.Bytes, journal.Bytes
	for _, follower := range n.Followers {
		at, err := n.readCursor(ctx, follower.Name)
		if err != nil {
			return status, err
		}
		var backlog record.Backlog
		if at.sequence < journal.LastSeq {
			backlog.Commits = journal.LastSeq - at.sequence
			if next, err := n.journal.GetMsg(ctx, max(at.sequence+1, journal.FirstSeq)); err == nil {
				backlog.Seconds = time.Since(next.Time).Seconds()
			}
		}
		status.Followers[n.shownAs[follower.Name]] = backlog
	}
	return status, nil
}
