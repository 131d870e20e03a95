package intact

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// A bucket that loses a message goes back to the value before it, or has none, and so a removed token would work again.
// Each key of the service's buckets therefore has a mark in the followers' bucket, which the journal vouches for in turn.
const (
	markPrefix = "mark."
	// markDeletedFor is how long a key that is purged for good keeps its mark. Only sign-ins are, and they expire.
	markDeletedFor = 7 * 24 * time.Hour
)

// markedBucket answers a change only once its mark is durable too.
type markedBucket struct {
	streams.ReportingBucket
	guard *Guard
}

// OpenBucket is a provision.Opener. It refuses a bucket that has lost something, unless the operator has given it up.
func (g *Guard) OpenBucket(ctx context.Context, name string, bound int64) (_ jetstream.KeyValue, err error) {
	b := markedBucket{guard: g}
	b.Wrote = func(ctx context.Context, key string, m streams.Mark) error { return g.putMark(ctx, name, key, m) }
	open := func() (err error) {
		b.KeyValue, err = provision.Bucket(ctx, g.JS, name, g.Policy().Config.NATS.Replicas, bound)
		return err
	}
	giveUp := func(ctx context.Context, stream string) error {
		if err := g.Recreate(ctx, open, stream); err != nil {
			return err
		}
		return g.dropMarks(ctx, name, ">")
	}
	if err := g.untilIntact(ctx, func(ctx context.Context) error { return g.checkBucket(ctx, name) }, giveUp); err != nil {
		return nil, err
	}
	if err := open(); err != nil {
		return nil, err
	}
	return b, b.renewMarks(ctx)
}

func (g *Guard) putMark(ctx context.Context, bucket, key string, m streams.Mark) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), streams.StoreTimeout)
	defer cancel()
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	revision, err := g.Cursors.Put(ctx, markPrefix+bucket+"."+key, value)
	if err != nil {
		return fmt.Errorf("noting a change of %s: %w", bucket, err)
	}
	g.FollowersReached.Raise(revision)
	return nil
}

func (g *Guard) dropMarks(ctx context.Context, bucket, key string) error {
	stream, err := g.JS.Stream(ctx, streams.CursorsStream)
	if err == nil {
		// The bucket's last message must stay, since it shows how far the bucket has come.
		_, err = g.Cursors.Put(ctx, markPrefix+"dropped", nil)
	}
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject("$KV."+streams.CursorsBucket+"."+markPrefix+bucket+"."+key))
}

func markOf(e streams.Entry) (m streams.Mark) {
	_ = json.Unmarshal(e.Value, &m) // NATS has checked its sum
	return m
}

// readMarked reads the marks first, so that what is written meanwhile can only be ahead of them.
func (g *Guard) readMarked(ctx context.Context, name string) (marks, entries map[string]streams.Entry, err error) {
	if marks, err = g.ReadBucket(ctx, streams.CursorsBucket, markPrefix+name+"."); err == nil {
		entries, err = g.ReadBucket(ctx, name, "")
	}
	return marks, entries, err
}

func (g *Guard) checkBucket(ctx context.Context, name string) error {
	marks, entries, err := g.readMarked(ctx, name)
	behind := 0
	for key, marked := range marks {
		m := markOf(marked)
		if now, found := entries[key]; now.Revision < m.Floor && (found || !m.Deleted) {
			behind++
		}
	}
	if err == nil && behind > 0 {
		return streams.Damaged(streams.StreamOf(name), "the last change to %d of its keys is gone", behind)
	}
	return err
}

// renewMarks adds those that an earlier version or a crash has left out, and drops those that are no longer needed.
func (b markedBucket) renewMarks(ctx context.Context) error {
	marks, entries, err := b.guard.readMarked(ctx, b.Bucket())
	for key, now := range entries {
		if marked, found := marks[key]; err == nil && (!found || now.Deleted != markOf(marked).Deleted) {
			err = b.Wrote(ctx, key, streams.Mark{Floor: now.Revision, Deleted: now.Deleted})
		}
	}
	for key, marked := range marks {
		if _, found := entries[key]; err == nil && !found && markOf(marked).Deleted && time.Since(marked.Stored) > markDeletedFor {
			err = b.guard.dropMarks(ctx, b.Bucket(), key)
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
	gone := streams.Mark{Deleted: true}
	if before, err := b.Get(ctx, key); err == nil {
		gone.Floor = before.Revision() + 1
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	if err := remove(); err != nil {
		return err
	}
	return b.Wrote(ctx, key, gone)
}

// PurgeDeletes makes sure that no mark still expects a key whose last trace it takes.
func (b markedBucket) PurgeDeletes(ctx context.Context, options ...jetstream.KVPurgeOpt) error {
	if err := b.renewMarks(ctx); err != nil {
		return err
	}
	return b.KeyValue.PurgeDeletes(ctx, options...)
}
