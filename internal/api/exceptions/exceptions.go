// Package exceptions keeps those that were saved through the API, in a bucket that all workers read.
package exceptions

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline/provision"
	"github.com/whoasked/whoasked/internal/record"
)

// One key holds the whole list as JSON, so that every worker sees a change whole. That is a stored format.
const (
	bucket = "whoasked_exceptions"
	key    = "saved"
	// mostBytes stays well below what any NATS server takes in one message.
	mostBytes = 256 << 10
)

// ErrFull means that no more can be saved.
var ErrFull = errors.New("256 KiB of exceptions are already saved; remove some, or move them to a rules file")

// Saved is safe for concurrent use.
type Saved struct{ bucket jetstream.KeyValue }

// Open creates the bucket if need be.
func Open(ctx context.Context, open provision.Opener) (*Saved, error) {
	kv, err := open(ctx, bucket, 4*mostBytes)
	if err != nil {
		return nil, fmt.Errorf("opening the saved exceptions: %w", err)
	}
	return &Saved{kv}, nil
}

// List returns them with their revision, which is 0 until the first is saved.
func (s *Saved) List(ctx context.Context) (list []record.Exception, revision uint64, err error) {
	entry, err := s.bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, nil
	}
	if err == nil {
		err = json.Unmarshal(entry.Value(), &list)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("reading the saved exceptions: %w", err)
	}
	return list, entry.Revision(), nil
}

// Change replaces the list, and starts over if another worker changed it meanwhile.
func (s *Saved) Change(ctx context.Context, change func([]record.Exception) []record.Exception) error {
	for {
		list, revision, err := s.List(ctx)
		if err != nil {
			return err
		}
		data, err := json.Marshal(change(list))
		if err != nil {
			return err
		}
		if len(data) > mostBytes {
			return ErrFull
		}
		if _, err = s.bucket.Update(ctx, key, data, revision); !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
	}
}
