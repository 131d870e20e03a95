// Package follow gives the journal's records to its followers, and keeps their positions.
package follow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// Followers are the readers of the journal.
type Followers struct {
	*streams.Set
	// All are named by the keys of their positions.
	All []pipeline.Follower
	// ShownAs has each follower's own name, by that key.
	ShownAs map[string]string
}

// Open runs before any worker, so that a new follower misses nothing of this run.
func Open(ctx context.Context, set *streams.Set, all []pipeline.Follower) (*Followers, error) {
	fs := &Followers{Set: set, All: slices.Clone(all), ShownAs: map[string]string{}}
	if err := fs.findPlaces(ctx); err != nil {
		return nil, err
	}
	for _, follower := range fs.All {
		var start streams.Cursor
		if follower.Wants != pipeline.All {
			start.Sequence = fs.Journal.CachedInfo().State.LastSeq
		}
		if _, err := fs.Cursors.Create(ctx, follower.Name, start.Encode()); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
			return nil, err
		}
	}
	return fs, nil
}

// Await returns once a follower has dealt with all that the journal has now.
func (fs *Followers) Await(ctx context.Context, follower string) error {
	state, err := fs.StateOf(ctx, streams.Journal)
	if err != nil {
		return err
	}
	awaited := nats.NewMsg(awaitedSubject(follower))
	streams.SetNumber(awaited.Header, streams.PositionHeader, state.LastSeq)
	for {
		if at, err := fs.ReadCursor(ctx, follower); err == nil && at.Sequence >= state.LastSeq {
			return nil
		}
		_ = fs.Conn.PublishMsg(awaited) // each round says it again, since the follower may have moved
		if !streams.Pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}
