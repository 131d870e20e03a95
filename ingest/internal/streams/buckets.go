package streams

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ReportingBucket reports each write that matters. Put is for notes whose loss harms nothing.
type ReportingBucket struct {
	jetstream.KeyValue
	Wrote func(ctx context.Context, key string, m Mark) error
}

// Create also reports the write.
func (b ReportingBucket) Create(ctx context.Context, key string, value []byte, options ...jetstream.KVCreateOpt) (uint64, error) {
	revision, err := b.KeyValue.Create(ctx, key, value, options...)
	return revision, b.stored(ctx, key, revision, err)
}

// Update also reports the write.
func (b ReportingBucket) Update(ctx context.Context, key string, value []byte, expected uint64) (uint64, error) {
	revision, err := b.KeyValue.Update(ctx, key, value, expected)
	return revision, b.stored(ctx, key, revision, err)
}

// stored makes a lost race look the same on one server and on a cluster.
func (b ReportingBucket) stored(ctx context.Context, key string, revision uint64, err error) error {
	if WrongLastSequence(err) {
		return fmt.Errorf("%w: %w", jetstream.ErrKeyExists, jetstream.ErrKeyRevisionMismatch)
	}
	if err != nil {
		return err
	}
	return b.Wrote(ctx, key, Mark{Floor: revision})
}

// Entry is a key's last message.
type Entry struct {
	Revision uint64
	Value    []byte
	Deleted  bool
	Stored   time.Time
}

// StreamOf names the stream that holds a bucket.
func StreamOf(bucket string) string { return "KV_" + bucket }

// ReadBucket has the server read each message whose key begins with the prefix. A watcher
// would wait for ever for one that is damaged. A bucket that does not exist is empty.
func (s *Set) ReadBucket(ctx context.Context, name, prefix string) (map[string]Entry, error) {
	entries, subjects := map[string]Entry{}, "$KV."+name+"."+prefix
	stream, err := s.JS.Stream(ctx, StreamOf(name))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return entries, nil
	}
	for next := uint64(1); err == nil; {
		var message *jetstream.RawStreamMsg
		if message, err = stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subjects+">")); err == nil {
			deleted := message.Header.Get("KV-Operation") != ""
			entries[strings.TrimPrefix(message.Subject, subjects)] = Entry{message.Sequence, message.Data, deleted, message.Time}
			next = message.Sequence + 1
		}
	}
	// No sum covers the length of a message's headers, and the library has no value for this error.
	if strings.HasSuffix(err.Error(), "header") {
		return entries, Damaged(StreamOf(name), "a message's headers cannot be read")
	}
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return entries, err
	}
	before := stream.CachedInfo().State
	after, err := s.StateOf(ctx, StreamOf(name))
	if err == nil && prefix == "" && after.LastSeq == before.LastSeq && uint64(len(entries)) < min(before.Msgs, after.Msgs) {
		err = Damaged(StreamOf(name), "%d of its %d keys can be read", len(entries), before.Msgs)
	}
	return entries, err
}

// Mark says how far a key has come. Its JSON is a stored format.
type Mark struct {
	// Floor is the lowest revision that it can have.
	Floor uint64 `json:"floor"`
	// Deleted says that it may also have none.
	Deleted bool `json:"deleted,omitzero"`
}
