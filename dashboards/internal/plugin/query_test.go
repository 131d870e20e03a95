package plugin

import (
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
)

func TestAQueryBecomesTheAPIsParameters(t *testing.T) {
	const inRange = "since=2026-03-01T00%3A00%3A00Z&until=2026-03-02T00%3A00%3A00Z"
	from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for query, want := range map[string]string{
		`{"queryType":"events","agent":"*","rule":"*"}`:   inRange,
		`{"queryType":"events","agent":"bot","limit":5}`:  "agent=bot&limit=5&" + inRange,
		`{"queryType":"events","session":"*","user":"a"}`: "session=%2A&user=a", // a session is shown whole, and may have any name
	} {
		q, err := parse(backend.DataQuery{JSON: []byte(query), TimeRange: backend.TimeRange{From: from, To: from.AddDate(0, 0, 1)}})
		if got := q.history().Encode(); err != nil || got != want {
			t.Errorf("%s: got %s and %v", query, got, err)
		}
	}
	if _, err := parse(backend.DataQuery{JSON: []byte(`{"queryType":"sql"}`)}); err == nil || !strings.Contains(err.Error(), "findings") {
		t.Error("an unknown type should list the known ones:", err)
	}
}

func TestAStepIsRoundedUp(t *testing.T) {
	for least, want := range map[time.Duration]time.Duration{
		0: time.Second, 31 * time.Second: time.Minute, 5 * time.Minute: 5 * time.Minute, 4 * time.Hour: 6 * time.Hour, 25 * time.Hour: 48 * time.Hour,
	} {
		if got := stepFor(least); got != want {
			t.Errorf("%s: got %s, want %s", least, got, want)
		}
	}
}

func TestACellIsNoFormula(t *testing.T) {
	for text, want := range map[string]string{"": "", "a=1": "a=1", "=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", " -1": "'-1"} {
		if got := cell(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
