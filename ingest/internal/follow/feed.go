package follow

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
)

const (
	feedRecords = 5000
	feedBytes   = 16 << 20
	// skipEvery is how often a follower that has nothing to do saves its position, which costs an fsync.
	skipEvery = 5 * time.Second
)

// feed is a record.Feed on the journal.
type feed struct {
	*Followers
	pipeline.Follower
	commits  <-chan streams.Delivery
	at       streams.Cursor
	saved    time.Time
	readTo   uint64
	returned bool // records that are not yet committed

	awaited atomic.Uint64 // the commit that a Sync last waited for
	hurry   chan struct{}
	moved   func()

	backlog     []*record.Record
	backlogBlob uint64 // until the backlog is committed
}

// Run runs a follower until it fails or ctx ends.
func (fs *Followers) Run(ctx context.Context, follower pipeline.Follower) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &feed{Followers: fs, Follower: follower, hurry: make(chan struct{}, 1), moved: cancel}
	listener, err := fs.Conn.Subscribe(awaitedSubject(follower.Name), f.noteAwaited)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Unsubscribe() }()
	if f.at, err = fs.ReadCursor(ctx, follower.Name); err != nil {
		return err
	}
	// Writing the cursor back fences out the follower before, and fails if what was read was stale.
	f.readTo = f.at.Sequence
	if err := f.Commit(ctx, f.at.State); err != nil {
		return err
	}
	if f.backlog, f.backlogBlob, err = fs.readBacklog(ctx, follower.Name, f.at); err != nil {
		return err
	}
	f.commits = fs.Read(ctx, fs.Journal, "whoasked.journal.*", f.readTo)
	if err := follower.Run(ctx, f); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *feed) State() []byte { return f.at.State }

func (f *feed) noteAwaited(msg *nats.Msg) {
	if msg.Header.Get(movedHeader) != "" {
		f.moved()
	}
	f.awaited.Store(streams.Number(msg.Header, streams.PositionHeader))
	select {
	case f.hurry <- struct{}{}:
	default:
	}
}

func (f *feed) Awaited() bool { return f.awaited.Load() > f.at.Sequence }

func (f *feed) Next(ctx context.Context, wait time.Duration) (records []*record.Record, err error) {
	if len(f.backlog) > 0 {
		records, f.backlog, f.returned = f.backlog, nil, true
		return records, nil
	}
	timeout, size := time.NewTimer(wait), 0
	defer timeout.Stop()
	for len(records) < feedRecords && size < feedBytes && (len(records) == 0 || len(f.commits) > 0) {
		var commit streams.Delivery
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
		f.readTo = commit.Sequence
	}
	f.returned = true
	return records, nil
}

func (f *feed) eachRecord(ctx context.Context, commit streams.Delivery, visit func(*record.Record)) error {
	return journal.EachEntry(ctx, f.Set, commit, f.Wants, func(stored, _ []byte) error {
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
func (f *feed) await(ctx context.Context, timeout <-chan time.Time) (streams.Delivery, error) {
	var skip <-chan time.Time
	if !f.returned && f.readTo > f.at.Sequence {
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
			if err := f.Commit(ctx, f.at.State); err != nil {
				return streams.Delivery{}, err
			}
		case <-f.hurry:
			return streams.Delivery{}, nil
		case <-timeout:
			return streams.Delivery{}, nil
		case <-ctx.Done():
			return streams.Delivery{}, ctx.Err()
		}
	}
}

func (f *feed) Commit(ctx context.Context, state []byte) error {
	from := f.at.Sequence
	if err := f.write(ctx, streams.Cursor{Sequence: f.readTo, State: state}); err != nil {
		return err
	}
	blob := f.backlogBlob
	if f.returned, f.backlogBlob = false, 0; blob != 0 {
		return f.dropBacklog(ctx, f.Name, from, blob+1)
	}
	return nil
}

func (f *feed) Save(ctx context.Context, state []byte) error {
	return f.write(ctx, streams.Cursor{Sequence: f.at.Sequence, State: state})
}

func (f *feed) write(ctx context.Context, next streams.Cursor) (err error) {
	next.Revision, err = f.Cursors.Update(ctx, f.Name, next.Encode(), f.at.Revision)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		return streams.ErrFenced
	}
	if err != nil {
		return fmt.Errorf("saving the position of %s: %w", f.Name, err)
	}
	f.at, f.saved = next, time.Now()
	return nil
}

// awaitedSubject tells a follower, in whichever process it runs, up to which commit somebody waits for it.
func awaitedSubject(follower string) string { return "whoasked.awaited." + follower }
