package store

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"
)

func TestCancelledQueriesLeaveTheEmbeddedServerRunning(t *testing.T) {
	s, pid := filled(t, numbered(1, 3, 1)...), server.PID()
	var askers sync.WaitGroup
	for seed := range uint64(6) {
		askers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for range 100 {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(time.Duration(random.IntN(30_000))*time.Microsecond, cancel)
				_, _ = s.Events(ctx, Filter{})
			}
		})
	}
	askers.Wait()
	if intact(t, s, 3); server.PID() != pid {
		t.Error("the server was started again")
	}
}
