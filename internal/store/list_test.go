package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const hostile = "x' OR 1=1 -- \\N {p0:String} ? $1\n\t\x00"

func investigated(t *testing.T) *Store {
	r := numbered(1, 6, 3)
	finding := func(id, rule string, severity schema.Severity) schema.Finding {
		return schema.Finding{ID: id, Rule: rule, Severity: severity}
	}
	r[0].User, r[0].Session = "dana", hostile
	r[1].Type, r[1].Origin, r[1].Digest = schema.Source, "file:q3.pdf", "d1"
	r[1].Noticed = []schema.Finding{finding("f1", "suspicious", schema.Low)}
	r[2].Type, r[2].Incident, r[2].Cause = schema.Action, "i1", &record.Cause{Digest: "d1"}
	r[2].Targets = []record.Target{{Kind: "email", Value: "Audit@Elsewhere.example"}}
	r[2].Verdict = &schema.Verdict{Verdict: schema.Allow, WouldBe: schema.Deny, Mode: schema.Observed,
		AskedBy:  schema.AskedBy{Kind: schema.BySource, Origin: "file:q3.pdf"},
		Findings: []schema.Finding{finding("f2", "directed", schema.High), finding("f3", "suspicious", schema.Info), finding("f4", "secret", schema.Critical)}}
	r[3].Targets = []record.Target{{Kind: "url", Value: "https://me@elsewhere.example:8443/%zz"}}
	r[4].Targets = []record.Target{{Kind: "url", Value: "https://elsewhere.example@other.example/elsewhere.example"}}
	r[5].Type, r[5].Noticed = record.Anomaly, []schema.Finding{finding("f5", "burst", schema.Medium)}
	r[3].Received, r[4].Received = r[2].Received, r[2].Received
	return filled(t, r...)
}

// ids reads every page.
func ids[T any](t *testing.T, f Filter, get func(Filter) (Page[T], error), id func(T) string) (all []string) {
	for {
		page, err := get(f)
		must(t, err)
		if page.Items == nil || f.Limit > 0 && len(page.Items) > f.Limit || len(all) > 100 {
			t.Fatalf("%+v", page)
		}
		for _, item := range page.Items {
			all = append(all, id(item))
		}
		if f.Cursor = page.Next; f.Cursor == "" {
			return all
		}
	}
}

func TestFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := investigated(t)
	for _, c := range []struct {
		filter           Filter
		events, findings string
	}{
		{Filter{}, "e1 e2 e3 e4 e5", "f1 f2 f3 f4 f5"},
		{Filter{NewestFirst: true}, "e5 e4 e3 e2 e1", "f5 f2 f3 f4 f1"},
		{Filter{Session: hostile, User: "dana", Agent: "bot"}, "e1", ""},
		{Filter{Agent: hostile}, "", ""},
		{Filter{Session: "s6"}, "e6", "f5"},
		{Filter{Type: "anomaly"}, "e6", "f5"},
		{Filter{Target: "audit@elsewhere.EXAMPLE"}, "e3", "f2 f3 f4"},
		{Filter{Target: "elsewhere.example"}, "e3 e4", "f2 f3 f4"},
		{Filter{Origin: "file:q3.pdf"}, "e2 e3", "f1 f2 f3 f4"},
		{Filter{Digest: "d1", Rule: "suspicious"}, "e2 e3", "f1 f3"},
		{Filter{Rule: "suspicious", MinSeverity: schema.Low}, "e2", "f1"},
		{Filter{MinSeverity: schema.High, Incident: "i1"}, "e3", "f2 f4"},
		{Filter{ID: "e2"}, "e2", "f1"},
		{Filter{ID: "f3"}, "", "f3"},
		{Filter{Since: epoch.Add(2 * time.Second), Until: epoch.Add(3 * time.Second)}, "e2", "f1"},
		{Filter{Since: epoch.AddDate(-900, 0, 0), Until: epoch.AddDate(7000, 0, 0), User: "dana"}, "e1", ""},
	} {
		for _, c.filter.Limit = range []int{0, 2} {
			events := ids(t, c.filter, func(f Filter) (Page[record.Record], error) { return s.Events(t.Context(), f) }, func(r record.Record) string { return r.ID })
			findings := ids(t, c.filter, func(f Filter) (Page[Finding], error) { return s.Findings(t.Context(), f) }, func(f Finding) string { return f.ID })
			if !slices.Equal(events, strings.Fields(c.events)) || !slices.Equal(findings, strings.Fields(c.findings)) {
				t.Errorf("%+v gave %v and %v", c.filter, events, findings)
			}
		}
	}
	page, err := s.Findings(t.Context(), Filter{ID: "f2"})
	must(t, err)
	if f := page.Items[0]; f.Action != "e3" || f.Verdict != schema.Deny || f.AskedBy.Origin != "file:q3.pdf" || f.Cause.Digest != "d1" {
		t.Errorf("%+v", f)
	}
	if _, err := s.Events(t.Context(), Filter{Cursor: "nonsense"}); !errors.Is(err, ErrBadCursor) {
		t.Error(err)
	}
}

func TestLargeRecordsEndAPageEarly(t *testing.T) {
	t.Parallel()
	records := numbered(1, 6, 1)
	for i := range records {
		records[i].Text = strings.Repeat("x", 8<<20)
	}
	s := filled(t, records...)
	page, err := s.Events(t.Context(), Filter{})
	must(t, err)
	rest, err := s.Events(t.Context(), Filter{Cursor: page.Next})
	if err != nil || len(page.Items) != 4 || len(rest.Items) != 2 || rest.Next != "" {
		t.Errorf("%d and %d items: %v", len(page.Items), len(rest.Items), err)
	}
}

func TestLookupsUseTheirIndexes(t *testing.T) {
	t.Parallel()
	s := investigated(t)
	for index, f := range map[string]Filter{"by_session": {Session: "x"}, "by_target": {Target: "x"}, "by_origin": {Origin: "x"}, "by_digest": {Digest: "x"}} {
		q := f.query()
		var line, plan string
		must(t, s.each(t.Context(), "EXPLAIN indexes = 1 SELECT body FROM records"+q.conditions(), q.args, []any{&line}, func() { plan += fmt.Sprintln(line) }))
		if !strings.Contains(plan, index) {
			t.Errorf("%s is not used:\n%s", index, plan)
		}
	}
}
