package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record/frames"
)

const (
	// Sessions are saved many to a message, since each message costs an fsync.
	segmentBytes = 256 << 10
	// replayBytes bounds a rebuild, unless the last checkpoint was larger than that.
	replayBytes = 8 << 20
	// Even an idle partition writes this often, or its last commit would keep the journal from being trimmed.
	checkpointEvery = 2 * time.Minute
)

// snapshotter is a worker's account of when to checkpoint.
type snapshotter struct {
	sinceCheckpoint int // bytes journaled
	checkpointBytes int
	checkpointed    time.Time
	residentAfter   int
	trimmedBelow    uint64

	cachedPlace uint64
	cached      []byte
}

// rebuild restores the last checkpoint, replays the commits after it, and fences out the worker before.
func (w *worker) rebuild(ctx context.Context, stop <-chan struct{}) (err error) {
	if w.head, err = journal.ReadHead(ctx, w.Set, w.number); err != nil {
		return err
	}
	if err := w.checkHead(); err != nil {
		return err
	}
	fence, err := journal.Write(ctx, w.Set, w.number, w.head, &journal.Batch{}, w.head.Sequence == w.head.Covered)
	if err != nil {
		return err
	}
	w.setHead(fence)
	w.position, w.checkpointed = w.head.Position, time.Now()
	w.gate = gate.New(w.number, w.Policy(), func(place uint64, key gate.SessionKey) ([]byte, error) { return w.loadSession(ctx, place, key) })
	w.gate.ShareTallies(w.Tallies(ctx))
	if w.head.Checkpoint != 0 {
		data, _, err := w.GetBlob(ctx, w.head.Checkpoint)
		if err != nil {
			return fmt.Errorf("reading the checkpoint: %w", err)
		}
		if err := w.gate.Restore(data); err != nil {
			return err
		}
	}
	if w.head.Covered == w.head.Sequence {
		return nil
	}
	return w.replay(ctx, stop)
}

func (w *worker) replay(ctx context.Context, stop <-chan struct{}) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	commits := w.Read(ctx, w.Journal, journal.Subject(w.number), w.head.Covered)
	for err == nil {
		select {
		case <-stop:
			return context.Canceled
		case commit := <-commits:
			err = journal.EachEntry(ctx, w.Set, commit, pipeline.All, func(stored, private []byte) error {
				w.sinceCheckpoint += len(stored) + len(private)
				return w.gate.Replay(private)
			})
			if commit.Sequence >= w.head.Sequence {
				return err
			}
		}
	}
	return err
}

func (w *worker) loadSession(ctx context.Context, place uint64, key gate.SessionKey) (session []byte, err error) {
	if w.cachedPlace != place {
		segment, _, err := w.GetBlob(ctx, place)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			w.Log.Error("a session's snapshot is gone; its calls will be held", "partition", w.number)
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		w.cachedPlace, w.cached = place, segment
	}
	err = frames.Each(w.cached, 2, func(fields [][]byte) error {
		if bytes.Equal(fields[0], key[:]) {
			session = fields[1]
		}
		return nil
	})
	return session, err
}

func (w *worker) memoryBudget() int {
	return int(w.Policy().Config.Sessions.Memory) / pipeline.Partitions
}

func (w *worker) checkpointDue() bool {
	every := checkpointEvery
	if w.JournalFull.Load() {
		every = time.Second
	}
	return w.sinceCheckpoint > max(replayBytes, w.checkpointBytes) ||
		w.gate.Resident() > max(w.memoryBudget(), w.residentAfter*3/2) ||
		time.Since(w.checkpointed) > every
}

// checkpoint saves the changed sessions and the partition's index. They count
// only once a fenced commit names them, so a worker that has lost the partition
// can leave litter but change nothing.
func (w *worker) checkpoint(ctx context.Context) (err error) {
	if err := w.takeBack(ctx); err != nil {
		return err
	}
	if err := w.commit(ctx); err != nil {
		return err
	}
	expired, err := w.gate.Expire()
	if err != nil {
		return err
	}
	next, changed := w.head, expired || w.sinceCheckpoint > 0
	var lowestSession, lowestIndex uint64
	if changed {
		if w.checkpointBytes, err = w.saveSessions(ctx); err != nil {
			return err
		}
		var index []byte
		if index, lowestSession, err = w.gate.Checkpoint(); err != nil {
			return err
		}
		if next.Checkpoint, lowestIndex, err = w.PutBlob(ctx, indexSubject(w.number), index); err != nil {
			return err
		}
		w.checkpointBytes += len(index)
	}
	if next, err = journal.Write(ctx, w.Set, w.number, next, &journal.Batch{}, true); err != nil {
		return err
	}
	w.setHead(next)
	w.gate.Evict(w.memoryBudget() / 2)
	w.sinceCheckpoint, w.checkpointed, w.residentAfter, w.cachedPlace, w.cached = 0, time.Now(), w.gate.Resident(), 0, nil
	if !changed {
		return nil
	}
	return w.dropOldSnapshots(ctx, lowestSession, lowestIndex)
}

func (w *worker) saveSessions(ctx context.Context) (total int, err error) {
	var segment []byte
	var keys []gate.SessionKey
	flush := func() error {
		if len(keys) == 0 {
			return nil
		}
		place, _, err := w.PutBlob(ctx, sessionsSubject(w.number), segment)
		if err != nil {
			return err
		}
		for _, key := range keys {
			w.gate.Saved(key, place)
		}
		total, segment, keys = total+len(segment), segment[:0], keys[:0]
		return nil
	}
	err = w.gate.Snapshot(func(key gate.SessionKey, data []byte) error {
		if segment, keys = frames.Append(segment, key[:], data), append(keys, key); len(segment) < segmentBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return total, err
}

func (w *worker) dropOldSnapshots(ctx context.Context, lowestSession, lowestIndex uint64) error {
	err := w.Snapshots.Purge(ctx, jetstream.WithPurgeSubject(indexSubject(w.number)), jetstream.WithPurgeSequence(lowestIndex))
	if err != nil || lowestSession != 0 && lowestSession == w.trimmedBelow {
		return err
	}
	below := lowestIndex
	if lowestSession != 0 {
		if _, below, err = w.GetBlob(ctx, lowestSession); errors.Is(err, jetstream.ErrMsgNotFound) {
			below = lowestSession
		} else if err != nil {
			return err
		}
	}
	w.trimmedBelow = lowestSession
	return w.Snapshots.Purge(ctx, jetstream.WithPurgeSubject(sessionsSubject(w.number)), jetstream.WithPurgeSequence(below))
}

func sessionsSubject(number int) string { return "whoasked.snapshots.sessions." + strconv.Itoa(number) }
func indexSubject(number int) string    { return "whoasked.snapshots.index." + strconv.Itoa(number) }
