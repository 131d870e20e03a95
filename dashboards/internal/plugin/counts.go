package plugin

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
)

// maxPoints bounds a series. Alert rules ask for one point a second, whatever their range.
const maxPoints = 200

var contractVersion = data.FrameTypeVersion{0, 1}

// count answers 0 where there is nothing, unless that would add an empty row to a panel. An alert rule would otherwise see no data.
func (s *source) count(ctx context.Context, q Query, step time.Duration) (result record.Counts, err error) {
	values := q.inRange()
	if step > 0 {
		values.Set("step", fmt.Sprintf("%ds", step/time.Second))
	}
	switch {
	case q.Of != "incidents":
		err = s.get(ctx, "/v1/counts", values, &result)
	case step > 0:
		err = badQuery("incidents are counted as they are now, so they have no time series")
	default:
		result, err = s.countIncidents(ctx, q)
	}
	if len(result.Groups) == 0 && (len(q.By) == 0 || q.forAlert) {
		result.Groups = []record.Group{{}}
	}
	return result, err
}

func (s *source) series(ctx context.Context, q Query) (frames data.Frames, err error) {
	q.AllTime = false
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
		key := func(g record.Group) string { return g.Key[name] }
		switch {
		case q.forAlert: // the columns behind links would become labels
		case name == "origin" || name == "target":
			t.linkRelated(field, name, key)
		case name == "agent" || name == "user" || name == "tool" || name == "rule":
			t.linkBoard(field, "Findings", FindingsBoard, func(g record.Group) url.Values { return url.Values{"var-" + name: {key(g)}} })
		case name == "session" && slices.Contains(q.By, "agent"):
			t.linkSession(field, func(g record.Group) place { return place{agent: g.Key["agent"], session: g.Key["session"]} })
		}
	}
	column(t, cmp.Or(q.Of, "records"), func(g record.Group) float64 { return float64(g.Count) })
	return data.Frames{t.frame}, err
}
