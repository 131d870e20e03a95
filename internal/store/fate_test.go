package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// story is an action and what followed, such as "hold gated approval:approved".
func story(agent, session, words string) (records []record.Record) {
	parts := strings.Fields(words)
	verdict := &schema.Verdict{Verdict: schema.Ruling(parts[0]), Mode: schema.Mode(parts[1]), Findings: []schema.Finding{{Rule: "r", Severity: schema.Low}}}
	if verdict.Mode == schema.Observed {
		verdict.Verdict, verdict.WouldBe = schema.Allow, verdict.Verdict
	}
	records = []record.Record{{Received: epoch, Verdict: verdict, Event: schema.Event{Type: schema.Action, Agent: agent, Session: session, ID: "a"}}}
	for _, sequel := range parts[2:] {
		kind, outcome, _ := strings.Cut(sequel, ":")
		records = append(records, record.Record{Received: epoch.AddDate(0, 0, 1), Result: outcome, Event: schema.Event{Type: schema.Type(kind), Agent: agent, Session: session, Action: "a"}})
	}
	return records
}

func TestListsFiltersAndCountsAgreeOnWhatBecameOfACall(t *testing.T) {
	t.Parallel()
	want := map[string]record.Fate{
		"allow gated": record.Ran, "allow gated confirmation:changed confirmation:confirmed decision:executed": record.Ran,
		"allow gated confirmation:revoked": record.Stopped, "allow gated recheck: decision:executed": record.RanAnyway,
		"deny gated decision:skipped": record.Stopped, "deny gated decision:executed": record.RanAnyway,
		"hold gated": record.Waiting, "hold gated approval:expired": record.Stopped, "hold gated decision:executed": record.RanAnyway,
		"hold gated approval:approved": record.Approved, "hold gated approval:approved confirmation:revoked": record.Stopped,
		"hold gated approval:expired decision:approved decision:executed": record.Approved,
		"hold gated approval:denied decision:approved decision:executed":  record.RanAnyway,
		"deny reported": record.WouldStop, "hold observed confirmation:confirmed": record.WouldStop,
		"deny reported decision:executed": record.RanUnchecked, "deny reported decision:denied": record.Stopped,
		"hold gated confirmation:revoked": record.Waiting, "hold gated confirmation:revoked approval:approved": record.Approved,
		"hold gated confirmation:revoked approval:approved confirmation:revoked":                     record.Stopped,
		"hold gated approval:approved confirmation:revoked confirmation:confirmed decision:executed": record.Approved,
		"hold gated approval:approved approval:unused":                                               record.Stopped,
	}
	random, sequels := rand.New(rand.NewPCG(1, 2)), slices.SortedFunc(maps.Keys(record.Sequels), func(a, b record.Sequel) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	for range 200 {
		words := []string{"allow", "hold", "deny"}[random.IntN(3)] + " " + []string{"gated", "reported", "observed"}[random.IntN(3)]
		var news record.News
		for range random.IntN(4) {
			sequel := sequels[random.IntN(len(sequels))]
			words, news = words+fmt.Sprintf(" %s:%s", sequel.Type, sequel.Outcome), news.Then(record.Sequels[sequel])
		}
		if parts := strings.Fields(words); want[words] == "" {
			want[words] = record.FateOf(schema.Ruling(parts[0]), schema.Mode(parts[1]), news)
		}
	}
	var records []record.Record
	counts := map[record.Fate]int{}
	for words, fate := range want {
		records = slices.Concat(records, story("bot", words, words), story("other", words, "deny gated decision:executed approval:approved"))
		counts[fate]++
	}
	slices.SortStableFunc(records, func(a, b record.Record) int { return a.Received.Compare(b.Received) })
	s := filled(t, records...)
	f := Filter{Agents: []string{"bot"}, Type: "action", Until: epoch.Add(1e9), Limit: maxLimit}
	counted, err := s.Counts(t.Context(), f, Count{By: []string{"fate"}})
	must(t, err)
	for _, group := range counted.Groups {
		f.Fate = record.Fate(group.Key["fate"])
		events, err := s.Events(t.Context(), f)
		must(t, err)
		findings, err := s.Findings(t.Context(), f)
		must(t, err)
		if n := counts[f.Fate]; int(group.Count) != n || len(events.Items) != n || len(findings.Items) != n {
			t.Fatalf("%q: want %d, counted %d, listed %d and %d", f.Fate, n, group.Count, len(events.Items), len(findings.Items))
		}
		for i, r := range events.Items {
			if r.Fate != want[r.Session] || r.Fate != f.Fate || findings.Items[i].Fate != f.Fate {
				t.Errorf("%s: %q, found as %q", r.Session, r.Fate, f.Fate)
			}
		}
	}
	if len(counted.Groups) != len(record.Fates) {
		t.Errorf("%+v", counted)
	}
	if none, err := s.Counts(t.Context(), Filter{Agent: "nobody", Fate: record.Stopped}, Count{Of: "findings", By: []string{"fate", "rule"}}); err != nil || len(none.Groups) != 0 {
		t.Error(none, err)
	}
}

func TestSearchByWordsToolAndDomain(t *testing.T) {
	t.Parallel()
	records := numbered(1, 6, 1)
	for i, target := range []record.Target{
		{Kind: "email", Value: "kim@Mail.Example.com"}, {Kind: "url", Value: "https://example.com/a"}, {Kind: "host", Value: "notexample.com"},
		{Kind: "url", Value: "https://evil.test/x.example.com"}, {Kind: "host", Value: "xn--bcher-kva.example"}, {Kind: "path", Value: "q3.pdf"},
	} {
		records[i].Targets = []record.Target{target}
	}
	records[0].Text, records[0].Tool, records[1].Text = `Überweise 50% an "C:\Kim"`, "pay", "An session, überweise!"
	lastYear := epoch.AddDate(-1, 0, 0)
	records[2].Time = lastYear.In(time.FixedZone("east", 7200))
	s := filled(t, records...)
	for f, want := range map[*Filter]string{
		{Target: "example.com"}: "e1 e2", {Target: "@EXAMPLE.com"}: "e1 e2", {Target: "mail.example.com"}: "e1", {Target: "bücher.example"}: "e5", {Target: "q3.pdf"}: "e6",
		{Text: "AN überweise"}: "e1 e2", {Text: `"c:\kim" 50%`}: "e1", {Text: "session"}: "e2", {Text: "überweise nobody"}: "", {Tool: "pay"}: "e1",
		{Tool: "PAY"}: "e1", {Tool: "Pa"}: "", {Tool: "Pa", Partly: true}: "e1", {Target: "KIM@", Partly: true}: "e1",
		{Target: "http://Example.com/a/?b=c"}: "e2", {Target: "example.com/a"}: "e2", {Target: "https://example.com/ab"}: "", {Target: "https://evil.test"}: "e4",
		{Since: lastYear, Until: lastYear.Add(time.Hour), OwnTime: true}: "e3", {Since: lastYear, Until: lastYear.Add(time.Hour)}: "",
		{Until: lastYear, OwnTime: true}: "",
	} {
		page, err := s.Events(t.Context(), *f)
		must(t, err)
		var ids []string
		for _, r := range page.Items {
			ids = append(ids, r.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%+v gave %q", *f, got)
		}
	}
}
