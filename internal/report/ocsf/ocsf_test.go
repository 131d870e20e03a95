package ocsf

import (
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestOnlyACallWhoseSenderWaitedIsCalledBlocked(t *testing.T) {
	for _, c := range []struct {
		verdict             schema.Verdict
		action, disposition int
	}{
		{schema.Verdict{Verdict: schema.Allow, Mode: schema.Gated}, ActionAllowed, DispositionAllowed},
		{schema.Verdict{Verdict: schema.Hold, Mode: schema.Gated}, ActionUnknown, DispositionDelayed},
		{schema.Verdict{Verdict: schema.Deny, Mode: schema.Gated}, ActionDenied, DispositionBlocked},
		{schema.Verdict{Verdict: schema.Deny, Mode: schema.Reported}, ActionObserved, DispositionDetected},
		{schema.Verdict{Verdict: schema.Allow, WouldBe: schema.Deny, Mode: schema.Observed}, ActionObserved, DispositionDetected},
	} {
		event := Activity(&record.Record{Event: schema.Event{Type: schema.Action}, Verdict: &c.verdict}, "1")
		if *event.Action != c.action || *event.Disposition != c.disposition {
			t.Errorf("%+v: got the action %v and the disposition %v", c.verdict, *event.Action, *event.Disposition)
		}
	}
}
