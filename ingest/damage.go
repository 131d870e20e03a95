package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

// NATS starts with whatever it can still read, and may cut a damaged file short. The
// streams name places in each other, so a loss shows as a place that is no longer there.
// Nothing is written to them until they agree, so every later start finds the same.

// reachedKey holds how far the journal went when raw events were last dropped. What
// it loses beyond that is judged again from EVENTS. No follower's name has a dot.
const reachedKey = "journal.reached"

const unreadable = "NATS does not have it, or cannot read its files"

// damage says which stream has lost something, and how that shows.
type damage struct{ stream, sign string }

func damaged(stream, format string, args ...any) error {
	return &damage{stream, fmt.Sprintf(format, args...)}
}

func endsEarly(stream string, last, reached uint64) *damage {
	return &damage{stream, fmt.Sprintf("it ends at message %d, and had reached %d", last, reached)}
}

func (d *damage) Error() string {
	return fmt.Sprintf("the stream %[1]s is lost or damaged: %[2]s. Restore a backup, or start once with --accept-loss %[1]s to go on without %[3]s",
		d.stream, d.sign, losses[d.stream])
}

// openIntact opens the streams, unless they have lost something that the operator has not given up.
func (n *Node) openIntact(ctx context.Context) error { return n.untilIntact(ctx, n.inspect, n.giveUp) }

func (n *Node) untilIntact(ctx context.Context, inspect func(context.Context) error, giveUp func(context.Context, string) error) error {
	err := inspect(ctx)
	// Other workers write and trim meanwhile, so one look may not fit together. Damage stays.
	for again := 2; n.Shared && again > 0 && err != nil && pause(ctx, heartbeat); again-- {
		err = inspect(ctx)
	}
	for {
		found, isDamage := errors.AsType[*damage](err)
		if !isDamage || !n.accepts(found.stream) {
			return err
		}
		n.Log.Error("accepting a loss", "stream", found.stream, "sign", found.sign, "lost", losses[found.stream])
		if err := giveUp(ctx, found.stream); err != nil {
			return fmt.Errorf("giving up %s: %w", found.stream, err)
		}
		err = inspect(ctx)
	}
}

// inspect returns the gravest damage. It creates the streams only if none was ever used.
func (n *Node) inspect(ctx context.Context) error {
	found, err := findStreams(ctx, n.js)
	if err != nil {
		return err
	}
	used := n.Used
	for _, stream := range found {
		used = used || stream.CachedInfo().State.LastSeq > 0
	}
	if used {
		n.streams = streams{events: found[eventsStream], journal: found[journalStream], snapshots: found[snapshotsStream]}
		for _, step := range []struct {
			stream string
			check  func(context.Context) error
		}{
			{journalStream, n.checkJournal}, {snapshotsStream, n.checkSnapshots}, {cursorsStream, n.checkCursors}, {eventsStream, n.checkEvents},
		} {
			if found[step.stream] == nil {
				return damaged(step.stream, unreadable)
			}
			if err := step.check(ctx); err != nil {
				return err
			}
		}
	}
	if err := n.openStreams(ctx, 0); err != nil {
		return err
	}
	return n.checkTraces(ctx)
}

func (n *Node) checkJournal(ctx context.Context) error {
	if err := n.readThrough(ctx, n.journal); err != nil {
		return err
	}
	// A stream's ends only grow, so its first is read before the places and its last after them.
	before, err := n.stateOf(ctx, journalStream)
	if err != nil {
		return err
	}
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err != nil {
			return err
		}
		if before.FirstSeq > max(h.covered, 1) {
			return damaged(journalStream, "it begins at message %d, and partition %d needs earlier ones", before.FirstSeq, partition)
		}
	}
	places, err := n.savedPlaces(ctx)
	if err != nil {
		return err
	}
	var reached uint64
	if n.Used {
		reached = 1
	}
	for _, place := range places {
		reached = max(reached, place)
	}
	after, err := n.stateOf(ctx, journalStream)
	if err == nil && after.LastSeq < reached {
		return endsEarly(journalStream, after.LastSeq, reached)
	}
	for _, follower := range n.Followers {
		if place, saved := places[follower.Name]; saved && follower.Wants == pipeline.All && before.FirstSeq > place+1 {
			return damaged(journalStream, "it begins at message %d, and %s has read only to %d", before.FirstSeq, follower.Name, place)
		}
	}
	return err
}

