package store

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func stored(t *testing.T, records []record.Record) *Store {
	s, feed := open(t, newOptions()), &testFeed{records: records}
	follow(t, s, feed)
	eventually(t, "the records are stored", feed.done)
	return s
}

func TestCountsAgreeWithCountingByHand(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	agents, rules := []string{"a", "b", "c"}, []string{"one", "two", `'}) OR 1 -- \`}
	severities := []schema.Severity{schema.Info, schema.Low, schema.Medium, schema.High, schema.Critical}
	records := make([]record.Record, 500)
	for i := range records {
		records[i] = record.Record{Event: schema.Event{Type: schema.Source, Agent: agents[random.IntN(3)]}, Received: epoch.Add(time.Duration(i) * 7 * time.Second)}
		for range random.IntN(3) {
			records[i].Noticed = append(records[i].Noticed, schema.Finding{Rule: rules[random.IntN(3)], Severity: severities[random.IntN(5)]})
		}
	}
	s := stored(t, records)

	for range 25 {
		step := time.Duration(1+random.IntN(600)) * time.Second
		f := Filter{Since: records[random.IntN(200)].Received, Until: records[300+random.IntN(200)].Received, MinSeverity: severities[random.IntN(5)]}
		if random.IntN(2) == 0 {
			f.Rule, f.Agents = rules[random.IntN(3)], agents[:random.IntN(4)]
		}
		result, err := s.Counts(t.Context(), f, Count{Of: "findings", By: []string{"agent", "rule"}, Step: step})
		must(t, err)
		want, got := map[string]uint64{}, map[string]uint64{}
		for _, r := range records {
			for _, found := range r.Noticed {
				if !r.Received.Before(f.Since) && r.Received.Before(f.Until) && found.Severity.Rank() >= f.MinSeverity.Rank() &&
					(f.Rule == "" || found.Rule == f.Rule && slices.Contains(f.Agents, r.Agent)) {
					want[fmt.Sprint(r.Agent, found.Rule, int(r.Received.Sub(result.Start)/step))]++
					want[r.Agent+found.Rule]++
				}
			}
		}
		for _, group := range result.Groups {
			got[group.Key["agent"]+group.Key["rule"]] = group.Count
			for i, n := range group.Series {
				if n > 0 {
					got[fmt.Sprint(group.Key["agent"], group.Key["rule"], i)] = n
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%+v by %s:\ngot  %v\nwant %v", f, step, got, want)
		}
	}

	for field := range dimensions {
		if _, err := s.Counts(t.Context(), Filter{}, Count{Of: "findings", By: []string{field, field}}); err != nil {
			t.Error(field, err)
		}
	}
	if top, _ := s.Counts(t.Context(), Filter{Limit: 2}, Count{By: []string{"agent"}}); len(top.Groups) != 2 || !top.More || top.Groups[0].Count < top.Groups[1].Count {
		t.Errorf("the two largest of three groups: %+v", top)
	}
	for _, bad := range []Count{{Of: "body"}, {By: []string{"body"}}, {By: []string{"agent", "tool", "type", "user"}}, {Step: time.Millisecond}, {Step: time.Second}} {
		if _, err := s.Counts(t.Context(), Filter{Since: epoch, Until: epoch.AddDate(1, 0, 0)}, bad); !errors.Is(err, ErrBadCount) {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestActivityCountsAllAndReplaysTheNewest(t *testing.T) {
	t.Parallel()
	records := make([]record.Record, recentRecords+10)
	for i := range records {
		records[i] = record.Record{Event: schema.Event{Type: schema.Source, Agent: "a"}, Received: epoch.Add(time.Duration(i) * time.Millisecond), Via: &record.Via{Trusted: i == 0}}
	}
	activity, err := stored(t, records).Activity(t.Context(), Filter{})
	must(t, err)
	if read := activity.Reads[0]; read.Sources != recentRecords+10 || read.Untrusted != read.Sources-1 {
		t.Errorf("%+v", read)
	}
	if len(activity.Recent) != recentRecords+1 || !activity.RecentSince.Equal(records[9].Received) {
		t.Error(len(activity.Recent), "steps since", activity.RecentSince)
	}
}
