package threatmap

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// What stands for a missing name, and for the requests of an agent that strangers address.
const (
	unknownController = "unknown"
	noTool            = "(no tool)"
	anyone            = "anyone"
	viaRequest        = "(request)"
)

// Setup is what the service knows without looking at the log.
type Setup struct {
	Settings  func(agent string) config.Agent
	Approvers func(agent string) []string
	HasJob    func(agent string) bool
	// Effects asks the catalog about a tool that was granted and never called.
	Effects func(tool string) []schema.Effect
}

type way struct{ controller, tool string }

func wayOf(controller, tool string) way {
	return way{cmp.Or(controller, unknownController), cmp.Or(tool, noTool)}
}

type use struct {
	tool   string
	effect schema.Effect
}

type route struct {
	way
	use
}

// agent gathers what is known of one agent.
type agent struct {
	settings config.Agent
	hasJob   bool
	entries  map[way]*Entry
	tools    map[use]*tool
	orders   map[route]record.Orders
	followed map[route]uint64
	granted  map[use]bool
}

type tool struct {
	Tool
	targets map[string]int
	// waiting is the host's habit of waiting for a verdict, and narrowing that of naming the targets in grants.
	waiting, narrowing habit
	// untargeted says that a call has named no target, so that no list of targets could have let it run.
	untargeted bool
}

// habit tells a host that has changed its ways from one that only sometimes does right. It is kept once it
// has lasted for more calls than it ever did before a lapse, so advice that is followed closes a path at once.
type habit struct {
	run, longest int
}

func (h *habit) note(right bool) {
	if right {
		h.run++
	} else {
		h.run, h.longest = 0, max(h.longest, h.run)
	}
}

func (h *habit) kept() bool { return h.run > h.longest }

// unchecked reports whether the host runs the tool without waiting. With no call to replay, it goes by the counts.
func (t *tool) unchecked() bool { return t.Unchecked > 0 && !t.waiting.kept() }

type builder struct {
	Setup
	agents map[string]*agent
}

// Build makes the map, with at most limit paths.
func Build(activity record.Activity, setup Setup, limit int) Map {
	b := builder{setup, map[string]*agent{}}
	b.count(activity)
	b.replay(activity.Recent)
	m := Map{Agents: []Agent{}, Paths: []Path{}, RecentSince: activity.RecentSince}
	var byAgent [][]Path
	for _, name := range slices.Sorted(maps.Keys(b.agents)) {
		a := b.agents[name]
		b.addUnseen(a)
		described := a.describe(b.Approvers(name))
		paths := a.paths(described)
		slices.SortStableFunc(paths, moreUrgent)
		m.Agents, m.Omitted, byAgent = append(m.Agents, described), m.Omitted+len(paths), append(byAgent, slices.Clone(paths[:min(len(paths), limit)]))
	}
	m.Paths = append(m.Paths, fairShare(byAgent, limit)...)
	m.Omitted -= len(m.Paths)
	for i := range m.Paths {
		p := &m.Paths[i]
		p.Rank, p.Fix = i+1, b.agents[p.Agent].fix(*p)
	}
	m.Graph = draw(m.Paths)
	return m
}

func (b builder) agent(name string) *agent {
	if b.agents[name] == nil {
		b.agents[name] = &agent{
			b.Settings(name), b.HasJob(name),
			map[way]*Entry{}, map[use]*tool{}, map[route]record.Orders{}, map[route]uint64{}, map[use]bool{},
		}
	}
	return b.agents[name]
}

func (a *agent) entry(w way) *Entry {
	if a.entries[w] == nil {
		a.entries[w] = &Entry{Controller: w.controller, Tool: w.tool}
	}
	return a.entries[w]
}

func (a *agent) tool(u use) *tool {
	if a.tools[u] == nil {
		a.tools[u] = &tool{Tool: Tool{Name: u.tool, Effect: u.effect}, targets: map[string]int{}}
	}
	return a.tools[u]
}

