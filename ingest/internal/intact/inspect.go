// Package intact refuses to open streams and buckets that have lost something.
//
// NATS starts with whatever it can still read, and may cut a damaged file short. The
// streams name places in each other, so a loss shows as a place that is no longer there.
// Nothing is written to them until they agree, so every later start finds the same.
package intact

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/ingest/internal/traces"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// Guard opens streams and buckets only if they are whole.
type Guard struct {
	*streams.Set
	Traces    *traces.Traces
	Followers []pipeline.Follower
	// Used and AcceptLoss are as in pipeline.Options.
	Used       bool
	AcceptLoss []string
}

// lookAgain is the wait before a second look at what may only be changing.
const lookAgain = 500 * time.Millisecond

// OpenStreams opens the streams, unless they have lost something that the operator has not given up.
func (g *Guard) OpenStreams(ctx context.Context) error {
	return g.untilIntact(ctx, g.inspect, g.giveUp)
}

func (g *Guard) untilIntact(ctx context.Context, inspect func(context.Context) error, giveUp func(context.Context, string) error) error {
	err := inspect(ctx)
	// Other workers write and trim meanwhile, so one look may not fit together. Damage stays.
	for again := 2; g.Shared && again > 0 && err != nil && streams.Pause(ctx, lookAgain); again-- {
		err = inspect(ctx)
	}
	for {
		found, isDamage := errors.AsType[*streams.Damage](err)
		if !isDamage || !g.accepts(found.Stream) {
			return err
		}
		g.Log.Error("accepting a loss", "stream", found.Stream, "sign", found.Sign, "lost", streams.Losses[found.Stream])
		if err := giveUp(ctx, found.Stream); err != nil {
			return fmt.Errorf("giving up %s: %w", found.Stream, err)
		}
		err = inspect(ctx)
	}
}

// inspect returns the gravest damage. It creates the streams only if none was ever used.
func (g *Guard) inspect(ctx context.Context) error {
	found, err := streams.Find(ctx, g.JS)
	if err != nil {
		return err
	}
	used := g.Used
	for _, stream := range found {
		used = used || stream.CachedInfo().State.LastSeq > 0
	}
	if used {
		g.Events, g.Journal, g.Snapshots = found[streams.Events], found[streams.Journal], found[streams.Snapshots]
		for _, step := range []struct {
			stream string
			check  func(context.Context) error
		}{
			{streams.Journal, g.checkJournal}, {streams.Snapshots, g.checkSnapshots},
			{streams.CursorsStream, g.checkCursors}, {streams.Events, g.checkEvents},
		} {
			if found[step.stream] == nil {
				return streams.Damaged(step.stream, streams.Unreadable)
			}
			if err := step.check(ctx); err != nil {
				return err
			}
		}
	}
	if err := g.Open(ctx, 0); err != nil {
		return err
	}
	return g.Traces.Check(ctx)
}

func (g *Guard) checkJournal(ctx context.Context) error {
	if err := g.readThrough(ctx, g.Journal); err != nil {
		return err
	}
	// A stream's ends only grow, so its first is read before the places and its last after them.
	before, err := g.StateOf(ctx, streams.Journal)
	if err != nil {
		return err
	}
	for partition := range pipeline.Partitions {
		h, err := journal.ReadHead(ctx, g.Set, partition)
		if err != nil {
			return err
		}
		if before.FirstSeq > max(h.Covered, 1) {
			return streams.Damaged(streams.Journal, "it begins at message %d, and partition %d needs earlier ones", before.FirstSeq, partition)
		}
	}
	places, err := g.savedPlaces(ctx)
	if err != nil {
		return err
	}
	var reached uint64
	if g.Used {
		reached = 1
	}
	for _, place := range places {
		reached = max(reached, place)
	}
	after, err := g.StateOf(ctx, streams.Journal)
	if err == nil && after.LastSeq < reached {
		return streams.EndsEarly(streams.Journal, after.LastSeq, reached)
	}
	for _, follower := range g.Followers {
		if place, saved := places[follower.Name]; saved && follower.Wants == pipeline.All && before.FirstSeq > place+1 {
			return streams.Damaged(streams.Journal, "it begins at message %d, and %s has read only to %d", before.FirstSeq, follower.Name, place)
		}
	}
	return err
}

