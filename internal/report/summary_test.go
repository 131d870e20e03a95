package report

import (
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestASummaryCountsRealRulingsAndShowsTheWorstSessions(t *testing.T) {
	summary := NewSummary(1)
	add := func(session string, verdict schema.Verdict) {
		summary.Add(&record.Record{Event: schema.Event{Type: schema.Action, Session: session}, Verdict: &verdict})
	}
	add("quiet", schema.Verdict{Verdict: schema.Allow})
	add("doubtful", schema.Verdict{Verdict: schema.Hold, Findings: []schema.Finding{{Severity: schema.Medium}}})
	add("observed", schema.Verdict{Verdict: schema.Allow, WouldBe: schema.Deny, Findings: []schema.Finding{{Severity: schema.High}}})
	var out strings.Builder
	summary.Write(&out)
	for _, want := range []string{"session observed", "3 sessions, 3 events, 3 calls: 1 allow, 1 hold, 1 deny.", "1 high, 1 medium", "1 more flagged session not shown"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
	if summary.Flagged() != 2 || strings.Contains(out.String(), "doubtful") {
		t.Errorf("%d are flagged in:\n%s", summary.Flagged(), &out)
	}
}
