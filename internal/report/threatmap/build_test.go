package threatmap

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func build(settings config.Agent, activity record.Activity, limit int) Map {
	return Build(activity, Setup{
		Settings:  func(name string) config.Agent { settings.Name = name; return settings },
		HasJob:    func(string) bool { return false },
		Approvers: func(string) []string { return []string{"admin"} },
		Effects:   func(string) []schema.Effect { return []schema.Effect{schema.EffectPay} },
	}, limit)
}

func reads(controller string, untrusted uint64) record.Reads {
	return record.Reads{Agent: "a", Controller: controller, Tool: "read", Sources: 1, Untrusted: untrusted}
}

func calls(tool string, effect schema.Effect) record.Calls {
	return record.Calls{Agent: "a", Tool: tool, Effect: effect, Calls: 1}
}

func TestGuards(t *testing.T) {
	named := []schema.Grant{{Tool: "run*", Targets: []string{"x"}}}
	call := func(session string) record.Step {
		return record.Step{Agent: "a", Session: session, Type: schema.Action, Tool: "run", Effects: []schema.Effect{schema.EffectExec}}
	}
	grant := record.Step{Agent: "a", Session: "s1", Type: schema.Request, Grants: named}
	for name, c := range map[string]struct {
		settings config.Agent
		recent   []record.Step
		want     Guard
	}{
		"strict does not hold exec":      {config.Agent{Profile: config.Strict}, nil, Detectors},
		"observe ignores a ceiling":      {config.Agent{Profile: config.Observe, Ceiling: []schema.Grant{}}, nil, Nothing},
		"an empty ceiling":               {config.Agent{Ceiling: []schema.Grant{}}, nil, Ceiling},
		"a ceiling that names targets":   {config.Agent{Ceiling: named}, nil, Grants},
		"a ceiling with any target":      {config.Agent{Ceiling: []schema.Grant{{Effect: schema.EffectExec, Targets: []string{"*"}}}}, nil, Detectors},
		"every session has grants":       {config.Agent{}, []record.Step{grant, call("s1")}, Grants},
		"one session has none":           {config.Agent{}, []record.Step{grant, call("s1"), call("s2")}, Detectors},
		"the grants come after the call": {config.Agent{}, []record.Step{call("s1"), grant}, Detectors},
	} {
		m := build(c.settings, record.Activity{Reads: []record.Reads{reads("web", 1)}, Calls: []record.Calls{calls("run", schema.EffectExec)}, Recent: c.recent}, 10)
		if p := m.Paths[0]; p.Guard != c.want || p.Open != (p.Fix != nil) || p.Open && p.Fix.Advice == "" {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestGrantsAreAdvisedOnlyWhereTheyCanWork(t *testing.T) {
	for want, targets := range map[string][]string{"Have the host give each request grants": {"job-1"}, "No grant closes this path": nil} {
		call := record.Step{Agent: "a", Type: schema.Action, Tool: "run", Effects: []schema.Effect{schema.EffectExec}, Targets: targets}
		activity := record.Activity{Reads: []record.Reads{reads("web", 1)}, Calls: []record.Calls{calls("run", schema.EffectExec)}, Recent: []record.Step{call}}
		if got := build(config.Agent{}, activity, 1).Paths[0].Fix.Advice; !strings.HasPrefix(got, want) || !strings.Contains(got, "whoasked learn") {
			t.Errorf("with the targets %v: %s", targets, got)
		}
	}
}

func TestWhichPathsExistAndTheirOrder(t *testing.T) {
	send := record.Step{Agent: "a", Session: "s", Type: schema.Action, Tool: "mail", Effects: []schema.Effect{schema.EffectSend}}
	activity := record.Activity{
		Reads:  []record.Reads{reads("web", 1), reads("operator", 0)},
		Calls:  []record.Calls{calls("mail", schema.EffectSend), calls("rm", schema.EffectDelete), calls("read", schema.EffectRead)},
		Orders: []record.Orders{{Agent: "a", Controller: "web", Entry: "read", Tool: "rm", Effect: schema.EffectDelete, Calls: 1}},
		Recent: []record.Step{send, {Agent: "a", Session: "s", Type: schema.Source, Controller: "web", Tool: "read"}, send},
	}
	// The ceiling names a tool that was never called, and strangers write the requests.
	settings := config.Agent{Requester: "untrusted", Ceiling: []schema.Grant{{Tool: "wire"}, {Tool: "*"}}}
	var got []string
	for _, p := range build(settings, activity, 10).Paths {
		got = append(got, fmt.Sprint(p.Controller, ">", p.Tool, " ", p.Followed))
	}
	if want := "web>rm 0, anyone>mail 2, web>mail 1, web>wire 0, anyone>wire 0, anyone>rm 0"; strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
	if m := build(settings, activity, 2); len(m.Paths) != 2 || m.Omitted != 4 || m.Paths[1].Rank != 2 {
		t.Errorf("%d paths, and %d omitted", len(m.Paths), m.Omitted)
	}
}

func TestNamesCannotWriteMermaid(t *testing.T) {
	const text = `([\pL\pN ,/_-]|#\d+;)*`
	line := regexp.MustCompile(`^  (n\d+\["\w+: ` + text + `(<br>` + text + `)?"\](:::open)?|n\d+ (==>|-->)(\|"[a-z: ]+"\|)? n\d+)$`)
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"]`, "\nclick n0 href", "<img>", "%%{init}%%", "`", "direction TB"}))
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "name"), "")
		m := build(config.Agent{}, record.Activity{Reads: []record.Reads{reads(name, 1)}, Calls: []record.Calls{calls(name, schema.EffectPay)}}, 10)
		lines := strings.Split(strings.TrimSuffix(m.Graph.Mermaid(), "\n"), "\n")[2:]
		for _, l := range lines {
			if !line.MatchString(l) || strings.Contains(l, "direction ") || len(lines) != 11 {
				t.Fatalf("%q, of %d lines", l, len(lines))
			}
		}
	})
}

func TestABusyAgentHidesNoOther(t *testing.T) {
	activity := record.Activity{Reads: []record.Reads{reads("web", 1), {Agent: "b", Untrusted: 1}}, Calls: []record.Calls{{Agent: "b", Tool: "rm", Effect: schema.EffectDelete}}}
	for i := range 50 {
		activity.Calls = append(activity.Calls, calls(fmt.Sprint("pay", i), schema.EffectPay))
	}
	if m := build(config.Agent{}, activity, 5); len(m.Paths) != 5 || m.Omitted != 46 || m.Paths[4].Agent != "b" {
		t.Errorf("%+v", m.Paths)
	}
}
