// Package journal reads and writes the partitions' commits.
package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
)

// A commit is one JOURNAL message: compressed frames of (selections, record,
// private change), under these headers.
const (
	checkpointHeader = "Whoasked-Checkpoint"
	coveredHeader    = "Whoasked-Covered"
	selectionsHeader = "Whoasked-Selections"
	overflowHeader   = "Whoasked-Overflow"
	unfinishedHeader = "Whoasked-Unfinished"
	followersHeader  = "Whoasked-Followers"
	talliesHeader    = "Whoasked-Tallies"
)

// Head is what a partition's last commit says, which is all that a rebuild starts from.
type Head struct {
	Sequence   uint64   // of the commit itself
	Position   uint64   // the last EVENTS message that is journaled
	Unfinished []uint64 // those up to it that are not
	Checkpoint uint64   // the blob with the partition's state
	Covered    uint64   // the last commit whose effect is in that state
	Vouched    Vouched
}

// Vouched is how far the followers' bucket had come at least, and how many budgets' counts it had.
type Vouched struct{ Revision, Tallies uint64 }

// ReadHead returns the zero head for a partition that has no commit.
func ReadHead(ctx context.Context, s *streams.Set, partition int) (Head, error) {
	last, err := s.Journal.GetLastMsgForSubject(ctx, Subject(partition))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Head{}, nil
	}
	if err != nil {
		return Head{}, err
	}
	h := Head{
		Sequence: last.Sequence, Position: streams.Number(last.Header, streams.PositionHeader),
		Checkpoint: streams.Number(last.Header, checkpointHeader), Covered: last.Sequence,
		Vouched: Vouched{streams.Number(last.Header, followersHeader), streams.Number(last.Header, talliesHeader)},
	}
	for text := range strings.FieldsSeq(last.Header.Get(unfinishedHeader)) {
		sequence, _ := strconv.ParseUint(text, 10, 64)
		h.Unfinished = append(h.Unfinished, sequence)
	}
	if last.Header.Get(coveredHeader) != "" {
		h.Covered = streams.Number(last.Header, coveredHeader)
	}
	return h, nil
}

// Occupied returns a test that is false for partitions without a message in EVENTS. When events
// trickle in, one question then spares the server two for each of the others.
func Occupied(ctx context.Context, s *streams.Set, events jetstream.StreamState) func(partition int) bool {
	const few = 100
	if events.Msgs == 0 || events.Msgs > few {
		return func(int) bool { return events.Msgs > 0 }
	}
	stream, err := s.JS.Stream(ctx, streams.Events)
	var info *jetstream.StreamInfo
	if err == nil {
		info, err = stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	}
	return func(partition int) bool {
		return err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(info.State.Subjects)), func(subject string) bool {
			return strings.HasPrefix(subject, streams.PartitionPrefix(partition))
		})
	}
}

