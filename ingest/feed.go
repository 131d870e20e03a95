package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
)

const (
	feedRecords = 5000
	feedBytes   = 16 << 20
	// skipEvery is how often a follower that has nothing to do saves its position, which costs an fsync.
	skipEvery = 5 * time.Second
)

// cursor is a follower's durable position in the journal, and its own state.
type cursor struct {
	sequence uint64
	state    []byte
	revision uint64
}

func (c cursor) encode() []byte {
	return append(binary.BigEndian.AppendUint64(nil, c.sequence), s2.EncodeBetter(nil, c.state)...)
}

func (n *Node) readCursor(ctx context.Context, name string) (cursor, error) {
	entry, err := n.cursors.Get(ctx, name)
	if err != nil {
		return cursor{}, fmt.Errorf("reading the position of %s: %w", name, err)
	}
	if len(entry.Value()) < 8 {
		return cursor{}, frames.ErrDamaged
	}
	state, err := s2.Decode(nil, entry.Value()[8:])
	if len(state) == 0 {
		state = nil
	}
	return cursor{binary.BigEndian.Uint64(entry.Value()), state, entry.Revision()}, err
}

// createCursors runs before any worker, so that a new follower misses nothing of this run.
func (n *Node) createCursors(ctx context.Context) error {
	if err := n.findPlaces(ctx); err != nil {
		return err
	}
	for _, follower := range n.Followers {
		var start cursor
		if follower.Wants != pipeline.All {
			start.sequence = n.journal.CachedInfo().State.LastSeq
		}
		if _, err := n.cursors.Create(ctx, follower.Name, start.encode()); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
	}
	return nil
}

// feed is a record.Feed on the journal.
type feed struct {
	*Node
	pipeline.Follower
	commits <-chan delivery
	cursor
	saved    time.Time
	readTo   uint64
	returned bool // records that are not yet committed

	awaited atomic.Uint64 // the commit that a Sync last waited for
	hurry   chan struct{}
	moved   func()

	backlog     []*record.Record
	backlogBlob uint64 // until the backlog is committed
}

func (n *Node) follow(ctx context.Context, follower pipeline.Follower) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &feed{Node: n, Follower: follower, hurry: make(chan struct{}, 1), moved: cancel}
	listener, err := n.Conn.Subscribe(awaitedSubject(follower.Name), f.noteAwaited)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Unsubscribe() }()
	if f.cursor, err = n.readCursor(ctx, follower.Name); err != nil {
		return err
	}
	// Writing the cursor back fences out the follower before, and fails if what was read was stale.
	f.readTo = f.sequence
	if err := f.Commit(ctx, f.state); err != nil {
		return err
	}
	if f.backlog, f.backlogBlob, err = n.readBacklog(ctx, follower.Name, f.cursor); err != nil {
		return err
	}
	f.commits = n.read(ctx, n.journal, "whoasked.journal.*", f.readTo)
	if err := follower.Run(ctx, f); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *feed) State() []byte { return f.state }

func (f *feed) noteAwaited(msg *nats.Msg) {
	if msg.Header.Get(movedHeader) != "" {
		f.moved()
	}
	f.awaited.Store(number(msg.Header, positionHeader))
	select {
	case f.hurry <- struct{}{}:
	default:
	}
}

func (f *feed) Awaited() bool { return f.awaited.Load() > f.sequence }

func (f *feed) Next(ctx context.Context, wait time.Duration) (records []*record.Record, err error) {
	if len(f.backlog) > 0 {
		records, f.backlog, f.returned = f.backlog, nil, true
		return records, nil
	}
	timeout, size := time.NewTimer(wait), 0
	defer timeout.Stop()
	for len(records) < feedRecords && size < feedBytes && (len(records) == 0 || len(f.commits) > 0) {
		var commit delivery
		select {
		case commit = <-f.commits:
		default:
			if commit, err = f.await(ctx, timeout.C); err != nil || commit.Msg == nil {
				return nil, err
			}
		}
		err := f.eachRecord(ctx, commit, func(r *record.Record) { records, size = append(records, r), size+len(r.JSON) })
		if err != nil {
			return nil, err
		}
		f.readTo = commit.sequence
	}
	f.returned = true
	return records, nil
}

func (f *feed) eachRecord(ctx context.Context, commit delivery, visit func(*record.Record)) error {
	if !pipeline.Selection(number(commit.Headers(), selectionsHeader)).Has(f.Wants) {
		return nil
	}
	return f.eachEntry(ctx, commit, f.Wants, func(stored, _ []byte) error {
		if len(stored) == 0 {
			return nil
		}
		r := &record.Record{JSON: string(stored)}
		var into any = r
		if f.Brief {
			into = &brief{Record: r}
		}
		if err := json.Unmarshal(stored, into, gate.Trusted); err != nil {
			return err
		}
		visit(r)
		return nil
	})
}

// brief hides a record's Evidence from the decoder.
type brief struct {
	*record.Record
	Evidence unread `json:"evidence"`
}

type unread struct{}

func (*unread) UnmarshalJSONFrom(in *jsontext.Decoder) error { return in.SkipValue() }

// await also moves the cursor past commits that held nothing for this follower, so that they can be trimmed.
func (f *feed) await(ctx context.Context, timeout <-chan time.Time) (delivery, error) {
	var skip <-chan time.Time
	if !f.returned && f.readTo > f.sequence {
		every := skipEvery
		if f.Awaited() {
			every = 0
		}
		skip = time.After(every - time.Since(f.saved))
	}
	for {
		select {
		case commit := <-f.commits:
			return commit, nil
		case <-skip:
			if err := f.Commit(ctx, f.state); err != nil {
				return delivery{}, err
			}
		case <-f.hurry:
			return delivery{}, nil
		case <-timeout:
			return delivery{}, nil
		case <-ctx.Done():
			return delivery{}, ctx.Err()
		}
	}
}

func (f *feed) Commit(ctx context.Context, state []byte) error {
	from := f.sequence
	if err := f.write(ctx, cursor{sequence: f.readTo, state: state}); err != nil {
		return err
	}
	blob := f.backlogBlob
	if f.returned, f.backlogBlob = false, 0; blob != 0 {
		return f.dropBacklog(ctx, f.Name, from, blob+1)
	}
	return nil
}

func (f *feed) Save(ctx context.Context, state []byte) error {
	return f.write(ctx, cursor{sequence: f.sequence, state: state})
}

func (f *feed) write(ctx context.Context, next cursor) (err error) {
	next.revision, err = f.cursors.Update(ctx, f.Name, next.encode(), f.revision)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		return errFenced
	}
	if err != nil {
		return fmt.Errorf("saving the position of %s: %w", f.Name, err)
	}
	f.cursor, f.saved = next, time.Now()
	return nil
}
