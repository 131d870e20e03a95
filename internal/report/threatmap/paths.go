package threatmap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	case a.settings.Profile == config.Observe || t.Unchecked > 0:
		return Nothing
	case ceiling == nowhere:
		return Ceiling
	case a.settings.Profile == config.Strict && strictHolds(u.effect):
		return Approval
	case ceiling == namedTargets || t.recent > 0 && t.narrowed == t.recent:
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

// fix never proposes a recorded target, since an attacker may have chosen it.
func (a *agent) fix(p Path) *Fix {
	if !p.Open {
		return nil
	}
	setting := func(profile config.Profile) string { return fmt.Sprintf("{name: %q, profile: %s}", p.Agent, profile) }
	f := &Fix{Grant: &schema.Grant{Tool: p.Tool, Effect: p.Effect, Targets: []string{"ALLOWED-TARGET"}}}
	switch {
	case !strictHolds(p.Effect):
		f.Advice = "Give the agent grants or a ceiling that leave this tool out or name its targets."
		if a.settings.Profile == config.Observe {
			f.Advice, f.Setting = "Leave the observe profile. "+f.Advice, setting(config.Balanced)
		}
	case a.settings.Profile != config.Strict:
		f.Advice, f.Setting = "Set profile: strict, so that a person approves, or grant this tool named targets only.", setting(config.Strict)
		if a.settings.Profile == config.Observe {
			f.Advice = "Set profile: strict. Under observe, neither verdicts nor grants stop a call."
		}
	default:
		f.Grant = nil
	}
	if a.tools[use{p.Tool, p.Effect}].Unchecked > 0 {
		f.Advice = strings.TrimSpace("Have the host wait for the verdict before it runs this tool. " + f.Advice)
	}
	return f
}
