package intact

import (
	"context"
	"slices"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// accepts says yes once for each stream, so that a repair that does not help ends the start.
func (g *Guard) accepts(stream string) bool {
	before := len(g.AcceptLoss)
	g.AcceptLoss = slices.DeleteFunc(slices.Clone(g.AcceptLoss), func(name string) bool { return name == stream })
	return len(g.AcceptLoss) < before
}

// giveUp replaces a damaged stream, and those that mean nothing without it. If it is cut short, the next start finds damage again.
func (g *Guard) giveUp(ctx context.Context, stream string) (err error) {
	switch stream {
	case streams.Events:
		// Workers read on from their positions, and name events after them.
		judged, err := journal.LastJudged(ctx, g.Set)
		if err != nil {
			return err
		}
		return g.replace(ctx, judged+1, streams.Events)
	case streams.Traces:
		return g.Traces.Replace(ctx)
	case streams.CursorsStream:
		return g.skipJournal(ctx)
	}
	// Without the journal's positions, what is left in EVENTS would be stored a second time.
	g.Used = false
	return g.replace(ctx, 0, streams.Journal, streams.Snapshots, streams.CursorsStream, streams.Events)
}

// replace keeps the marks that can still be read, so that giving up one stream hides no damage to another.
func (g *Guard) replace(ctx context.Context, firstEvent uint64, names ...string) error {
	var marks map[string]streams.Entry
	if slices.Contains(names, streams.CursorsStream) {
		marks, _ = g.ReadBucket(ctx, streams.CursorsBucket, markPrefix)
		g.FollowersReached.Store(0)
		g.TallyCount.Store(0)
	}
	first := []uint64{0, firstEvent}
	err := g.Recreate(ctx, func() error {
		defer func() { first = first[1:] }()
		return g.Open(ctx, first[0])
	}, names...)
	for key, m := range marks {
		if err == nil {
			_, err = g.Cursors.Put(ctx, markPrefix+key, m.Value)
		}
	}
	return err
}

// skipJournal puts the followers at the journal's end, since nothing says which records they have had.
func (g *Guard) skipJournal(ctx context.Context) error {
	if err := g.replace(ctx, 0, streams.CursorsStream); err != nil {
		return err
	}
	// Each partition's last commit vouches for the old bucket.
	for partition := range pipeline.Partitions {
		h, err := journal.ReadHead(ctx, g.Set, partition)
		if err == nil {
			_, err = journal.Write(ctx, g.Set, partition, h, &journal.Batch{}, h.Sequence == h.Covered)
		}
		if err != nil {
			return err
		}
	}
	end := streams.Cursor{Sequence: g.Journal.CachedInfo().State.LastSeq}
	for _, follower := range g.Followers {
		if follower.Wants != pipeline.All {
			continue // follow.Open starts it there
		}
		if _, err := g.Cursors.Put(ctx, follower.Name, end.Encode()); err != nil {
			return err
		}
	}
	return nil
}