// FirstUnjournaled returns the partition's first EVENTS message that is not in the journal, or 0 if there is none.
func FirstUnjournaled(ctx context.Context, s *streams.Set, partition int) (uint64, error) {
	h, err := ReadHead(ctx, s, partition)
	if err != nil {
		return 0, err
	}
	if len(h.Unfinished) > 0 {
		return h.Unfinished[0], nil
	}
	message, err := s.Events.GetMsg(ctx, h.Position+1, jetstream.WithGetMsgSubject(streams.PartitionPrefix(partition)+">"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return message.Sequence, nil
}

// MaxBatchBytes is the size at which a batch is committed though nobody waits.
const MaxBatchBytes = 512 << 10

// Batch is the entries of the next commit.
type Batch struct {
	entries    []byte
	selections pipeline.Selection
	Records    []*record.Record
	buffers
}

// buffers serve one batch after another, while the partition is busy.
type buffers struct {
	encoder    gate.Encoder
	compressed []byte
}

// Size is that of the entries, before they are compressed.
func (b *Batch) Size() int { return len(b.entries) }

// Reset empties the batch, and keeps its buffers.
func (b *Batch) Reset() { *b = Batch{entries: b.entries[:0], buffers: b.buffers} }

// Add encodes an entry.
func (b *Batch) Add(entry gate.Entry) error {
	stored, private, err := b.encoder.Encode(entry)
	if err != nil {
		return errors.New("an entry could not be encoded") // the encoder's error might quote it
	}
	var selections pipeline.Selection
	if entry.Record != nil {
		selections, b.Records = selectionsOf(entry.Record), append(b.Records, entry.Record)
	}
	b.entries = frames.Append(b.entries, []byte{byte(selections)}, stored, private)
	b.selections |= selections
	return nil
}

func selectionsOf(r *record.Record) (selections pipeline.Selection) {
	if r.Notable() {
		selections |= pipeline.Notable
	}
	if r.Verdict != nil {
		selections |= pipeline.Verdicts
	}
	if r.Revocation != nil || r.Closure != nil {
		selections |= pipeline.Revocations
	}
	return selections
}

// Write appends to a partition's journal, unless its last commit is no
// longer h. With coversAll, h's checkpoint holds the effect of every commit so far.
func Write(ctx context.Context, s *streams.Set, partition int, h Head, b *Batch, coversAll bool) (Head, error) {
	msg := nats.NewMsg(Subject(partition))
	streams.SetNumber(msg.Header, streams.PositionHeader, h.Position)
	streams.SetNumber(msg.Header, checkpointHeader, h.Checkpoint)
	streams.SetNumber(msg.Header, selectionsHeader, uint64(b.selections))
	streams.SetNumber(msg.Header, followersHeader, s.FollowersReached.Load())
	streams.SetNumber(msg.Header, talliesHeader, s.TallyCount.Load())
	if len(h.Unfinished) > 0 {
		msg.Header.Set(unfinishedHeader, strings.Trim(fmt.Sprint(h.Unfinished), "[]"))
	}
	if !coversAll {
		streams.SetNumber(msg.Header, coveredHeader, h.Covered)
	}
	b.compressed = s2.Encode(b.compressed[:cap(b.compressed)], b.entries)
	if msg.Data = b.compressed; len(msg.Data)+len(msg.Header.Get(unfinishedHeader)) > s.PayloadLimit() {
		name, _, err := s.PutBlob(ctx, streams.OverflowSubject, b.entries)
		if err != nil {
			return h, err
		}
		msg.Data = nil
		streams.SetNumber(msg.Header, overflowHeader, name)
	}
	sequence, err := storeAfter(ctx, s, h.Sequence, msg)
	if err != nil {
		return h, fmt.Errorf("writing the journal: %w", err)
	}
	if h.Sequence = sequence; coversAll {
		h.Covered = sequence
	}
	return h, nil
}

var unpacking = sync.Pool{New: func() any { return new([2 * MaxBatchBytes]byte) }}

// Visit is given an entry's record and its private change, which last only for the call.
type Visit func(stored, private []byte) error

// EachEntry visits the wanted entries of a commit.
func EachEntry(ctx context.Context, s *streams.Set, commit streams.Delivery, wants pipeline.Selection, visit Visit) (err error) {
	if !pipeline.Selection(streams.Number(commit.Headers(), selectionsHeader)).Has(wants) {
		return nil
	}
	buffer := unpacking.Get().(*[2 * MaxBatchBytes]byte)
	defer unpacking.Put(buffer)
	var entries []byte
	if name := streams.Number(commit.Headers(), overflowHeader); name != 0 {
		entries, _, err = s.GetBlob(ctx, name)
	} else {
		entries, err = s2.Decode(buffer[:], commit.Data())
	}
	if err != nil {
		return fmt.Errorf("reading journal message %d: %w", commit.Sequence, err)
	}
	return frames.Each(entries, 3, func(fields [][]byte) error {
		if len(fields[0]) == 0 || !pipeline.Selection(fields[0][0]).Has(wants) {
			return nil
		}
		return visit(fields[1], fields[2])
	})
}

// Subject is where a partition commits.
func Subject(number int) string { return "whoasked.journal." + strconv.Itoa(number) }

// LastJudged is the highest EVENTS message that the journal knows of.
func LastJudged(ctx context.Context, s *streams.Set) (position uint64, err error) {
	for partition := range pipeline.Partitions {
		h, err := ReadHead(ctx, s, partition)
		if err != nil {
			return 0, err
		}
		position = max(position, h.Position)
	}
	return position, nil
}
