package plugin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
)

// maxPoints bounds a series. Alert rules ask for one point a second, whatever their range.
const maxPoints = 200

var contractVersion = data.FrameTypeVersion{0, 1}

// count answers an ungrouped question with 0 where there is nothing, so that an alert rule sees data.
func (s *source) count(ctx context.Context, q Query, step time.Duration) (result record.Counts, err error) {
	values := q.inRange()
	if step > 0 {
		values.Set("step", fmt.Sprintf("%ds", step/time.Second))
	}
	if err = s.get(ctx, "/v1/counts", values, &result); err == nil && len(q.By) == 0 && len(result.Groups) == 0 {
		result.Groups = []record.Group{{}}
	}
	return result, err
}

func (s *source) series(ctx context.Context, q Query) (frames data.Frames, err error) {
	step := stepFor(max(q.interval, q.during.Duration()/(maxPoints-2)))
	result, err := s.count(ctx, q, step)
	if err != nil {
		return nil, err
	}
	var times []time.Time
	for at := result.Start; at.Before(q.during.To) && len(times) < maxPoints; at = at.Add(step) {
		times = append(times, at)
	}
	for _, group := range result.Groups {
		values := make([]float64, len(times))
		for i, n := range group.Series[:min(len(group.Series), len(times))] {
			values[i] = float64(n)
		}
		labels, names := data.Labels{}, []string{}
		for _, field := range q.By {
			labels[field] = label(field, group)
			names = append(names, cmp.Or(labels[field], "(none)"))
		}
		name := cmp.Or(q.Of, "records")
		frames = append(frames, data.NewFrame(name,
			data.NewField("time", nil, times).SetConfig(&data.FieldConfig{Interval: float64(step.Milliseconds())}),
			data.NewField(name, labels, values).SetConfig(&data.FieldConfig{DisplayNameFromDS: cmp.Or(strings.Join(names, ", "), name)}),
		).SetMeta(&data.FrameMeta{Type: data.FrameTypeTimeSeriesMulti, TypeVersion: contractVersion}))
	}
	if len(frames) == 0 {
		frames = data.Frames{data.NewFrame("").SetMeta(&data.FrameMeta{Type: data.FrameTypeTimeSeriesMulti, TypeVersion: contractVersion})}
	}
	noteCut(frames[0], result.More)
	return frames, nil
}

// stepFor rounds up to a step that people can read a count by.
func stepFor(least time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 5, 10, 30} {
			if n*unit >= least {
				return n * unit
			}
		}
	}
	for _, n := range []time.Duration{1, 3, 6, 12} {
		if n*time.Hour >= least {
			return n * time.Hour
		}
	}
	return (least + day - 1) / day * day
}

// label leaves an agent's name as it is, since a variable sends it back as a filter.
func label(field string, group record.Group) string {
	if field == "agent" {
		return group.Key[field]
	}
	return cell(group.Key[field])
}

// counts has one row for each group. It serves tables, stats, variables and alert rules.
func (s *source) counts(ctx context.Context, q Query) (data.Frames, error) {
	result, err := s.count(ctx, q, 0)
	t := newTable(s, "counts", result.Groups, result.More)
	t.frame.Meta.Type, t.frame.Meta.TypeVersion = data.FrameTypeNumericLong, contractVersion
	for _, name := range q.By {
		field := t.plain(name, func(g record.Group) string { return label(name, g) })
		switch {
		case name == "origin" || name == "target":
			t.linkRelated(field, name, func(g record.Group) string { return g.Key[name] })
		case name == "session" && slices.Contains(q.By, "agent"):
			t.linkSession(field, func(g record.Group) (string, string) { return g.Key["agent"], g.Key["session"] })
		}
	}
	column(t, cmp.Or(q.Of, "records"), func(g record.Group) float64 { return float64(g.Count) })
	return data.Frames{t.frame}, err
}

// status is the pipeline now, as the worker that answers sees it.
func (s *source) status(ctx context.Context, _ Query) (data.Frames, error) {
	var now record.Status
	err := s.get(ctx, "/v1/status", nil, &now)
	frame := data.NewFrame("status").SetMeta(&data.FrameMeta{Type: data.FrameTypeNumericWide, TypeVersion: contractVersion})
	add := func(name, unit string, value float64) {
		// The label keeps the values apart in an alert rule.
		field := data.NewField(name, data.Labels{"measure": name}, []float64{value})
		frame.Fields = append(frame.Fields, field.SetConfig(&data.FieldConfig{Unit: unit, DisplayNameFromDS: name}))
	}
	add("workers", "short", float64(now.Workers))
	add("sessions", "short", float64(now.Sessions))
	add("session memory", "bytes", float64(now.SessionBytes))
	add("unread events", "short", float64(now.Lag))
	add("events stream", "bytes", float64(now.EventsBytes))
	add("journal", "bytes", float64(now.JournalBytes))
	for _, name := range slices.Sorted(maps.Keys(now.Followers)) {
		add(name+" backlog", "s", now.Followers[name].Seconds)
	}
	return data.Frames{frame}, err
}
