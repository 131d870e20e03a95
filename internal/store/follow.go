package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/cenkalti/backoff/v7"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

const (
	// An insert costs ClickHouse some tens of milliseconds however small it is. So records
	// that trickle in are collected for trickleWait, unless a reader waits for them.
	trickleWait = 15 * time.Second
	trickleRows = 1000

	// ClickHouse wants no more than about one insert a second. A few may come sooner, for readers.
	insertEvery = time.Second
	insertBurst = 5
	linger      = 25 * time.Millisecond
	idleWait    = time.Second

	maxBatchRows  = 50_000
	maxBatchBytes = 48 << 20

	attemptTimeout = 2 * time.Minute
	stopTimeout    = 5 * time.Second
)

// writer is one run of Follow.
type writer struct {
	*Store
	feed  record.Feed
	state state // includes the pending rows
	saved state
	pace  *rate.Limiter
	// doubtful says that the pending rows may have been sent before, by an earlier writer or a try that failed.
	doubtful bool

	pending      []evidence.Row
	pendingBytes int

	witness      *witness
	unsigned     bool // the state has changed since the last checkpoint
	checkpointed time.Time
	swept        *time.Duration // at which uptime
}

// Follow is the one writer of the log: it stores the feed's records exactly once,
// signs checkpoints and deletes what has expired. It waits out any outage of
// ClickHouse. It returns nil when ctx ends, after it has tried to store and sign what it holds.
func (s *Store) Follow(ctx context.Context, feed record.Feed) error {
	if s.options.Signer == nil {
		return errors.New("the store needs a signing key to write")
	}
	w := &writer{Store: s, feed: feed, pace: rate.NewLimiter(rate.Every(insertEvery), insertBurst), doubtful: true}
	if err := w.begin(ctx); err != nil {
		return unlessEnded(ctx, err)
	}
	w.witness = s.startWitness(ctx)
	defer w.witness.stop()
	var err error
	for err == nil {
		err = w.step(ctx)
	}
	if ctx.Err() != nil {
		w.end(ctx)
	}
	return unlessEnded(ctx, err)
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (w *writer) begin(ctx context.Context) error {
	if err := w.retry(ctx, w.prepare); err != nil {
		return err
	}
	_, err := w.finishErasures(ctx)
	if err = cmp.Or(err, w.keepOldParts(ctx)); err != nil && ctx.Err() == nil {
		w.log.Warn("what an erasure has left could not be tidied", "error", err)
	}
	if saved := w.feed.State(); len(saved) > 0 {
		if err := json.Unmarshal(saved, &w.state); err != nil || w.state.Heads == nil {
			return errors.New("the store's saved position is damaged")
		}
		w.saved = w.state.clone()
		return w.finishBatches(ctx)
	}
	if err := w.retry(ctx, w.adoptTable); err != nil {
		return err
	}
	// Without this commit, a crash after the first insert would have us adopt those rows and store them again.
	return w.commit(ctx)
}

// finishBatches stores what the writer before had begun to.
func (w *writer) finishBatches(ctx context.Context) error {
	if len(w.saved.Ends) == 0 {
		return nil
	}
	if err := w.readUntil(ctx, attemptTimeout, func() bool { return len(w.pending) >= slices.Max(w.saved.Ends) }); err != nil {
		return err
	}
	return w.flush(ctx)
}

// adoptTable continues the chains that the table has, when the journal is new and the table is not.
func (w *writer) adoptTable(ctx context.Context) error {
	signed, _, err := w.latestCheckpoint(ctx, w.options.PublicKeys)
	if err != nil {
		return err
	}
	w.state = state{Heads: signed.Heads, Expiry: signed.Expiry}
	if w.state.Heads == nil {
		w.state.Heads = evidence.Heads{}
	}
	var partition uint64
	var head evidence.Head
	err = w.each(ctx, "SELECT partition, max(seq), toUnixTimestamp64Micro(argMax(received, seq)), argMax(hash, seq) FROM records GROUP BY partition",
		nil, []any{&partition, &head.Seq, (*int64)(&head.Received), (*[32]byte)(&head.Hash)}, func() {
			if head.Seq > w.state.Heads[partition].Seq {
				w.state.Heads[partition] = head
			}
		})
	if err == nil && len(w.state.Heads) > 0 {
		w.log.Warn("the journal is new and ClickHouse is not: continuing the chains from the table; run `whoasked verify`", "partitions", len(w.state.Heads))
	}
	return err
}

func (w *writer) step(ctx context.Context) error {
	// Nothing is pending here, so the state is what was committed.
	if err := w.expire(ctx); err != nil {
		return err
	}
	if w.checkpointDue() {
		w.checkpoint(ctx)
	}
	if err := w.gather(ctx); err != nil {
		return err
	}
	return w.flush(ctx)
}

func (w *writer) gather(ctx context.Context) error {
	if err := w.read(ctx, idleWait); err != nil || len(w.pending) == 0 {
		return err
	}
	wait := w.trickleWait
	if w.unsigned {
		wait = min(wait, w.checkpointEvery) // no checkpoint can be made while rows are pending
	}
	if err := w.readUntil(ctx, wait, w.worthInserting); err != nil {
		return err
	}
	turn := w.pace.Reserve()
	err := w.readUntil(ctx, max(turn.Delay(), linger), w.full)
	if w.full() {
		turn.Cancel()
	}
	return err
}

func (w *writer) worthInserting() bool {
	return len(w.pending) >= trickleRows || w.full() || w.feed.Awaited()
}

func (w *writer) full() bool {
	return len(w.pending) >= maxBatchRows || w.pendingBytes >= maxBatchBytes
}

func (w *writer) readUntil(ctx context.Context, wait time.Duration, enough func() bool) error {
	for until := time.Now().Add(wait); time.Now().Before(until) && !enough(); {
		if err := w.read(ctx, max(time.Until(until), time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) read(ctx context.Context, wait time.Duration) error {
	records, err := w.feed.Next(ctx, wait)
	for _, r := range records {
		w.pending = append(w.pending, rowOf(r))
		row := &w.pending[len(w.pending)-1]
		w.state.Heads.Append(row)
		w.pendingBytes += len(row.Body)
	}
	return errors.Join(err, ctx.Err())
}

func (w *writer) flush(ctx context.Context) error {
	if len(w.pending) == 0 {
		return nil
	}
	w.saved.Ends = append(slices.DeleteFunc(w.saved.Ends, func(end int) bool { return end >= len(w.pending) }), len(w.pending))
	if err := w.saved.save(ctx, w.feed.Save); err != nil {
		return err
	}
	start := 0
	for _, end := range w.saved.Ends {
		if err := w.store(ctx, w.pending[start:end]); err != nil {
			return err
		}
		start = end
	}
	if err := w.commit(ctx); err != nil {
		return err
	}
	clear(w.pending)
	w.pending, w.pendingBytes, w.doubtful = w.pending[:0], 0, false
	return nil
}

func (w *writer) store(ctx context.Context, batch []evidence.Row) error {
	return w.retry(ctx, func(ctx context.Context) error {
		err := w.insert(ctx, batch, w.doubtful)
		w.doubtful = w.doubtful || err != nil
		if hasCode(err, unknownTable, unknownDatabase) {
			err = errors.Join(err, w.prepare(ctx))
		}
		return err
	})
}

func (w *writer) commit(ctx context.Context) error {
	w.state.Ends = nil
	if err := w.state.save(ctx, w.feed.Commit); err != nil {
		return err
	}
	w.saved, w.unsigned = w.state.clone(), true
	return nil
}

func (w *writer) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := w.flush(ctx); err != nil {
		w.log.Warn("stopping before the last records were stored; the journal keeps them", "records", len(w.pending), "error", err)
	} else if w.unsigned && len(w.state.Heads) > 0 {
		w.checkpoint(ctx)
	}
}

// retry gives up only when ctx ends, or on a schema that we must not write to.
func (w *writer) retry(ctx context.Context, attempt func(context.Context) error) error {
	var complained time.Time
	return retry.Do(ctx, 10*time.Millisecond, 2*time.Second, func() error {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		err := attempt(bounded)
		switch {
		case errors.Is(err, ErrNewerSchema):
			return backoff.Permanent(err)
		case err == nil && !complained.IsZero():
			w.log.Info("ClickHouse takes records again")
		case err != nil && ctx.Err() == nil && time.Since(complained) > time.Minute:
			w.log.Warn("cannot write to ClickHouse; the journal keeps the records meanwhile", "error", err)
			complained = time.Now()
		}
		return err
	})
}
