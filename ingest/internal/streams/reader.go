package streams

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// placingTimeout is short, because a cluster does not answer for a consumer that it put on a dead server.
	placingTimeout = 2 * time.Second
	// Reading that fails for longer than an election is worth a line in the log.
	quietFailure = 15 * time.Second
)

var errGap = errors.New("a message was lost on its way")

// Delivery is a stream message with its place.
type Delivery struct {
	jetstream.Msg
	Sequence, Pending uint64
	Stored            time.Time
}

// reader takes the place of the library's ordered consumer. That one retries
// under one name, and so waits forever once the name is placed on a dead server.
type reader struct {
	*Set
	stream     jetstream.Stream
	filter     string
	after      atomic.Uint64
	delivering sync.Mutex
	deliveries chan Delivery
}

// Read delivers a stream's messages in order, without acks, until ctx ends.
func (s *Set) Read(ctx context.Context, stream jetstream.Stream, filter string, after uint64) <-chan Delivery {
	r := &reader{Set: s, stream: stream, filter: filter, deliveries: make(chan Delivery, 2)}
	r.after.Store(after)
	go r.run(ctx)
	return r.deliveries
}

func (r *reader) run(ctx context.Context) {
	for wait, worked := time.Duration(0), time.Now(); Pause(ctx, wait); wait = 200 * time.Millisecond {
		consumer, err := r.place(ctx)
		if err == nil {
			cause := r.drain(ctx, consumer)
			r.Log.Debug("a consumer has ended", "filter", r.filter, "cause", cause)
			worked = time.Now()
		} else if time.Since(worked) > quietFailure && ctx.Err() == nil && r.Conn.IsConnected() {
			r.Log.Warn("cannot read from NATS; still trying", "filter", r.filter, "error", err)
			worked = time.Now()
		}
	}
}

func (r *reader) place(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, placingTimeout)
	defer cancel()
	return r.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Name: rand.Text(), FilterSubject: r.filter, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.after.Load() + 1,
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 30 * time.Second,
	})
}

// drain delivers until a message may have been missed. The server then deletes the idle consumer.
func (r *reader) drain(ctx context.Context, consumer jetstream.Consumer) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	disconnects := r.Conn.StatusChanged(nats.RECONNECTING)
	defer r.Conn.RemoveStatusListener(disconnects)
	// Heartbeats find a consumer that was lost with its server.
	// The embedded one is lost only with us, and they would be much of its idle work.
	heartbeat := time.Second
	if !r.Shared {
		heartbeat = 15 * time.Second
	}
	var count uint64
	reading, err := consumer.Consume(func(msg jetstream.Msg) {
		count++
		if meta, err := msg.Metadata(); err != nil || meta.Sequence.Consumer != count {
			fail(errGap)
		} else {
			r.deliver(ctx, Delivery{msg, meta.Sequence.Stream, meta.NumPending, meta.Timestamp})
		}
	}, jetstream.PullMaxBytes(int(r.Conn.MaxPayload())+1<<20), jetstream.PullHeartbeat(heartbeat), jetstream.PullExpiry(10*heartbeat),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { fail(err) }))
	if err != nil {
		return err
	}
	defer reading.Stop()
	select {
	case <-disconnects:
		return ErrDisconnected
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// deliver passes on nothing twice, and nothing from a consumer that has ended.
func (r *reader) deliver(ctx context.Context, message Delivery) {
	r.delivering.Lock()
	defer r.delivering.Unlock()
	if ctx.Err() != nil || message.Sequence <= r.after.Load() {
		return
	}
	select {
	case r.deliveries <- message:
		r.after.Store(message.Sequence)
	case <-ctx.Done():
	}
}
