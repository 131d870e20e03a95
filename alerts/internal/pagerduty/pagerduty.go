// Package pagerduty sends alerts to PagerDuty's Events API v2.
package pagerduty

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/post"
	"github.com/whoasked/whoasked/schema"
)

// Batch is how many alerts are sent singly before the rest are summarised.
const Batch = 20

const (
	defaultURL = "https://events.pagerduty.com/v2/enqueue"
	perMinute  = 115 // under the limit of 120, a burst included
	maxSummary = 1024
)

// After a 429, PagerDuty asks for three retries 30 seconds apart, and prefers a backoff of a few minutes.
var throttled = []time.Duration{30 * time.Second, 30 * time.Second, 30 * time.Second, 2 * time.Minute}

var severities = map[schema.Severity]string{schema.Critical: "critical", schema.High: "error", schema.Medium: "warning"}

// Sender uses the incident's id as the dedup key, so a repeat pages nobody again. PagerDuty
// only logs a trigger under a key that is open, so an escalation gets a key of its own.
type Sender struct {
	endpoint   post.Endpoint
	routingKey string
}

// New returns a sender.
func New(endpoint post.Endpoint, routingKey string) *Sender {
	endpoint.URL = cmp.Or(endpoint.URL, defaultURL)
	endpoint.Pace = rate.NewLimiter(rate.Every(time.Minute/(perMinute-Batch)), Batch)
	endpoint.Final = []int{http.StatusBadRequest}
	endpoint.Throttled = throttled
	return &Sender{endpoint, routingKey}
}

// Send triggers or resolves one event for each alert. A test is resolved at once.
func (s *Sender) Send(ctx context.Context, alerts []alert.Alert) error {
	for i := range alerts {
		a := &alerts[i]
		keys := []string{a.Key}
		if a.Escalated {
			keys = append(keys, a.Key+"-escalated")
		}
		if !a.Type.Ends() {
			if err := s.send(ctx, "trigger", keys[len(keys)-1], trigger(a)); err != nil {
				return err
			}
		}
		if !a.Type.Ends() && a.Type != alert.Test {
			continue
		}
		for _, key := range keys {
			if err := s.send(ctx, "resolve", key, map[string]any{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sender) send(ctx context.Context, action, key string, event map[string]any) error {
	event["routing_key"], event["event_action"], event["dedup_key"] = s.routingKey, action, key
	_, err := s.endpoint.Send(ctx, event, nil)
	return err
}

func trigger(a *alert.Alert) map[string]any {
	details := map[string]string{}
	for _, fact := range a.Facts() {
		details[fact.Key] = fact.Text
	}
	var links []map[string]string
	for _, link := range a.Links.List() {
		links = append(links, map[string]string{"href": link.URL, "text": link.Title})
	}
	return map[string]any{
		"client": "whoasked", "client_url": a.Links.Main(), "links": links,
		"payload": map[string]any{
			"summary": alert.Cut(a.Summary, maxSummary), "source": cmp.Or(a.Agent, "whoasked"), "severity": cmp.Or(severities[a.Severity], "info"),
			"timestamp": a.Time.UTC().Format(time.RFC3339), "class": cmp.Or(a.Rule, string(a.Type)), "custom_details": details,
		},
	}
}
