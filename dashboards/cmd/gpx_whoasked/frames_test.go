package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
)

// Ids are random, and the backlog's sessions are judged side by side, in no fixed order.
var varying = regexp.MustCompile(`\b(ticket-)\d+|\b[0-9a-f]{20}\b`)

// summarise writes frames as text: a series as its total, and a table as its rows, without times and links.
// It keeps to the columns, if any are given. A line that repeats is written once, with its count.
func summarise(frames data.Frames, columns ...string) string {
	var lines []string
	for _, frame := range frames {
		if frame.Meta.Type == data.FrameTypeTimeSeriesMulti && len(frame.Fields) == 2 {
			total := 0.0
			for row := range frame.Rows() {
				total += frame.At(1, row).(float64)
			}
			lines = append(lines, fmt.Sprint(frame.Fields[1].Config.DisplayNameFromDS, "=", total))
			continue
		}
		for row := range frame.Rows() {
			var cells []string
			for _, field := range frame.Fields {
				switch {
				case field.Type().Time() || strings.Contains(field.Name, "_link") || columns != nil && !slices.Contains(columns, field.Name):
				case frame.Meta.Type == data.FrameTypeNumericWide:
					cells = append(cells, fmt.Sprint(field.Name, "=", field.At(row)))
				default:
					cells = append(cells, fmt.Sprint(field.At(row)))
				}
			}
			lines = append(lines, varying.ReplaceAllString(strings.Join(cells, "|"), "${1}N"))
		}
	}
	var short []string
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[0] {
			n++
		}
		if n > 1 {
			lines[0] += fmt.Sprint(" ×", n)
		}
		short, lines = append(short, lines[0]), lines[n:]
	}
	return strings.Join(short, "\n")
}

// checkShape holds a frame against what Grafana needs of its declared type.
func checkShape(t *testing.T, frame *data.Frame) {
	t.Helper()
	if _, err := frame.RowLen(); err != nil {
		t.Fatal(err)
	}
	need := func(kind data.FieldType, names ...string) {
		for _, name := range names {
			if field, _ := frame.FieldByName(name); field == nil || field.Type() != kind {
				t.Errorf("the frame %q has no field %q of type %s", frame.Name, name, kind)
			}
		}
	}
	numbers := len(frame.TypeIndices(data.NumericFieldTypes()...))
	switch {
	case frame.Meta.Type == data.FrameTypeTimeSeriesMulti:
		need(data.FieldTypeTime, "time")
		for row := 1; row < frame.Rows(); row++ {
			if step := frame.At(0, row).(time.Time).Sub(frame.At(0, row-1).(time.Time)); float64(step.Milliseconds()) != frame.Fields[0].Config.Interval {
				t.Fatal("the series has a step of", step)
			}
		}
		if frame.TimeSeriesSchema().Type != data.TimeSeriesTypeWide || numbers != 1 || frame.Rows() > 200 {
			t.Error("not one short series")
		}
	case frame.Meta.Type == data.FrameTypeNumericLong:
		if numbers != 1 || len(frame.TypeIndices(data.FieldTypeString)) != len(frame.Fields)-1 {
			t.Error("an alert rule needs one number and only text beside it")
		}
	case frame.Meta.Type == data.FrameTypeLogLines:
		need(data.FieldTypeTime, "timestamp")
		need(data.FieldTypeString, "body", "severity")
		need(data.FieldTypeJSON, "labels")
	case frame.Name == "nodes":
		need(data.FieldTypeString, "id", "title")
	case frame.Name == "edges":
		need(data.FieldTypeString, "id", "source", "target")
	case frame.Name == "annotations":
		need(data.FieldTypeTime, "time")
		need(data.FieldTypeString, "title", "text", "tags")
	}
}

var linkField = regexp.MustCompile(`\$\{__data\.fields\.(\w+):raw\}`)

// links returns where the cells of a row lead, as Grafana would fill them in.
func links(t *testing.T, frame *data.Frame, row int) (all []string) {
	for _, field := range frame.Fields {
		if field.Config == nil {
			continue
		}
		for _, link := range field.Config.Links {
			all = append(all, linkField.ReplaceAllStringFunc(link.URL, func(variable string) string {
				from, _ := frame.FieldByName(linkField.FindStringSubmatch(variable)[1])
				if from == nil {
					t.Fatal("no field for", link.URL)
				}
				return from.At(row).(string)
			}))
		}
	}
	slices.Sort(all)
	return all
}
