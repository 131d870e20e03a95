package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/servicetest"
)

func TestTheFleetShowsWhoIsCoveredAndSilenceOpensAnIncident(t *testing.T) {
	s := servicetest.Start(t, `agents: [{name: mute, silence: 1s}, {name: trial, silence: 1s, profile: observe}, {name: "laptop-*", silence: 24h, allow_observe: true}]`)
	s.Admin.Call("POST", "/v1/tokens", `{"name":"mute","role":"agent","owner":"kim@example.com"}`, nil)
	s.Admin.As("trial", "agent")
	s.Admin.As("unused", "agent")
	installation := func(kind string) string {
		return fmt.Sprintf(`{"type":"source","session":%q,"kind":%q,"text":"Hooks","attrs":{"agent.kind":"codex"}}`, record.HookSession, kind)
	}
	const work = `{"type":"request","session":"s","text":"Hello","observe":true,"attrs":{"agent.kind":"codex","agent.version":"1.2\u001b[2J"}}`
	for name, events := range map[string][]string{
		"laptop-1": {installation(record.HookInstalled), work},
		"laptop-2": {installation(record.HookInstalled), work, installation(record.HookRemoved)},
	} {
		agent := s.Admin.As(name, "agent")
		for _, event := range events {
			agent.Publish(event)
			agent.Call("POST", "/v1/sync", nil, nil)
		}
	}
	servicetest.Eventually(t, "a finding of each silence", func() bool { return len(s.Admin.Stored("type=anomaly&rule=agent-silent")) == 3 })

	var got []string
	for _, a := range servicetest.List[record.Coverage](s.Admin, "/v1/agents", "") {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(a.Name, a.Owner, a.Kind, a.Profile, a.LastSeen != nil, a.Hooks, a.Silent)), " "))
	}
	const want = "laptop-1 codex observe true installed false; laptop-2 codex balanced true removed true; " +
		"mute kim@example.com balanced false true; trial observe false true; unused balanced false false"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
	got = nil
	for _, a := range servicetest.List[record.Coverage](s.Admin, "/v1/agents", "sort=worst") {
		got = append(got, a.State)
	}
	equal(t, "the states", strings.Join(got, ", "), "silent, silent, silent, never seen, seen")
	incidents := servicetest.List[record.Incident](s.Admin, "/v1/incidents", "")
	if len(incidents) != 2 || incidents[0].Agent == "trial" || incidents[1].Agent == "trial" {
		t.Fatalf("%+v", incidents)
	}
	s.Admin.Call("POST", "/v1/incidents/"+incidents[0].ID+"/close", `{"false_alarm":true}`, nil)
	if theirs := servicetest.List[record.Coverage](s.Admin.As("desk", "approver", "laptop-*"), "/v1/agents", ""); len(theirs) != 2 {
		t.Errorf("a limited token sees %+v", theirs)
	}
	for flag, want := range map[string]string{"--json": `"name":"unused","profile":"balanced","last_seen":null`, "--json=false": "codex 1.2"} {
		if out, problem, _ := servicetest.Run(t, "", "agents", "--data", s.Dir, flag); !strings.Contains(out, want) || strings.Contains(out, "\x1b") {
			t.Errorf("%s%s", out, problem)
		}
	}
}
