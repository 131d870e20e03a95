package detectors_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestAnomaliesFollowALearningPeriodAndSurviveASnapshot(t *testing.T) {
	e, history, now := engine(t, "anomalies: {learning_period: 1h, learning_calls: 4}"), &detectors.History{}, time.Unix(1e9, 0)
	call := func(session, tool, to string, ruling schema.Ruling) *record.Record {
		r := &record.Record{Event: schema.Event{Type: schema.Action, Agent: "bot", Session: session, Tool: tool}, Received: now, Verdict: &schema.Verdict{Verdict: ruling}}
		if to != "" {
			r.Targets, r.Verdict.Effects = []record.Target{{Kind: "email", Value: to}}, []schema.Effect{schema.EffectSend}
		}
		return r
	}
	expect := func(r *record.Record, want ...string) {
		t.Helper()
		var got []string
		for _, finding := range e.Observe(history, r) {
			if got = append(got, finding.Rule); finding.Severity.Pages() {
				t.Errorf("%s pages", finding.Rule)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s in %s: got %v, want %v", r.Tool, r.Session, got, want)
		}
		snapshot, err := history.MarshalJSON()
		must(t, err)
		history = &detectors.History{}
		must(t, history.UnmarshalJSON(snapshot))
	}
	for _, session := range []string{"s1", "s2"} {
		expect(call(session, "read", "", schema.Allow))
		expect(call(session, "send", "kim@example.com", schema.Allow))
	}
	now = now.Add(2 * time.Hour)
	expect(call("s3", "send", "lee@mail.example.com", schema.Allow))
	expect(call("s3", "read", "", schema.Allow), "new-step")
	expect(call("s3", "wipe", "", schema.Allow), "new-tool")
	expect(call("s4", "wipe", "", schema.Allow))
	for _, session := range []string{"s5", "s6"} { // what was stopped stays new
		expect(call(session, "send", "x@evil.example", schema.Hold), "new-destination")
	}
	now = now.Add(time.Hour)
	for i := range 12 {
		var want []string
		if i == 9 {
			want = []string{"sensitive-burst", "denial-burst"}
		}
		expect(call(fmt.Sprint("b", i), "send", "kim@example.com", schema.Deny), want...)
	}
	for i, session := range []string{"c1", "c1", "c2", "c3", "c4"} {
		r := call(session, "read", "", schema.Hold)
		r.Agent, r.Cause = "other-"+session, &record.Cause{Digest: "one source"}
		r.Verdict.AskedBy.Kind, r.Verdict.Findings = schema.BySource, []schema.Finding{{Severity: schema.Medium}}
		expect(r, map[int][]string{3: {"source-steers-sessions"}}[i]...)
	}
}

func TestBulkReadingIsMeasuredAgainstTheAgentsOwnPast(t *testing.T) {
	e, history := engine(t, "anomalies: {learning_period: 24h}"), &detectors.History{}
	read := func(agent string, day, calls int) (noticed int) {
		for i := range calls {
			at := time.Unix(0, 0).AddDate(30, 0, day).Add(time.Duration(i) * time.Hour / time.Duration(calls))
			noticed += len(e.Observe(history, &record.Record{Event: schema.Event{Type: schema.Action, Agent: agent, Session: fmt.Sprint(day, i), Tool: "get_customer"},
				Received: at, Verdict: &schema.Verdict{Verdict: schema.Allow, Effects: []schema.Effect{schema.EffectRead}}}))
		}
		return noticed
	}
	for agent, usual := range map[string]int{"support": 80, "reporting": 900} {
		for day := range 4 {
			if read(agent, day, usual+10*day) != 0 {
				t.Errorf("%s is unusual on day %d", agent, day)
			}
		}
	}
	if support, reporting := read("support", 4, 1200), read("reporting", 4, 1200); support != 1 || reporting != 0 {
		t.Errorf("%d findings for support and %d for reporting", support, reporting)
	}
}