// savedPlaces returns those places in the journal that the followers' bucket still has.
func (g *Guard) savedPlaces(ctx context.Context) (map[string]uint64, error) {
	entries, err := g.ReadBucket(ctx, streams.CursorsBucket, "")
	if _, isDamage := errors.AsType[*streams.Damage](err); err != nil && !isDamage { // that is for checkCursors to report
		return nil, err
	}
	places, keys := map[string]uint64{}, []string{streams.ReachedKey}
	for _, follower := range g.Followers {
		keys = append(keys, follower.Name)
	}
	for _, key := range keys {
		if value := entries[key].Value; len(value) >= 8 {
			places[key] = binary.BigEndian.Uint64(value)
		}
	}
	return places, nil
}

func (g *Guard) checkSnapshots(ctx context.Context) error {
	for partition := range pipeline.Partitions {
		h, err := journal.ReadHead(ctx, g.Set, partition)
		if err == nil && h.Checkpoint != 0 {
			_, _, err = g.GetBlob(ctx, h.Checkpoint)
		}
		if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, s2.ErrCorrupt) {
			return streams.Damaged(streams.Snapshots, "the state of partition %d cannot be read", partition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCursors holds the followers' bucket against what the journal says of it. Without its position, the store would store records twice.
func (g *Guard) checkCursors(ctx context.Context) error {
	var had journal.Vouched
	for partition := range pipeline.Partitions {
		h, err := journal.ReadHead(ctx, g.Set, partition)
		if err != nil {
			return err
		}
		had = journal.Vouched{Revision: max(had.Revision, h.Vouched.Revision), Tallies: max(had.Tallies, h.Vouched.Tallies)}
	}
	entries, err := g.ReadBucket(ctx, streams.CursorsBucket, "")
	if err != nil {
		return err
	}
	var has journal.Vouched
	for key, e := range entries {
		if has.Revision = max(has.Revision, e.Revision); strings.HasPrefix(key, streams.TallyPrefix) {
			has.Tallies++
		}
	}
	if has.Revision < had.Revision {
		return streams.EndsEarly(streams.CursorsStream, has.Revision, had.Revision)
	}
	if has.Tallies < had.Tallies {
		return streams.Damaged(streams.CursorsStream, "it has %d of the %d counts of budgets", has.Tallies, had.Tallies)
	}
	for _, follower := range g.Followers {
		if _, saved := entries[follower.Name]; !saved && follower.Wants == pipeline.All && g.Journal.CachedInfo().State.LastSeq > 0 {
			return streams.Damaged(streams.CursorsStream, "the position of %s is gone", follower.Name)
		}
	}
	g.FollowersReached.Store(has.Revision)
	g.TallyCount.Store(has.Tallies)
	return nil
}

func (g *Guard) checkEvents(ctx context.Context) error {
	if err := g.readThrough(ctx, g.Events); err != nil {
		return err
	}
	judged, err := journal.LastJudged(ctx, g.Set)
	if err != nil {
		return err
	}
	events, err := g.StateOf(ctx, streams.Events)
	if err == nil && events.LastSeq < judged {
		return streams.EndsEarly(streams.Events, events.LastSeq, judged)
	}
	return err
}

// readThrough has the server read each message, which is when it checks their sums.
// It is for the streams that are trimmed only from the front.
func (g *Guard) readThrough(ctx context.Context, stream jetstream.Stream) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	name, state := stream.CachedInfo().Config.Name, stream.CachedInfo().State
	next := max(state.FirstSeq, 1)
	if next > state.LastSeq {
		return nil
	}
	for deliveries := g.Read(ctx, stream, "", next-1); next <= state.LastSeq; {
		select {
		case message := <-deliveries:
			if message.Sequence == next {
				next++
			}
			if message.Sequence < next {
				continue
			}
		case <-time.After(lookAgain):
		}
		// A consumer passes over a message that it cannot read, or stops at it.
		_, err := stream.GetMsg(ctx, next)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			if now, err := g.StateOf(ctx, name); err == nil && g.Shared && now.FirstSeq > next {
				return nil // another worker has trimmed it, so it is in use and was read at that one's start
			}
			return streams.Damaged(name, "message %d cannot be read", next)
		}
		if err != nil {
			return err
		}
		next++
	}
	return nil
}
