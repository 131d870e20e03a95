package record

import (
	"context"
	"time"
)

// Feed hands one follower the journal's records, in order and at least once.
// After a crash or a handover, another Feed resumes at the last Commit, with the
// state given to it. The journal is not trimmed past a follower's last Commit.
type Feed interface {
	// State is what the last Commit saved, or nil at first.
	State() []byte
	// Next returns the records that have arrived, or none once wait has passed or the feed is Awaited.
	// A replay may group them differently.
	Next(ctx context.Context, wait time.Duration) ([]*Record, error)
	// Awaited reports whether somebody waits for the next Commit, so that it should not be put off.
	Awaited() bool
	// Commit durably marks all that Next has returned as done, together with
	// state (up to 512 KiB once compressed). It fails if another process has taken over.
	Commit(ctx context.Context, state []byte) error
	// Save is like Commit, but replaces only the state.
	Save(ctx context.Context, state []byte) error
}

// Follower consumes a Feed until ctx ends. When it returns an error it is run
// again a moment later, from the last Commit.
type Follower func(ctx context.Context, feed Feed) error