// savedPlaces returns those places in the journal that the followers' bucket still has.
func (n *Node) savedPlaces(ctx context.Context) (map[string]uint64, error) {
	entries, err := n.readBucket(ctx, cursorsBucket, "")
	if _, isDamage := errors.AsType[*damage](err); err != nil && !isDamage { // that is for checkCursors to report
		return nil, err
	}
	places, keys := map[string]uint64{}, []string{reachedKey}
	for _, follower := range n.Followers {
		keys = append(keys, follower.Name)
	}
	for _, key := range keys {
		if value := entries[key].value; len(value) >= 8 {
			places[key] = binary.BigEndian.Uint64(value)
		}
	}
	return places, nil
}

func (n *Node) checkSnapshots(ctx context.Context) error {
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err == nil && h.checkpoint != 0 {
			_, _, err = n.getBlob(ctx, h.checkpoint)
		}
		if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, s2.ErrCorrupt) {
			return damaged(snapshotsStream, "the state of partition %d cannot be read", partition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCursors holds the followers' bucket against what the journal says of it. Without its position, the store would store records twice.
func (n *Node) checkCursors(ctx context.Context) error {
	var had vouched
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err != nil {
			return err
		}
		had = vouched{max(had.revision, h.vouched.revision), max(had.tallies, h.vouched.tallies)}
	}
	entries, err := n.readBucket(ctx, cursorsBucket, "")
	if err != nil {
		return err
	}
	var has vouched
	for key, e := range entries {
		if has.revision = max(has.revision, e.revision); strings.HasPrefix(key, tallyPrefix) {
			has.tallies++
		}
	}
	if has.revision < had.revision {
		return endsEarly(cursorsStream, has.revision, had.revision)
	}
	if has.tallies < had.tallies {
		return damaged(cursorsStream, "it has %d of the %d counts of budgets", has.tallies, had.tallies)
	}
	for _, follower := range n.Followers {
		if _, saved := entries[follower.Name]; !saved && follower.Wants == pipeline.All && n.journal.CachedInfo().State.LastSeq > 0 {
			return damaged(cursorsStream, "the position of %s is gone", follower.Name)
		}
	}
	n.followersReached.Store(has.revision)
	n.tallyCount.Store(has.tallies)
	return nil
}

func (n *Node) checkEvents(ctx context.Context) error {
	if err := n.readThrough(ctx, n.events); err != nil {
		return err
	}
	judged, err := n.lastJudged(ctx)
	if err != nil {
		return err
	}
	events, err := n.stateOf(ctx, eventsStream)
	if err == nil && events.LastSeq < judged {
		return endsEarly(eventsStream, events.LastSeq, judged)
	}
	return err
}

// lastJudged is the highest EVENTS message that the journal knows of.
func (n *Node) lastJudged(ctx context.Context) (position uint64, err error) {
	for partition := range pipeline.Partitions {
		h, err := n.readHead(ctx, partition)
		if err != nil {
			return 0, err
		}
		position = max(position, h.position)
	}
	return position, nil
}

// readThrough has the server read each message, which is when it checks their sums.
// It is for the streams that are trimmed only from the front.
func (n *Node) readThrough(ctx context.Context, stream jetstream.Stream) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	name, state := stream.CachedInfo().Config.Name, stream.CachedInfo().State
	next := max(state.FirstSeq, 1)
	if next > state.LastSeq {
		return nil
	}
	for deliveries := n.read(ctx, stream, "", next-1); next <= state.LastSeq; {
		select {
		case message := <-deliveries:
			if message.sequence == next {
				next++
			}
			if message.sequence < next {
				continue
			}
		case <-time.After(heartbeat):
		}
		// A consumer passes over a message that it cannot read, or stops at it.
		_, err := stream.GetMsg(ctx, next)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			if now, err := n.stateOf(ctx, name); err == nil && n.Shared && now.FirstSeq > next {
				return nil // another worker has trimmed it, so it is in use and was read at that one's start
			}
			return damaged(name, "message %d cannot be read", next)
		}
		if err != nil {
			return err
		}
		next++
	}
	return nil
}
