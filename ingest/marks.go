package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// A bucket that loses a message goes back to the value before it, or has none, and so a removed token would work again.
// Each key of the service's buckets therefore has a mark in the followers' bucket, which the journal vouches for in turn.
const (
	markPrefix = "mark."
	// markDeletedFor is how long a key that is purged for good keeps its mark. Only sign-ins are, and they expire.
	markDeletedFor = 7 * 24 * time.Hour
)

// mark says how far a key has come. Its JSON is a stored format.
type mark struct {
	// Floor is the lowest revision that it can have.
	Floor uint64 `json:"floor"`
	// Deleted says that it may also have none.
	Deleted bool `json:"deleted,omitzero"`
}

// markedBucket answers a change only once its mark is durable too.
type markedBucket struct {
	bucket
	node *Node
}

// openBucket is a provision.Opener. It refuses a bucket that has lost something, unless the operator has given it up.
func (n *Node) openBucket(ctx context.Context, name string, bound int64) (_ jetstream.KeyValue, err error) {
	b := markedBucket{node: n}
	b.wrote = func(ctx context.Context, key string, m mark) error { return n.putMark(ctx, name, key, m) }
	open := func() (err error) {
		b.KeyValue, err = provision.Bucket(ctx, n.js, name, n.Policy().Config.NATS.Replicas, bound)
		return err
	}
	giveUp := func(ctx context.Context, stream string) error {
		if err := n.recreate(ctx, open, stream); err != nil {
			return err
		}
		return n.dropMarks(ctx, name, ">")
	}
	if err := n.untilIntact(ctx, func(ctx context.Context) error { return n.checkBucket(ctx, name) }, giveUp); err != nil {
		return nil, err
	}
	if err := open(); err != nil {
		return nil, err
	}
	return b, b.renewMarks(ctx)
}

func (n *Node) putMark(ctx context.Context, bucket, key string, m mark) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	revision, err := n.cursors.Put(ctx, markPrefix+bucket+"."+key, value)
	if err != nil {
		return fmt.Errorf("noting a change of %s: %w", bucket, err)
	}
	n.followersReached.raise(revision)
	return nil
}

func (n *Node) dropMarks(ctx context.Context, bucket, key string) error {
	stream, err := n.js.Stream(ctx, cursorsStream)
	if err == nil {
		// The bucket's last message must stay, since it shows how far the bucket has come.
		_, err = n.cursors.Put(ctx, markPrefix+"dropped", nil)
	}
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject("$KV."+cursorsBucket+"."+markPrefix+bucket+"."+key))
}

func (e entry) mark() (m mark) {
	_ = json.Unmarshal(e.value, &m) // NATS has checked its sum
	return m
}

// readMarked reads the marks first, so that what is written meanwhile can only be ahead of them.
func (n *Node) readMarked(ctx context.Context, name string) (marks, entries map[string]entry, err error) {
	if marks, err = n.readBucket(ctx, cursorsBucket, markPrefix+name+"."); err == nil {
		entries, err = n.readBucket(ctx, name, "")
	}
	return marks, entries, err
}

func (n *Node) checkBucket(ctx context.Context, name string) error {
	marks, entries, err := n.readMarked(ctx, name)
	behind := 0
	for key, marked := range marks {
		m := marked.mark()
		if now, found := entries[key]; now.revision < m.Floor && (found || !m.Deleted) {
			behind++
		}
	}
	if err == nil && behind > 0 {
		return damaged(streamOf(name), "the last change to %d of its keys is gone", behind)
	}
	return err
}

// renewMarks adds those that an earlier version or a crash has left out, and drops those that are no longer needed.
func (b markedBucket) renewMarks(ctx context.Context) error {
	marks, entries, err := b.node.readMarked(ctx, b.Bucket())
	for key, now := range entries {
		if marked, found := marks[key]; err == nil && (!found || now.deleted != marked.mark().Deleted) {
			err = b.wrote(ctx, key, mark{now.revision, now.deleted})
		}
	}
	for key, marked := range marks {
		if _, found := entries[key]; err == nil && !found && marked.mark().Deleted && time.Since(marked.stored) > markDeletedFor {
			err = b.node.dropMarks(ctx, b.Bucket(), key)
		}
	}
	return err
}

func (b markedBucket) Delete(ctx context.Context, key string, options ...jetstream.KVDeleteOpt) error {
	return b.remove(ctx, key, func() error { return b.KeyValue.Delete(ctx, key, options...) })
}

func (b markedBucket) Purge(ctx context.Context, key string, options ...jetstream.KVDeleteOpt) error {
	return b.remove(ctx, key, func() error { return b.KeyValue.Purge(ctx, key, options...) })
}

func (b markedBucket) remove(ctx context.Context, key string, remove func() error) error {
	gone := mark{Deleted: true}
	if before, err := b.Get(ctx, key); err == nil {
		gone.Floor = before.Revision() + 1
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	if err := remove(); err != nil {
		return err
	}
	return b.wrote(ctx, key, gone)
}

// PurgeDeletes makes sure that no mark still expects a key whose last trace it takes.
func (b markedBucket) PurgeDeletes(ctx context.Context, options ...jetstream.KVPurgeOpt) error {
	if err := b.renewMarks(ctx); err != nil {
		return err
	}
	return b.KeyValue.PurgeDeletes(ctx, options...)
}
