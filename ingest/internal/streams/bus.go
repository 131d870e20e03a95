package streams

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

// ErrDisconnected means that nothing was sent.
var ErrDisconnected = errors.New("not connected to NATS")

// ErrFenced means that another worker has written to the partition since this one last did.
var ErrFenced = errors.New("another worker has taken over")

// StoreTimeout bounds one write.
const StoreTimeout = 10 * time.Second

// Store publishes to a stream and waits until the message is durable.
func (s *Set) Store(ctx context.Context, msg *nats.Msg) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	// A cluster that is electing a leader has no responder, and has stored nothing.
	ack, err := s.JS.PublishMsg(ctx, msg, jetstream.WithRetryAttempts(100), jetstream.WithRetryWait(100*time.Millisecond))
	const storeFailed, outOfResources = 10077, 10023
	if problem, ok := errors.AsType[*jetstream.APIError](err); ok && (problem.ErrorCode == storeFailed || problem.ErrorCode == outOfResources) {
		return 0, fmt.Errorf("%w (%s)", pipeline.ErrFull, problem.Description)
	}
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		return 0, ErrDisconnected
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		return 0, pipeline.ErrTooLarge
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// PayloadLimit leaves room for headers in one message.
func (s *Set) PayloadLimit() int { return int(s.Conn.MaxPayload()) - 2048 }

// SetNumber writes a header that number reads.
func SetNumber(header nats.Header, key string, value uint64) {
	header.Set(key, strconv.FormatUint(value, 10))
}

// Number is 0 for a header that is missing.
func Number(header nats.Header, key string) uint64 {
	value, _ := strconv.ParseUint(header.Get(key), 10, 64)
	return value
}

// WrongLastSequence also knows the code with which a cluster refuses a write that races another.
func WrongLastSequence(err error) bool {
	problem, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (problem.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || problem.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// StateOf asks through a handle of its own, since a shared one is not safe to refresh.
func (s *Set) StateOf(ctx context.Context, name string) (jetstream.StreamState, error) {
	stream, err := s.JS.Stream(ctx, name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return stream.CachedInfo().State, nil
}

// PurgeBelow drops the messages before keep.
func PurgeBelow(ctx context.Context, stream jetstream.Stream, state jetstream.StreamState, keep uint64) error {
	if state.Msgs == 0 || keep <= max(state.FirstSeq, 1) {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}

// Recreate takes two rounds, since NATS cannot delete a stream that it could not read, and takes up its files when it is created again.
func (s *Set) Recreate(ctx context.Context, create func() error, names ...string) error {
	for range 2 {
		for _, name := range names {
			if err := s.JS.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
		}
		if err := create(); err != nil {
			return err
		}
	}
	return nil
}

// Pause reports whether ctx is still live after the wait.
func Pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}
