// Package retry is the one way in which whoasked tries something again.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Do calls attempt until it succeeds, returns a backoff.Permanent error, or ctx ends. The pauses double
// from about first to about longest. It returns the last attempt's own error, which says more than that of ctx.
func Do(ctx context.Context, first, longest time.Duration, attempt func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.25}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() }, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if gaveUp := backoff.AsRetryError(err); gaveUp != nil {
		return gaveUp.LastErr
	}
	return err
}

// Next waits for the clock's next multiple of every, and reports whether ctx is still live. Loops that
// look for work this way wake an idle process together, and not each by itself.
func Next(ctx context.Context, every time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(every - time.Duration(time.Now().UnixNano())%every):
	}
	return ctx.Err() == nil
}