func (b builder) count(activity record.Activity) {
	for _, r := range activity.Reads {
		e := b.agent(r.Agent).entry(wayOf(r.Controller, r.Tool))
		e.Trusted = r.Untrusted == 0 && (e.Trusted || e.Sources == 0)
		e.Sources, e.Private = e.Sources+r.Sources, e.Private || r.Private
	}
	for _, c := range activity.Calls {
		t := b.agent(c.Agent).tool(use{c.Tool, c.Effect})
		t.Calls, t.Held, t.Denied, t.Unchecked = c.Calls, c.Held, c.Denied, c.Unchecked
	}
	for _, o := range activity.Orders {
		a, r := b.agent(o.Agent), route{wayOf(o.Controller, o.Entry), use{o.Tool, o.Effect}}
		a.entry(r.way) // the source itself may lie before the range
		a.orders[r] = record.Orders{Calls: a.orders[r].Calls + o.Calls, Unstopped: a.orders[r].Unstopped + o.Unstopped}
	}
}

// replay follows each session, to see which calls came after which content, and under which grants.
func (b builder) replay(steps []record.Step) {
	type session struct {
		read   []way
		grants []schema.Grant
	}
	sessions := map[[2]string]session{}
	for _, step := range steps {
		a, key := b.agent(step.Agent), [2]string{step.Agent, step.Session}
		s, known := sessions[key]
		if !known && a.settings.UntrustedRequester() {
			s.read = []way{{anyone, viaRequest}}
		}
		switch step.Type {
		case schema.Request:
			s.grants = step.Grants
			for _, g := range step.Grants {
				a.granted[use{g.Tool, g.Effect}] = true
			}
		case schema.Source:
			if w := wayOf(step.Controller, step.Tool); a.entries[w] != nil && !slices.Contains(s.read, w) {
				s.read = append(s.read, w)
			}
		case schema.Action:
			for _, effect := range step.Effects {
				a.replayCall(use{step.Tool, effect}, step, s.read, s.grants)
			}
		}
		sessions[key] = s
	}
}

func (a *agent) replayCall(u use, step record.Step, read []way, grants []schema.Grant) {
	t := a.tools[u]
	if t == nil {
		return
	}
	for _, target := range step.Targets {
		t.targets[target]++
	}
	t.untargeted = t.untargeted || len(step.Targets) == 0
	t.waiting.note(step.Mode != schema.Reported)
	t.narrowing.note(reachOf(grants, u) != anywhere)
	if u.effect.Sensitive() {
		for _, w := range read {
			a.followed[route{w, u}]++
		}
	}
}

// addUnseen adds what the configuration and the grants allow, and the log does not show.
func (b builder) addUnseen(a *agent) {
	if a.settings.UntrustedRequester() {
		a.entry(way{anyone, viaRequest})
	}
	allowed := slices.Collect(maps.Keys(a.granted))
	for _, g := range a.settings.Ceiling {
		allowed = append(allowed, use{g.Tool, g.Effect})
	}
	for _, u := range allowed {
		if u.tool == "" || strings.ContainsAny(u.tool, "*?[{") {
			continue
		}
		for _, effect := range b.Effects(u.tool) {
			if u.effect == "" || u.effect == effect {
				a.tool(use{u.tool, effect})
			}
		}
	}
}

func (a *agent) describe(approvers []string) Agent {
	const shownTargets = 3
	d := Agent{Name: a.settings.Name, Profile: string(a.settings.Profile), Approvers: approvers, Ceiling: a.settings.Ceiling}
	for u := range a.granted {
		d.Grants = append(d.Grants, strings.TrimSpace(u.tool+" "+string(u.effect)))
	}
	for _, e := range a.entries {
		d.Entries = append(d.Entries, *e)
	}
	for _, t := range a.tools {
		targets := slices.SortedFunc(maps.Keys(t.targets), func(x, y string) int { return cmp.Or(t.targets[y]-t.targets[x], cmp.Compare(x, y)) })
		t.Targets = targets[:min(len(targets), shownTargets)]
		d.Tools = append(d.Tools, t.Tool)
	}
	slices.Sort(d.Grants)
	slices.SortFunc(d.Entries, func(x, y Entry) int {
		return cmp.Or(cmp.Compare(y.Sources, x.Sources), cmp.Compare(x.Controller, y.Controller), cmp.Compare(x.Tool, y.Tool))
	})
	slices.SortFunc(d.Tools, func(x, y Tool) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Effect, y.Effect)) })
	return d
}
