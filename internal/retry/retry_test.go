package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v7"
)

func TestItOutlastsAnyOutageAndReturnsTheAttemptsOwnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down, began := errors.New("down"), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		if err := Do(ctx, time.Second, time.Minute, func() error { return down }); err.Error() != "down" || ctx.Err() == nil {
			t.Errorf("gave up after %s with %v", time.Since(began), err)
		}
		attempts := 0
		err := Do(t.Context(), time.Second, time.Minute, func() error {
			attempts++
			return backoff.Permanent(down)
		})
		if err.Error() != "down" || attempts != 1 {
			t.Errorf("%d attempts, %v", attempts, err)
		}
	})
}
