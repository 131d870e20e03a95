package alerts

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/alertmanager"
	"github.com/whoasked/whoasked/alerts/internal/pagerduty"
	"github.com/whoasked/whoasked/alerts/internal/post"
	"github.com/whoasked/whoasked/alerts/internal/slack"
	"github.com/whoasked/whoasked/alerts/internal/track"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
)

// saved is a receiver's state between runs. Its JSON is a stored format.
type saved struct {
	Tracked track.Memory        `json:"tracked"`
	Firing  alertmanager.Memory `json:"firing,omitempty"`
}

// Follow delivers the feed's alerts until ctx ends.
func (r *Receiver) Follow(ctx context.Context, feed record.Feed) error {
	var state saved
	if data := feed.State(); data != nil {
		if err := json.Unmarshal(data, &state); err != nil {
			return fmt.Errorf("reading what receiver %s was told: %w", r.Name, err)
		}
	}
	tracker := track.New(r.settings, r.options.PublicURL, state.Tracked)
	sender := r.newSender(post.Endpoint{Report: r.reporter()})
	resender, resends := sender.(*alertmanager.Sender)
	if resends {
		resender.Memory = state.Firing
	}
	for committed, unsaved := time.Now(), false; ; {
		records, err := feed.Next(ctx, time.Second)
		if err != nil {
			return err
		}
		alerts := r.news(tracker, records)
		if err := sender.Send(ctx, alerts); err != nil {
			return err
		}
		unsaved = unsaved || len(records) > 0
		if len(alerts) == 0 && (!unsaved || time.Since(committed) < time.Second) {
			continue
		}
		if state.Tracked = tracker.Memory; resends {
			state.Firing = resender.Memory
		}
		if err := commit(ctx, feed, state); err != nil {
			return err
		}
		committed, unsaved = time.Now(), false
	}
}

func (r *Receiver) news(tracker *track.Tracker, records []*record.Record) (alerts []alert.Alert) {
	for _, next := range records {
		alerts = append(alerts, tracker.Take(next)...)
	}
	// What piles up while a receiver's rate limit is waited out comes as the next batch.
	switch r.settings.Type {
	case config.Slack:
		return tracker.Fold(alerts, slack.Batch, false)
	case config.PagerDuty:
		return tracker.Fold(alerts, pagerduty.Batch, true)
	}
	return alerts
}

// commit outlasts a shutdown, so that what was just delivered is not delivered again.
func commit(ctx context.Context, feed record.Feed, state saved) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return feed.Commit(ctx, data)
}

// reporter counts every attempt, and logs trouble at most twice a minute.
func (r *Receiver) reporter() func(post.Result, error) {
	failures, drops := rate.Sometimes{Interval: time.Minute}, rate.Sometimes{Interval: time.Minute}
	return func(result post.Result, err error) {
		r.options.Count(r.Name, string(result))
		switch result {
		case post.Failed:
			failures.Do(func() { r.options.Log.Warn("an alert waits for its receiver", "receiver", r.Name, "error", err) })
		case post.Dropped:
			drops.Do(func() { r.options.Log.Error("a receiver refused an alert for good", "receiver", r.Name, "error", err) })
		}
	}
}
