package track

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func denied(session, id string, severity schema.Severity) *record.Record {
	return &record.Record{
		Event:    schema.Event{Type: schema.Action, Agent: "mail-bot", Session: session, ID: id, Tool: "send_email"},
		Incident: "in-" + session,
		Verdict: &schema.Verdict{
			Action: id, Verdict: schema.Deny, Mode: schema.Gated,
			Findings: []schema.Finding{{Rule: "source-directed-action", Severity: severity}},
		},
	}
}

func closed(session string) *record.Record {
	return &record.Record{Event: schema.Event{Type: record.IncidentClosed, Agent: "mail-bot", Session: session}, Incident: "in-" + session, Closure: &record.Closure{}}
}

func expect(t *testing.T, alerts []alert.Alert, want ...alert.Type) {
	t.Helper()
	var got []alert.Type
	for _, a := range alerts {
		got = append(got, a.Type)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestAnIncidentIsToldOnceAndAgainOnlyIfItGetsWorse(t *testing.T) {
	tracker := New(config.Receiver{}, "", Memory{})
	expect(t, tracker.Take(denied("s", "a1", schema.High)), alert.Opened)

	saved, err := json.Marshal(tracker.Memory)
	var memory Memory
	if err != nil || json.Unmarshal(saved, &memory) != nil {
		t.Fatalf("the memory was saved as %s: %v", saved, err)
	}
	tracker = New(config.Receiver{}, "", memory)
	expect(t, tracker.Take(denied("s", "a2", schema.High)))
	expect(t, tracker.Take(denied("s", "a3", schema.Critical)), alert.Updated)
	expect(t, tracker.Take(closed("s")), alert.Closed)
	expect(t, tracker.Take(closed("s")))
}

func TestAnAlertSaysHowTheCallStandsToTheJob(t *testing.T) {
	r := denied("s", "a1", schema.High)
	r.Evidence = &record.Evidence{Job: &record.Standing{Is: record.Unusual, Says: "This one comes only from the invoice."}}
	if text := New(config.Receiver{}, "", Memory{}).Take(r)[0].Description(); !strings.Contains(text, r.Evidence.Job.Says) {
		t.Error(text)
	}
}

func TestAnObservedAgentAlertsNobody(t *testing.T) {
	r := denied("s", "a1", schema.Critical)
	r.Observed = true
	expect(t, New(config.Receiver{}, "", Memory{}).Take(r))
}

func TestAFloodKeepsTheWorstAndEndsWithItsLastIncident(t *testing.T) {
	tracker := New(config.Receiver{}, "", Memory{})
	alerts := tracker.Fold(slices.Concat(
		tracker.Take(denied("first", "a", schema.High)),
		tracker.Take(denied("second", "a", schema.High)),
		tracker.Take(denied("worst", "a", schema.Critical)),
	), 2, true)
	expect(t, alerts, alert.Opened, alert.Flood)
	if alerts[0].Session != "worst" {
		t.Error("the alert that was kept is of", alerts[0].Session)
	}
	expect(t, tracker.Take(closed("first")))
	expect(t, tracker.Take(closed("second")), alert.FloodOver)
	expect(t, tracker.Take(closed("worst")), alert.Closed)
}
