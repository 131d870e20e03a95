package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// bucket reports each write that matters. Put is for notes whose loss harms nothing.
type bucket struct {
	jetstream.KeyValue
	wrote func(ctx context.Context, key string, m mark) error
}

func (b bucket) Create(ctx context.Context, key string, value []byte, options ...jetstream.KVCreateOpt) (uint64, error) {
	revision, err := b.KeyValue.Create(ctx, key, value, options...)
	return revision, b.stored(ctx, key, revision, err)
}

func (b bucket) Update(ctx context.Context, key string, value []byte, expected uint64) (uint64, error) {
	revision, err := b.KeyValue.Update(ctx, key, value, expected)
	return revision, b.stored(ctx, key, revision, err)
}

// stored makes a lost race look the same on one server and on a cluster.
func (b bucket) stored(ctx context.Context, key string, revision uint64, err error) error {
	if wrongLastSequence(err) {
		return fmt.Errorf("%w: %w", jetstream.ErrKeyExists, jetstream.ErrKeyRevisionMismatch)
	}
	if err != nil {
		return err
	}
	return b.wrote(ctx, key, mark{Floor: revision})
}

// entry is a key's last message.
type entry struct {
	revision uint64
	value    []byte
	deleted  bool
	stored   time.Time
}

func streamOf(bucket string) string { return "KV_" + bucket }

// readBucket has the server read each message whose key begins with the prefix. A watcher
// would wait for ever for one that is damaged. A bucket that does not exist is empty.
func (n *Node) readBucket(ctx context.Context, name, prefix string) (map[string]entry, error) {
	entries, subjects := map[string]entry{}, "$KV."+name+"."+prefix
	stream, err := n.js.Stream(ctx, streamOf(name))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return entries, nil
	}
	for next := uint64(1); err == nil; {
		var message *jetstream.RawStreamMsg
		if message, err = stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subjects+">")); err == nil {
			deleted := message.Header.Get("KV-Operation") != ""
			entries[strings.TrimPrefix(message.Subject, subjects)] = entry{message.Sequence, message.Data, deleted, message.Time}
			next = message.Sequence + 1
		}
	}
	// No sum covers the length of a message's headers, and the library has no value for this error.
	if strings.HasSuffix(err.Error(), "header") {
		return entries, damaged(streamOf(name), "a message's headers cannot be read")
	}
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return entries, err
	}
	before := stream.CachedInfo().State
	after, err := n.stateOf(ctx, streamOf(name))
	if err == nil && prefix == "" && after.LastSeq == before.LastSeq && uint64(len(entries)) < min(before.Msgs, after.Msgs) {
		err = damaged(streamOf(name), "%d of its %d keys can be read", len(entries), before.Msgs)
	}
	return entries, err
}
