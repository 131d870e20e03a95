package plugin

import (
	"context"
	"maps"
	"slices"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// measures starts a frame of named numbers, which one stat panel shows side by side.
func measures(name string) *data.Frame {
	return data.NewFrame(name).SetMeta(&data.FrameMeta{Type: data.FrameTypeNumericWide, TypeVersion: contractVersion})
}

func addMeasure(frame *data.Frame, name string, value float64) *data.Field {
	// The label keeps the values apart in an alert rule.
	field := data.NewField(name, data.Labels{"measure": name}, []float64{value}).SetConfig(&data.FieldConfig{DisplayNameFromDS: name})
	frame.Fields = append(frame.Fields, field)
	return field
}

// fates counts the calls of every fate, gravest first. It asks once, since working out fates is costly.
func (s *source) fates(ctx context.Context, q Query) (data.Frames, error) {
	q.Of, q.By, q.Type, q.Limit = "records", []string{"fate"}, string(schema.Action), 0
	result, err := s.count(ctx, q, 0)
	calls := map[string]uint64{}
	for _, group := range result.Groups {
		calls[group.Key["fate"]] = group.Count
	}
	frame := measures("fates")
	for _, fate := range slices.Backward(record.Fates) {
		addMeasure(frame, string(fate), float64(calls[string(fate)]))
	}
	return data.Frames{frame}, err
}

// status is the pipeline now, as the worker that answers sees it.
func (s *source) status(ctx context.Context, _ Query) (data.Frames, error) {
	var now record.Status
	err := s.get(ctx, "/v1/status", nil, &now)
	frame := measures("status")
	add := func(name, unit string, value float64) { addMeasure(frame, name, value).Config.Unit = unit }
	add("workers", "locale", float64(now.Workers))
	add("sessions", "locale", float64(now.Sessions))
	add("session memory", "bytes", float64(now.SessionBytes))
	add("unread events", "locale", float64(now.Lag))
	add("stuck partitions", "locale", float64(now.Stuck))
	add("events stream", "bytes", float64(now.EventsBytes))
	add("journal", "bytes", float64(now.JournalBytes))
	for _, name := range slices.Sorted(maps.Keys(now.Followers)) {
		add(name+" backlog", "s", now.Followers[name].Seconds)
	}
	return data.Frames{frame}, err
}
