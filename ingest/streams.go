package ingest

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The names below are a stored format.
const (
	eventsStream    = "EVENTS"
	journalStream   = "JOURNAL"
	snapshotsStream = "SNAPSHOTS"
	cursorsBucket   = "whoasked_followers"
	cursorsStream   = "KV_" + cursorsBucket

	formatKey     = "whoasked_format"
	streamsFormat = 3

	// An agent's event has two tokens after its partition, so it can never pass for one of these.
	commandToken = "command"
	packToken    = "pack"

	overflowSubject = "whoasked.snapshots.overflow"
)

func partitionPrefix(number int) string { return "whoasked.part." + strconv.Itoa(number) + "." }
func journalSubject(number int) string  { return "whoasked.journal." + strconv.Itoa(number) }
func sessionsSubject(number int) string { return "whoasked.snapshots.sessions." + strconv.Itoa(number) }
func indexSubject(number int) string    { return "whoasked.snapshots.index." + strconv.Itoa(number) }

func (n *Node) PartitionOf(agent, session string) int {
	return partitionOf(agent, subject.Escape(session))
}

// partitionOf agrees with the server's own partition() mapping.
func partitionOf(agent, sessionToken string) int {
	hash := fnv.New32a()
	hash.Write([]byte(agent + sessionToken))
	return int(hash.Sum32() % pipeline.Partitions)
}

type streams struct {
	events, journal, snapshots jetstream.Stream
	cursors                    jetstream.KeyValue
}

// findStreams returns those of our streams that exist, by name. It changes nothing, so a start that it stops leaves nothing behind.
func findStreams(ctx context.Context, js jetstream.JetStream) (map[string]jetstream.Stream, error) {
	found := map[string]jetstream.Stream{}
	for _, name := range []string{journalStream, snapshotsStream, cursorsStream, eventsStream} {
		stream, err := js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		}
		if err == nil && name != cursorsStream {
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
	format, _ := strconv.Atoi(existing.Metadata[formatKey])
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

// openStreams creates or updates the streams. A new EVENTS begins at firstEvent.
func (n *Node) openStreams(ctx context.Context, firstEvent uint64) (err error) {
	js, settings, s := n.js, n.Policy().Config, &n.streams
	open := func(want jetstream.StreamConfig) (jetstream.Stream, error) {
		want.Storage, want.Discard, want.Replicas = jetstream.FileStorage, jetstream.DiscardNew, settings.NATS.Replicas
		// Nats-Msg-Id is shared by all agents, so the server's own window is as short as it can be.
		want.Duplicates = 100 * time.Millisecond
		want.Metadata = map[string]string{formatKey: strconv.Itoa(streamsFormat)}
		stream, err := provision.Stream(ctx, js, want, int64(settings.Limits.JournalStream)+journalMargin)
		if err != nil {
			return nil, fmt.Errorf("stream %s: %w", want.Name, err)
		}
		return stream, nil
	}
	// Workers keep the journal's limit themselves: a stream that refused writes
	// would also refuse the checkpoints that let it be trimmed.
	if s.journal, err = open(jetstream.StreamConfig{Name: journalStream, Subjects: []string{"whoasked.journal.*"}}); err != nil {
		return err
	}
	if s.snapshots, err = open(jetstream.StreamConfig{Name: snapshotsStream, Subjects: []string{"whoasked.snapshots.>"}}); err != nil {
		return err
	}
	cursors, err := provision.Bucket(ctx, js, cursorsBucket, settings.NATS.Replicas, provision.BucketBytes)
	if err != nil {
		return fmt.Errorf("stream %s: %w", cursorsStream, err)
	}
	s.cursors = bucket{cursors, func(_ context.Context, _ string, m mark) error {
		n.followersReached.raise(m.Floor)
		return nil
	}}
	// This one comes last, because agents can write to it, and the others would then count as lost.
	s.events, err = open(jetstream.StreamConfig{
		Name: eventsStream, Subjects: []string{subject.AgentEvents("*"), "whoasked.part.>"},
		SubjectTransform: &jetstream.SubjectTransformConfig{
			Source:      subject.AgentEvents("*"),
			Destination: fmt.Sprintf("whoasked.part.{{partition(%d,1,2)}}.{{wildcard(1)}}.{{wildcard(2)}}", pipeline.Partitions),
		},
		MaxBytes: int64(settings.Limits.EventsStream), FirstSeq: firstEvent,
	})
	return err
}

const storeTimeout = 10 * time.Second

// store publishes to a stream and waits until the message is durable.
func (n *Node) store(ctx context.Context, msg *nats.Msg) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// A cluster that is electing a leader has no responder, and has stored nothing.
	ack, err := n.js.PublishMsg(ctx, msg, jetstream.WithRetryAttempts(100), jetstream.WithRetryWait(100*time.Millisecond))
	const storeFailed, outOfResources = 10077, 10023
	if problem, ok := errors.AsType[*jetstream.APIError](err); ok && (problem.ErrorCode == storeFailed || problem.ErrorCode == outOfResources) {
		return 0, fmt.Errorf("%w (%s)", pipeline.ErrFull, problem.Description)
	}
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		return 0, errDisconnected
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		return 0, pipeline.ErrTooLarge
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// payloadLimit leaves room for headers in one message.
func (n *Node) payloadLimit() int { return int(n.Conn.MaxPayload()) - 2048 }

func setNumber(header nats.Header, key string, value uint64) {
	header.Set(key, strconv.FormatUint(value, 10))
}

func number(header nats.Header, key string) uint64 {
	value, _ := strconv.ParseUint(header.Get(key), 10, 64)
	return value
}
