package follow

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/record/frames"
)

// A follower that an erasure moves to the journal's end gets the records that it has skipped as a
// backlog, without the value. A key names that blob for as long as the follower's cursor stays there.
const (
	maxBacklogBytes = 256 << 20
	movedHeader     = "Whoasked-Moved"
)

func backlogSubject(follower string) string { return "whoasked.snapshots.backlog." + follower }

func backlogKey(follower string, sequence uint64) string {
	return "backlog." + follower + "." + strconv.FormatUint(sequence, 10)
}

// readBacklog returns the records that come before the cursor's place, if any, and their blob.
func (fs *Followers) readBacklog(ctx context.Context, follower string, at streams.Cursor) (records []*record.Record, blob uint64, err error) {
	entry, err := fs.Cursors.Get(ctx, backlogKey(follower, at.Sequence))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	blob, _ = strconv.ParseUint(string(entry.Value()), 10, 64)
	data, _, err := fs.GetBlob(ctx, blob)
	if err != nil {
		return nil, 0, err
	}
	err = frames.Each(data, 1, func(fields [][]byte) error {
		records = append(records, &record.Record{})
		return json.Unmarshal(fields[0], records[len(records)-1], gate.Trusted)
	})
	return records, blob, err
}

// dropBacklog removes the key of a place, and the follower's blobs below a sequence.
func (fs *Followers) dropBacklog(ctx context.Context, follower string, sequence, below uint64) error {
	if err := fs.Cursors.Purge(ctx, backlogKey(follower, sequence)); err != nil {
		return err
	}
	return fs.Snapshots.Purge(ctx, jetstream.WithPurgeSubject(backlogSubject(follower)), jetstream.WithPurgeSequence(below))
}

// Move puts a follower at the journal's end. It also erases from the follower's state, where Alertmanager's alerts wait to be sent again.
func (fs *Followers) Move(ctx context.Context, follower pipeline.Follower, eraser *erase.Eraser) error {
	for {
		err := fs.tryMove(ctx, follower, eraser)
		if !errors.Is(err, streams.ErrFenced) { // the follower has got on meanwhile
			return err
		}
	}
}

func (fs *Followers) tryMove(ctx context.Context, follower pipeline.Follower, eraser *erase.Eraser) (err error) {
	f := &feed{Followers: fs, Follower: follower}
	if f.at, err = fs.ReadCursor(ctx, follower.Name); err != nil {
		return err
	}
	from := f.at.Sequence
	backlog, end, err := f.erasedBacklog(ctx, eraser)
	if err != nil {
		return err
	}
	blob, lowest, err := fs.PutBlob(ctx, backlogSubject(follower.Name), backlog)
	if err == nil {
		_, err = fs.Cursors.PutString(ctx, backlogKey(follower.Name, end), strconv.FormatUint(blob, 10))
	}
	if err != nil {
		return err
	}
	if err := f.write(ctx, streams.Cursor{Sequence: end, State: eraser.Strings(f.at.State)}); err != nil {
		return err
	}
	// The follower has the old records in memory, and may be trying to deliver one.
	_ = fs.Conn.PublishMsg(&nats.Msg{Subject: awaitedSubject(follower.Name), Header: nats.Header{movedHeader: {"1"}}})
	if from == end {
		from = 0 // its key now names the new blob
	}
	return fs.dropBacklog(ctx, follower.Name, from, lowest)
}

// erasedBacklog returns all that the follower has yet to deal with, and the journal's end.
func (f *feed) erasedBacklog(ctx context.Context, eraser *erase.Eraser) (backlog []byte, end uint64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var encodeErr error
	add := func(r *record.Record) {
		eraser.Record(r)
		data, err := json.Marshal(r, gate.Trusted)
		backlog, encodeErr = frames.Append(backlog, data), errors.Join(encodeErr, err)
	}
	earlier, _, err := f.readBacklog(ctx, f.Name, f.at)
	if err != nil {
		return nil, 0, err
	}
	for _, r := range earlier {
		add(r)
	}
	last, err := f.StateOf(ctx, streams.Journal)
	commits := f.Read(ctx, f.Journal, "whoasked.journal.*", f.at.Sequence)
	for end = f.at.Sequence; err == nil && end < last.LastSeq; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case commit := <-commits:
			if end, err = commit.Sequence, f.eachRecord(ctx, commit, add); len(backlog) > maxBacklogBytes {
				err = fmt.Errorf("over %d MiB of records wait for it; mend or remove that receiver first", maxBacklogBytes>>20)
			}
		}
	}
	if encodeErr != nil {
		err = errors.New("a record could not be encoded") // the encoder's error might quote it
	}
	return backlog, end, err
}
