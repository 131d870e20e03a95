// Package streams names whoasked's JetStream streams, and reads and writes them.
package streams

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The names below are a stored format.
const (
	Events        = "EVENTS"
	Journal       = "JOURNAL"
	Snapshots     = "SNAPSHOTS"
	Traces        = "TRACES"
	CursorsBucket = "whoasked_followers"
	CursorsStream = "KV_" + CursorsBucket

	FormatKey     = "whoasked_format"
	streamsFormat = 3

	// An agent's event has two tokens after its partition, so it can never pass for one of these.
	CommandToken = "command"
	PackToken    = "pack"

	// PositionHeader says how far a message's writer has read another stream.
	PositionHeader = "Whoasked-Position"

	OverflowSubject = "whoasked.snapshots.overflow"
)

// PartitionPrefix begins the subjects of a partition's messages in EVENTS.
func PartitionPrefix(number int) string { return "whoasked.part." + strconv.Itoa(number) + "." }

// PartitionOf agrees with the server's own partition() mapping.
func PartitionOf(agent, sessionToken string) int {
	hash := fnv.New32a()
	hash.Write([]byte(agent + sessionToken))
	return int(hash.Sum32() % pipeline.Partitions)
}

// Set is one process's connection to the streams.
type Set struct {
	Conn *nats.Conn
	JS   jetstream.JetStream
	Log  *slog.Logger
	// Shared says that other processes may work on the same streams.
	Shared bool
	Policy func() *policy.Policy

	Events, Journal, Snapshots jetstream.Stream
	Cursors                    jetstream.KeyValue
	// These say how far the followers' bucket has come. Each commit passes them on.
	FollowersReached highest
	TallyCount       atomic.Uint64
	// JournalFull says that the journal is over its limit.
	JournalFull atomic.Bool
}

// Find returns those of our streams that exist, by name. It changes nothing, so a start that it stops leaves nothing behind.
func Find(ctx context.Context, js jetstream.JetStream) (map[string]jetstream.Stream, error) {
	found := map[string]jetstream.Stream{}
	for _, name := range []string{Journal, Snapshots, CursorsStream, Events} {
		stream, err := js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		}
		if err == nil && name != CursorsStream {
			err = checkFormat(stream.CachedInfo().Config)
		}
		if err != nil {
			return nil, fmt.Errorf("stream %s: %w", name, err)
		}
		found[name] = stream
	}
	return found, nil
}

func checkFormat(existing jetstream.StreamConfig) error {
	format, _ := strconv.Atoi(existing.Metadata[FormatKey])
	// A server before 2.10 drops the metadata, so a start that failed on one has left a stream with only our subjects to show.
	ours := slices.ContainsFunc(existing.Subjects, func(name string) bool { return strings.HasPrefix(name, "whoasked.") })
	switch {
	case format == 0 && !ours:
		return errors.New("it belongs to another program; give whoasked a NATS account of its own")
	case format > streamsFormat:
		return errors.New("it was written by a newer whoasked")
	}
	return nil
}

// Open creates or updates the streams. A new EVENTS begins at firstEvent.
func (s *Set) Open(ctx context.Context, firstEvent uint64) (err error) {
	js, settings := s.JS, s.Policy().Config
	open := func(want jetstream.StreamConfig) (jetstream.Stream, error) {
		want.Storage, want.Discard, want.Replicas = jetstream.FileStorage, jetstream.DiscardNew, settings.NATS.Replicas
		// Nats-Msg-Id is shared by all agents, so the server's own window is as short as it can be.
		want.Duplicates = 100 * time.Millisecond
		want.Metadata = map[string]string{FormatKey: strconv.Itoa(streamsFormat)}
		stream, err := provision.Stream(ctx, js, want, int64(settings.Limits.JournalStream)+JournalMargin)
		if err != nil {
			return nil, fmt.Errorf("stream %s: %w", want.Name, err)
		}
		return stream, nil
	}
	// Workers keep the journal's limit themselves: a stream that refused writes
	// would also refuse the checkpoints that let it be trimmed.
	if s.Journal, err = open(jetstream.StreamConfig{Name: Journal, Subjects: []string{"whoasked.journal.*"}}); err != nil {
		return err
	}
	if s.Snapshots, err = open(jetstream.StreamConfig{Name: Snapshots, Subjects: []string{"whoasked.snapshots.>"}}); err != nil {
		return err
	}
	cursors, err := provision.Bucket(ctx, js, CursorsBucket, settings.NATS.Replicas, provision.BucketBytes)
	if err != nil {
		return fmt.Errorf("stream %s: %w", CursorsStream, err)
	}
	s.Cursors = ReportingBucket{cursors, func(_ context.Context, _ string, m Mark) error {
		s.FollowersReached.Raise(m.Floor)
		return nil
	}}
	// This one comes last, because agents can write to it, and the others would then count as lost.
	s.Events, err = open(jetstream.StreamConfig{
		Name: Events, Subjects: []string{subject.AgentEvents("*"), "whoasked.part.>"},
		SubjectTransform: &jetstream.SubjectTransformConfig{
			Source:      subject.AgentEvents("*"),
			Destination: fmt.Sprintf("whoasked.part.{{partition(%d,1,2)}}.{{wildcard(1)}}.{{wildcard(2)}}", pipeline.Partitions),
		},
		MaxBytes: int64(settings.Limits.EventsStream), FirstSeq: firstEvent,
	})
	return err
}

// JournalMargin is more than the journal can grow between two of the rarer looks at it.
const JournalMargin = 1 << 30

// highest only grows.
type highest struct{ atomic.Uint64 }

// Raise leaves a higher value as it is.
func (h *highest) Raise(to uint64) {
	for now := h.Load(); now < to && !h.CompareAndSwap(now, to); {
		now = h.Load()
	}
}
