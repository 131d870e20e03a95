package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
)

// A commit is one JOURNAL message: compressed frames of (selections, record,
// private change), under these headers.
const (
	positionHeader   = "Whoasked-Position"
	checkpointHeader = "Whoasked-Checkpoint"
	coveredHeader    = "Whoasked-Covered"
	selectionsHeader = "Whoasked-Selections"
	overflowHeader   = "Whoasked-Overflow"
	unfinishedHeader = "Whoasked-Unfinished"
	followersHeader  = "Whoasked-Followers"
	talliesHeader    = "Whoasked-Tallies"
)

// head is what a partition's last commit says, which is all that a rebuild starts from.
type head struct {
	sequence   uint64   // of the commit itself
	position   uint64   // the last EVENTS message that is journaled
	unfinished []uint64 // those up to it that are not
	checkpoint uint64   // the blob with the partition's state
	covered    uint64   // the last commit whose effect is in that state
	vouched    vouched
}

// vouched is how far the followers' bucket had come at least, and how many budgets' counts it had.
type vouched struct{ revision, tallies uint64 }

// highest only grows.
type highest struct{ atomic.Uint64 }

func (h *highest) raise(to uint64) {
	for now := h.Load(); now < to && !h.CompareAndSwap(now, to); {
		now = h.Load()
	}
}

func (n *Node) readHead(ctx context.Context, partition int) (head, error) {
	last, err := n.journal.GetLastMsgForSubject(ctx, journalSubject(partition))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return head{}, nil
	}
	if err != nil {
		return head{}, err
	}
	h := head{
		sequence: last.Sequence, position: number(last.Header, positionHeader), checkpoint: number(last.Header, checkpointHeader),
		covered: last.Sequence, vouched: vouched{number(last.Header, followersHeader), number(last.Header, talliesHeader)},
	}
	for text := range strings.FieldsSeq(last.Header.Get(unfinishedHeader)) {
		sequence, _ := strconv.ParseUint(text, 10, 64)
		h.unfinished = append(h.unfinished, sequence)
	}
	if last.Header.Get(coveredHeader) != "" {
		h.covered = number(last.Header, coveredHeader)
	}
	return h, nil
}

// occupied returns a test that is false for partitions without a message in EVENTS. When events
// trickle in, one question then spares the server two for each of the others.
func (n *Node) occupied(ctx context.Context, events jetstream.StreamState) func(partition int) bool {
	const few = 100
	if events.Msgs == 0 || events.Msgs > few {
		return func(int) bool { return events.Msgs > 0 }
	}
	stream, err := n.js.Stream(ctx, eventsStream)
	var info *jetstream.StreamInfo
	if err == nil {
		info, err = stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	}
	return func(partition int) bool {
		return err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(info.State.Subjects)), func(subject string) bool {
			return strings.HasPrefix(subject, partitionPrefix(partition))
		})
	}
}

// firstUnjournaled returns the partition's first EVENTS message that is not in the journal, or 0 if there is none.
func (n *Node) firstUnjournaled(ctx context.Context, partition int) (uint64, error) {
	h, err := n.readHead(ctx, partition)
	if err != nil {
		return 0, err
	}
	if len(h.unfinished) > 0 {
		return h.unfinished[0], nil
	}
	message, err := n.events.GetMsg(ctx, h.position+1, jetstream.WithGetMsgSubject(partitionPrefix(partition)+">"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return message.Sequence, nil
}

// batch is the entries of the next commit.
type batch struct {
	entries    []byte
	selections pipeline.Selection
	records    []*record.Record
	buffers
}

// buffers serve one batch after another, while the partition is busy.
type buffers struct {
	encoder    gate.Encoder
	compressed []byte
}

func (b *batch) add(entry gate.Entry) error {
	stored, private, err := b.encoder.Encode(entry)
	if err != nil {
		return errors.New("an entry could not be encoded") // the encoder's error might quote it
	}
	var selections pipeline.Selection
	if entry.Record != nil {
		selections, b.records = selectionsOf(entry.Record), append(b.records, entry.Record)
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

// writeCommit appends to a partition's journal, unless its last commit is no
// longer h. With coversAll, h's checkpoint holds the effect of every commit so far.
func (n *Node) writeCommit(ctx context.Context, partition int, h head, b *batch, coversAll bool) (head, error) {
	msg := nats.NewMsg(journalSubject(partition))
	setNumber(msg.Header, positionHeader, h.position)
	setNumber(msg.Header, checkpointHeader, h.checkpoint)
	setNumber(msg.Header, selectionsHeader, uint64(b.selections))
	setNumber(msg.Header, followersHeader, n.followersReached.Load())
	setNumber(msg.Header, talliesHeader, n.tallyCount.Load())
	if len(h.unfinished) > 0 {
		msg.Header.Set(unfinishedHeader, strings.Trim(fmt.Sprint(h.unfinished), "[]"))
	}
	if !coversAll {
		setNumber(msg.Header, coveredHeader, h.covered)
	}
	b.compressed = s2.Encode(b.compressed[:cap(b.compressed)], b.entries)
	if msg.Data = b.compressed; len(msg.Data)+len(msg.Header.Get(unfinishedHeader)) > n.payloadLimit() {
		name, _, err := n.putBlob(ctx, overflowSubject, b.entries)
		if err != nil {
			return h, err
		}
		msg.Data = nil
		setNumber(msg.Header, overflowHeader, name)
	}
	sequence, err := n.storeAfter(ctx, h.sequence, msg)
	if err != nil {
		return h, fmt.Errorf("writing the journal: %w", err)
	}
	if h.sequence = sequence; coversAll {
		h.covered = sequence
	}
	return h, nil
}

var unpacking = sync.Pool{New: func() any { return new([2 * maxBatchBytes]byte) }}

// eachEntry visits the wanted entries of a commit. What it passes lasts only for that visit.
func (n *Node) eachEntry(ctx context.Context, commit delivery, wants pipeline.Selection, visit func(stored, private []byte) error) (err error) {
	buffer := unpacking.Get().(*[2 * maxBatchBytes]byte)
	defer unpacking.Put(buffer)
	var entries []byte
	if name := number(commit.Headers(), overflowHeader); name != 0 {
		entries, _, err = n.getBlob(ctx, name)
	} else {
		entries, err = s2.Decode(buffer[:], commit.Data())
	}
	if err != nil {
		return fmt.Errorf("reading journal message %d: %w", commit.sequence, err)
	}
	return frames.Each(entries, 3, func(fields [][]byte) error {
		if len(fields[0]) == 0 || !pipeline.Selection(fields[0][0]).Has(wants) {
			return nil
		}
		return visit(fields[1], fields[2])
	})
}
