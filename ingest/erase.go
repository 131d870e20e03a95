package ingest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/retry"
)

// A message of the journal cannot be edited. So erasing moves everything that is still
// needed past the messages that may hold the value, and then has those trimmed.
const (
	// These requests go straight to a worker, so that no stream gets the value.
	sweepToken      = "sweep"
	checkpointToken = "checkpoint"

	// sweepTimeout ends the wait for a worker that has died in the middle.
	sweepTimeout = 10 * time.Minute
	// deliveryWait is what a follower gets to deal with the records itself.
	deliveryWait = 7 * time.Second
)

type sweepRequest struct {
	Subject erase.Subject `json:"subject"`
	Change  bool          `json:"change"`
}

// sweeping is a sweep whose steps take turns with the partition's events.
type sweeping struct {
	*gate.Sweep
	request *nats.Msg
	change  bool
}

var always = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (w *worker) beginSweep(request *nats.Msg) {
	var asked sweepRequest
	if json.Unmarshal(request.Data, &asked) != nil {
		return
	}
	if eraser, err := erase.New(asked.Subject); err == nil {
		w.sweeps = append(w.sweeps, sweeping{w.gate.Sweep(eraser, asked.Change), request, asked.Change})
	}
}

// sweepDue is ready while there is a step to take.
func (w *worker) sweepDue() <-chan struct{} {
	if len(w.sweeps) == 0 || w.aside != nil {
		return nil
	}
	return always
}

func (w *worker) stepSweep(ctx context.Context) error {
	sweep := w.sweeps[0]
	done, err := sweep.Step()
	if err = errors.Join(err, w.collect()); err == nil && sweep.change {
		w.sinceCheckpoint++
		err = w.checkpoint(ctx)
	}
	if err == nil && done {
		w.sweeps = w.sweeps[1:]
		w.reply(answer{to: sweep.request.Reply, value: sweep.Swept})
	}
	return err
}

func (w *worker) serveCheckpoint(ctx context.Context, request *nats.Msg) error {
	err := w.checkpoint(ctx)
	if err == nil {
		w.reply(answer{to: request.Reply, value: struct{}{}})
	}
	return err
}

// askWorkers returns each partition's answer.
func askWorkers[T any](ctx context.Context, n *Node, token string, request any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return everyPartition(ctx, func(ctx context.Context, partition int) (answer T, err error) {
		if retry.Do(ctx, 100*time.Millisecond, time.Second, func() error {
			reply, err := n.Conn.RequestWithContext(ctx, workerSubject(partition, token), data)
			if err != nil {
				return err
			}
			return json.Unmarshal(reply.Data, &answer)
		}) != nil {
			return answer, errNoAnswer
		}
		return answer, nil
	})
}

func (n *Node) Erase(ctx context.Context, eraser *erase.Eraser, change bool) (total gate.Swept, err error) {
	if err := n.awaitJournaled(ctx); err != nil {
		return total, err
	}
	snapshots, err := n.StateOf(ctx, streams.Snapshots)
	if err != nil {
		return total, err
	}
	swept, err := askWorkers[gate.Swept](ctx, n, sweepToken, sweepRequest{eraser.Subject, change})
	for _, one := range swept {
		total.Sessions, total.Revocations = total.Sessions+one.Sessions, append(total.Revocations, one.Revocations...)
	}
	if err != nil || !change {
		return total, err
	}
	if err := n.dropJournal(ctx, eraser); err != nil {
		return total, fmt.Errorf("erasing from the journal: %w", err)
	}
	return total, n.Snapshots.Purge(ctx, jetstream.WithPurgeSubject(streams.OverflowSubject), jetstream.WithPurgeSequence(snapshots.LastSeq+1))
}

// dropJournal returns once the streams have nothing left that was written before the call.
func (n *Node) dropJournal(ctx context.Context, eraser *erase.Eraser) error {
	patience, cancel := context.WithTimeout(ctx, deliveryWait)
	defer cancel()
	var followers sync.WaitGroup
	for _, follower := range n.followers.All {
		followers.Go(func() { _ = n.Sync(patience, follower.Name) }) // one that stays behind is moved below
	}
	followers.Wait()
	before, err := n.StateOf(ctx, streams.Journal)
	if err != nil {
		return err
	}
	if _, err := askWorkers[struct{}](ctx, n, checkpointToken, nil); err != nil {
		return err
	}
	for _, follower := range n.followers.All {
		if follower.Wants == pipeline.All {
			err = n.Sync(ctx, follower.Name)
		} else {
			err = n.followers.Move(ctx, follower, eraser)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", follower.Name, err)
		}
	}
	if err := errors.Join(n.trimEvents(ctx), n.trimJournal(ctx)); err != nil {
		return err
	}
	after, err := n.StateOf(ctx, streams.Journal)
	if err == nil && after.FirstSeq <= before.LastSeq {
		return errors.New("its old messages are still needed")
	}
	return err
}
