package store

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

const (
	// idleCheckpointEvery shows a witness that the writer is alive, and replaces checkpoints that were deleted.
	idleCheckpointEvery = time.Hour
	choreTimeout        = 30 * time.Second
)

func (w *writer) checkpointDue() bool {
	since := w.now().Sub(w.checkpointed).Abs()
	return len(w.state.Heads) > 0 && (w.unsigned && since >= w.checkpointEvery || since >= idleCheckpointEvery)
}

// checkpoint signs the committed state, and reports whether ClickHouse has it.
// If not, it is tried again when the next is due.
func (w *writer) checkpoint(ctx context.Context) bool {
	bounded, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	w.checkpointed = w.now()
	at := w.checkpointed.UTC().Truncate(time.Microsecond)
	signed, err := evidence.Checkpoint{Time: at, Heads: w.state.Heads, Expiry: w.state.Expiry}.Sign(w.options.Signer)
	if err == nil {
		w.witness.offer(signed)
		err = w.insertCheckpoint(bounded, at, signed)
	}
	if err != nil && ctx.Err() == nil {
		w.log.Warn("a checkpoint was not stored; trying again", "error", err)
	}
	w.unsigned = err != nil
	return err == nil
}

func (s *Store) insertCheckpoint(ctx context.Context, at time.Time, signed []byte) error {
	batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO checkpoints (time, body)")
	if err != nil {
		return err
	}
	defer batch.Close()
	if err := batch.Append(at, string(signed)); err != nil {
		return err
	}
	return batch.Send()
}

// latestCheckpoint returns the newest stored checkpoint that one of keys has signed, if any.
func (s *Store) latestCheckpoint(ctx context.Context, keys []ed25519.PublicKey) (latest evidence.Checkpoint, signed []byte, err error) {
	var body string
	// Those from a clock that was ahead must not hide the ones since.
	var q query
	q.where("time <= %s", q.time(evidence.Micros(s.now().Add(time.Minute).UnixMicro())))
	const newest = " ORDER BY time DESC LIMIT 10)"
	err = s.each(ctx, "(SELECT body FROM checkpoints"+newest+" UNION ALL (SELECT body FROM checkpoints"+q.conditions()+newest, q.args, []any{&body}, func() {
		if checkpoint, err := evidence.OpenCheckpoint([]byte(body), keys); err == nil && checkpoint.After(latest) {
			latest, signed = checkpoint, []byte(body)
		}
	})
	return latest, signed, err
}

// witness hands checkpoints to Options.OnCheckpoint without making the writer wait.
// A checkpoint covers all before it, so only the newest is kept.
type witness struct {
	newest chan []byte
	cancel context.CancelFunc
	done   chan struct{}
}

func (s *Store) startWitness(ctx context.Context) *witness {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w := &witness{newest: make(chan []byte, 1), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var signed []byte
		var again <-chan time.Time
		for open := true; s.options.OnCheckpoint != nil; {
			select {
			case signed, open = <-w.newest:
			case <-again:
			}
			if !open {
				return
			}
			bounded, cancel := context.WithTimeout(ctx, choreTimeout)
			err := s.options.OnCheckpoint(bounded, signed)
			cancel()
			if err != nil && again == nil {
				s.log.Warn("a checkpoint did not reach its receiver; trying again", "error", err)
			}
			if again = nil; err != nil {
				again = time.After(s.checkpointEvery)
			}
		}
	}()
	return w
}

func (w *witness) offer(signed []byte) {
	select {
	case <-w.newest:
	default:
	}
	w.newest <- signed
}

// stop gives the last checkpoint a moment to be delivered.
func (w *witness) stop() {
	defer w.cancel()
	close(w.newest)
	select {
	case <-w.done:
	case <-time.After(stopTimeout / 2):
	}
}
