package emit

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cenkalti/backoff/v7"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/retry"
)

// maxQueued bounds the memory that an outage can take.
const maxQueued = 64 << 20

// ErrQueueFull means that an event was not taken, because too many wait for the service.
var ErrQueueFull = errors.New("64 MiB of events already wait for the service")

// Queue publishes in the background, in order, and retries until it is closed.
// Its events must have ids.
type Queue struct {
	transport Publisher
	stop      context.CancelFunc
	stopped   chan struct{}

	mu       sync.Mutex
	waiting  []Event
	bytes    int
	added    int
	finished int
	trouble  error // of the last try
	lasting  error // a refusal, after which nothing more is sent
	changed  chan struct{}
}

// NewQueue starts a queue, which must be closed.
func NewQueue(transport Publisher) *Queue {
	ctx, stop := context.WithCancel(context.Background())
	q := &Queue{transport: transport, stop: stop, stopped: make(chan struct{}), changed: make(chan struct{})}
	go q.run(ctx)
	return q
}

func (q *Queue) signal() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// Add never blocks.
func (q *Queue) Add(event Event) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lasting != nil {
		return q.lasting
	}
	if q.bytes+len(event.Data) > maxQueued {
		return ErrQueueFull
	}
	q.waiting, q.bytes, q.added = append(q.waiting, event), q.bytes+len(event.Data), q.added+1
	if len(q.waiting) == 1 {
		q.signal()
	}
	return nil
}

// Flush waits until all that was added before the call is durable.
func (q *Queue) Flush(ctx context.Context) error {
	q.mu.Lock()
	goal := q.added
	q.mu.Unlock()
	return q.await(ctx, func() bool { return q.finished >= goal })
}

// AwaitRoom waits until little is queued, for a caller that would rather wait than be refused.
func (q *Queue) AwaitRoom(ctx context.Context) error {
	return q.await(ctx, func() bool { return q.bytes < 2*BatchBytes })
}

func (q *Queue) await(ctx context.Context, done func() bool) error {
	for {
		q.mu.Lock()
		finished, changed, trouble, lasting := done(), q.changed, q.trouble, q.lasting
		q.mu.Unlock()
		if finished || lasting != nil {
			return lasting
		}
		select {
		case <-changed:
		case <-ctx.Done():
			if trouble != nil {
				return trouble
			}
			return ctx.Err()
		}
	}
}

func (q *Queue) run(ctx context.Context) {
	defer close(q.stopped)
	for q.await(ctx, func() bool { return len(q.waiting) > 0 }) == nil {
		if retry.Do(ctx, 50*time.Millisecond, 2*time.Second, func() error { return q.sendBatch(ctx) }) != nil {
			return
		}
	}
}

func (q *Queue) sendBatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	batch, size := q.nextBatch()
	err := q.transport.Publish(ctx, batch)

	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.signal()
	if q.trouble = err; err == nil {
		clear(batch)
		q.waiting, q.bytes, q.finished = q.waiting[len(batch):], q.bytes-size, q.finished+len(batch)
	} else if remote.Lasting(err) || errors.Is(err, nats.ErrMaxPayload) {
		q.lasting = err
		return backoff.Permanent(err)
	}
	return err
}

func (q *Queue) nextBatch() (batch []Event, size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return firstBatch(q.waiting)
}

// Unsent returns what a closed queue did not send.
func (q *Queue) Unsent() []Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting
}

// Close stops sending, whatever still waits, and closes the transport.
func (q *Queue) Close() {
	q.stop()
	<-q.stopped
	q.mu.Lock()
	q.lasting = errors.New("the client is closed")
	q.signal()
	q.mu.Unlock()
	q.transport.Close()
}
