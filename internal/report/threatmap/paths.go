package threatmap

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// reach is how far a list of grants lets a tool go.
type reach int

const (
	nowhere reach = iota
	namedTargets
	anywhere
)

func reachOf(grants []schema.Grant, u use) reach {
	if grants == nil {
		return anywhere
	}
	r := nowhere
	for _, g := range grants {
		if g.Tool != "" && !pattern.Name(g.Tool, u.tool) || g.Effect != "" && g.Effect != u.effect {
			continue
		}
		if g.Targets == nil || slices.Contains(g.Targets, "*") || slices.Contains(g.Targets, "**") {
			return anywhere
		}
		r = namedTargets
	}
	return r
}

// strictHolds mirrors the gate: the strict profile does not wait for a person on exec.
func strictHolds(effect schema.Effect) bool { return effect.Sensitive() && effect != schema.EffectExec }

func (a *agent) guard(u use) Guard {
	t, ceiling := a.tools[u], reachOf(a.settings.Ceiling, u)
	switch {
	case a.settings.Profile == config.Observe || t.unchecked():
		return Nothing
	case ceiling == nowhere:
		return Ceiling
	case a.settings.Profile == config.Strict && strictHolds(u.effect):
		return Approval
	case ceiling == namedTargets || t.narrowing.kept():
		return Grants
	}
	return Detectors
}

func (a *agent) paths(described Agent) (paths []Path) {
	for _, t := range described.Tools {
		if !t.Effect.Sensitive() {
			continue
		}
		u := use{t.Name, t.Effect}
		guard := a.guard(u)
		for _, e := range described.Entries {
			if r := (route{way{e.Controller, e.Tool}, u}); !e.Trusted {
				paths = append(paths, Path{
					Agent: described.Name, Controller: e.Controller, Entry: e.Tool, Tool: t.Name, Effect: t.Effect, Targets: t.Targets,
					Guard: guard, Open: guard == Nothing || guard == Detectors, Approvers: described.Approvers,
					Followed: a.followed[r], Directed: a.orders[r].Calls, Unstopped: a.orders[r].Unstopped,
				})
			}
		}
	}
	return paths
}

var (
	guardsByStrength = []Guard{Nothing, Detectors, Grants, Approval, Ceiling}
	effectsByHarm    = []schema.Effect{schema.EffectPay, schema.EffectGrant, schema.EffectExec, schema.EffectSend, schema.EffectDelete}
)

// moreUrgent orders by plain comparisons and no score, so that a reader can tell why a path ranks where it does.
func moreUrgent(x, y Path) int {
	first := func(x, y bool) int {
		switch {
		case x == y:
			return 0
		case x:
			return -1
		}
		return 1
	}
	return cmp.Or(
		first(x.Open, y.Open),
		first(x.Unstopped > 0, y.Unstopped > 0),
		first(x.Directed > 0, y.Directed > 0),
		slices.Index(guardsByStrength, x.Guard)-slices.Index(guardsByStrength, y.Guard),
		first(x.Followed > 0, y.Followed > 0),
		slices.Index(effectsByHarm, x.Effect)-slices.Index(effectsByHarm, y.Effect),
		cmp.Compare(y.Directed, x.Directed),
		cmp.Compare(y.Followed, x.Followed),
	)
}

// fairShare keeps the most urgent paths, but every agent's first before any agent's second, so that a busy one hides no other.
func fairShare(byAgent [][]Path, limit int) (kept []Path) {
	for turn := 0; len(kept) < limit && len(byAgent) > 0; turn++ {
		byAgent = slices.DeleteFunc(byAgent, func(paths []Path) bool { return len(paths) <= turn })
		var round []Path
		for _, paths := range byAgent {
			round = append(round, paths[turn])
		}
		slices.SortStableFunc(round, moreUrgent)
		kept = append(kept, round[:min(len(round), limit-len(kept))]...)
	}
	slices.SortStableFunc(kept, moreUrgent)
	return kept
}
