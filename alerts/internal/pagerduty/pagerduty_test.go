package pagerduty

import (
	"slices"
	"testing"
	"time"

	"github.com/whoasked/whoasked/alerts/internal/post"
)

func TestThePausesAfterA429AreThoseThatPagerDutyAsksFor(t *testing.T) {
	pauses := New(post.Endpoint{}, "routing-key").endpoint.Throttled
	if len(pauses) == 0 || slices.Min(pauses) < 30*time.Second || pauses[len(pauses)-1] < 2*time.Minute {
		t.Error("got", pauses)
	}
}
