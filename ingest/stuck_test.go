package ingest

import (
	"strings"
	"sync"
	"testing"
)

func TestAStuckPartitionShowsUntilItMovesAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	partition := r.PartitionOf("bot", "s")
	r.judging.Lock()
	release := sync.OnceFunc(r.judging.Unlock)
	defer release()
	r.plant("s")
	eventually(t, "the waiting event to be seen", func() bool { return r.oldest[partition].Load() != nil })
	seen := r.oldest[partition].Load()
	r.oldest[partition].Store(&oldest{seen.sequence, seen.since.Add(-stuckAfter)})
	status, err := r.Status(t.Context())
	must(t, err)
	if err := r.Ready(); err == nil || !strings.Contains(err.Error(), "stuck") || status.Stuck != 1 {
		t.Errorf("%d partitions are stuck, and readiness is %v", status.Stuck, err)
	}
	release()
	r.expectCaught("s")
	eventually(t, "readiness", func() bool { return r.Ready() == nil })
}
