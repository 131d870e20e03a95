package ingest

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
)

// watchJournalSize pauses the workers while the journal is over its limit.
func (n *Node) watchJournalSize(ctx context.Context) {
	const near, far = 500 * time.Millisecond, 5 * time.Second
	for wait := near; retry.Next(ctx, wait); {
		state, err := n.StateOf(ctx, streams.Journal)
		if err != nil {
			continue
		}
		room := int64(n.Policy().Config.Limits.JournalStream) - int64(state.Bytes)
		n.journalTight.Store(room < streams.JournalMargin)
		if wait = near; room >= streams.JournalMargin {
			wait = far
		}
		full := room < 0
		if was := n.JournalFull.Swap(full); full && !was {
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
	events, err := n.StateOf(ctx, streams.Events)
	if err != nil {
		return status, err
	}
	commits, err := n.StateOf(ctx, streams.Journal)
	if err != nil {
		return status, err
	}
	status.EventsBytes, status.JournalBytes = events.Bytes, commits.Bytes
	for _, follower := range n.followers.All {
		at, err := n.ReadCursor(ctx, follower.Name)
		if err != nil {
			return status, err
		}
		var backlog record.Backlog
		if at.Sequence < commits.LastSeq {
			backlog.Commits = commits.LastSeq - at.Sequence
			if next, err := n.Journal.GetMsg(ctx, max(at.Sequence+1, commits.FirstSeq)); err == nil {
				backlog.Seconds = time.Since(next.Time).Seconds()
			}
		}
		status.Followers[n.followers.ShownAs[follower.Name]] = backlog
	}
	return status, nil
}
