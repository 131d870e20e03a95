package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

const allState = "all sessions, waiting approvals, revocations and budgets' counts, and the records that ClickHouse does not have yet"

// losses says what giveUp costs.
var losses = map[string]string{
	eventsStream:    "the events that were not yet judged",
	cursorsStream:   "the budgets' counts, and the records that ClickHouse and the alert receivers do not have yet",
	tracesStream:    "the spans that had not yet become events",
	journalStream:   allState,
	snapshotsStream: allState,

	"KV_whoasked_tokens":     "all tokens",
	"KV_whoasked_sign_ins":   "all sign-ins",
	"KV_whoasked_exceptions": "all saved exceptions",
}

// accepts says yes once for each stream, so that a repair that does not help ends the start.
func (n *Node) accepts(stream string) bool {
	before := len(n.AcceptLoss)
	n.AcceptLoss = slices.DeleteFunc(slices.Clone(n.AcceptLoss), func(name string) bool { return name == stream })
	return len(n.AcceptLoss) < before
}

// giveUp replaces a damaged stream, and those that mean nothing without it. If it is cut short, the next start finds damage again.
func (n *Node) giveUp(ctx context.Context, stream string) (err error) {
	switch stream {
	case eventsStream:
		// Workers read on from their positions, and name events after them.
		judged, err := n.lastJudged(ctx)
		if err != nil {
			return err
		}
		return n.replace(ctx, judged+1, eventsStream)
	case tracesStream:
		return n.replaceTraces(ctx)
	case cursorsStream:
		return n.skipJournal(ctx)
	}
	// Without the journal's positions, what is left in EVENTS would be stored a second time.
	n.Used = false
	return n.replace(ctx, 0, journalStream, snapshotsStream, cursorsStream, eventsStream)
}

// replace keeps the marks that can still be read, so that giving up one stream hides no damage to another.
func (n *Node) replace(ctx context.Context, firstEvent uint64, names ...string) error {
	var marks map[string]entry
	if slices.Contains(names, cursorsStream) {
		marks, _ = n.readBucket(ctx, cursorsBucket, markPrefix)
		n.followersReached.Store(0)
		n.tallyCount.Store(0)
	}
	first := []uint64{0, firstEvent}
	err := n.recreate(ctx, func() error {
		defer func() { first = first[1:] }()
		return n.openStreams(ctx, first[0])
	}, names...)
	for key, m := range marks {
		if err == nil {
			_, err = n.cursors.Put(ctx, markPrefix+key, m.value)
		}
	}
	return err
}

// recreate takes two rounds, since NATS cannot delete a stream that it could not read, and takes up its files when it is created again.
func (n *Node) recreate(ctx context.Context, create func() error, names ...string) error {
	for range 2 {
		for _, name := range names {
			if err := n.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
		}
		if err := create(); err != nil {
			return err
		}
	}
	return nil
}

// skipJournal puts the followers at the journal's end, since nothing says which records they have had.
func (n *Node) skipJournal(ctx context.Context) error {
	if err := n.replace(ctx, 0, cursorsStream); err != nil {
		return err
	}
	// Each partition's last commit vouches for the old bucket.
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err == nil {
			_, err = n.writeCommit(ctx, partition, h, &batch{}, h.sequence == h.covered)
		}
		if err != nil {
			return err
		}
	}
	end := cursor{sequence: n.journal.CachedInfo().State.LastSeq}
	for _, follower := range n.Followers {
		if follower.Wants != pipeline.All {
			continue // createCursors starts it there
		}
		if _, err := n.cursors.Put(ctx, follower.Name, end.encode()); err != nil {
			return err
		}
	}
	return nil
}
