package gate

import (
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// mostMatching is what holding one call against its grants may cost, in the units of pattern.Cost.
const mostMatching = 1 << 22

// usage is a call as grants and revocations see it.
type usage struct {
	tool    string
	effects []schema.Effect
	targets []record.Target
	cwd     string
	// partial says that the call may have targets that could not be read. No pattern permits those, and any blocks them.
	partial bool
	// consequence is empty for a call that version 1 judged.
	consequence record.Consequence
}

// cover is the result of holding a call against the grants.
type cover struct {
	refusal      string
	mandate      bool
	namesTargets bool      // every target was matched by a pattern of a user's grant
	until        time.Time // when the first grant that was needed expires
	used         [][]int   // by layer
}

func (a authority) cover(call usage, ceiling []schema.Grant, now time.Time) (c cover) {
	if ceiling == nil && a.Layers == nil {
		return c
	}
	m := &matching{usage: call, now: now, index: pattern.NewIndex(call.targets, call.cwd), left: mostMatching}
	if ceiling != nil {
		if _, _, ok := m.cover(newLayer(ceiling, false, now)); !ok {
			return m.refuse("The call is beyond the ceiling that the operator set for this agent.")
		}
	}
	for _, l := range a.Layers {
		used, named, ok := m.cover(l)
		if !ok {
			return m.refuse("No grant of this session covers the call, or the grant has expired or is used up.")
		}
		c.mandate, c.namesTargets = c.mandate || l.Mandate, c.namesTargets || l.Mandate && named
		c.used = append(c.used, used)
		for _, i := range used {
			if expires := l.Grants[i].Expires; !expires.IsZero() && (c.until.IsZero() || expires.Before(c.until)) {
				c.until = expires
			}
		}
	}
	return c
}

// matching holds one call against layers of grants. An agent writes both, so the work is bounded.
type matching struct {
	usage
	now   time.Time
	index *pattern.Index
	left  int
}

// affords pays a pattern's cost for one match. Once it has failed, nothing matches.
func (m *matching) affords(cost int) bool {
	m.left -= cost
	return m.left >= 0
}

func (m *matching) refuse(reason string) cover {
	if m.left < 0 {
		reason = "The grants' patterns cost too much to match against this call. Use fewer alternatives and wildcards, or fewer targets."
	}
	return cover{refusal: reason}
}

// cover needs a live grant for each effect on each target that the effect concerns.
func (m *matching) cover(l layer) (used []int, named, ok bool) {
	named = true
	firsts, none := map[schema.Effect][]int{}, len(m.targets)
	need := func(effect schema.Effect, target int) bool {
		if firsts[effect] == nil {
			firsts[effect] = m.firstGrants(l, effect)
		}
		i := firsts[effect][target]
		if i >= 0 {
			used, named = append(used, i), named && (target == none || l.Grants[i].Targets != nil)
		}
		return i >= 0
	}
	effects := m.effects
	if len(effects) == 0 {
		effects = []schema.Effect{schema.EffectExec}
	}
	for _, effect := range effects {
		concerned := 0
		for i, target := range m.targets {
			switch {
			case !concerns(effect, target, effects):
			case need(effect, i):
				concerned++
			// A file that is sent along needs only to be readable.
			case !outward(effect) || target.Kind != "path" || !need(schema.EffectRead, i):
				return nil, false, false
			}
		}
		if (concerned == 0 || m.partial) && !need(effect, none) {
			return nil, false, false
		}
	}
	slices.Sort(used)
	return slices.Compact(used), named, true
}

// firstGrants returns for each target the first live grant of the effect on it, or -1. One more
// place stands for a call without targets or with unread ones, which a grant limited to targets cannot vouch for.
func (m *matching) firstGrants(l layer, effect schema.Effect) []int {
	firsts := slices.Repeat([]int{-1}, len(m.targets)+1)
	for i, g := range l.Grants {
		if !g.live(m.now) || g.Effect != "" && g.Effect != effect || g.Tool != "" && (!m.affords(pattern.Cost(g.Tool)) || !pattern.Name(g.Tool, m.tool)) {
			continue
		}
		if g.Targets == nil || slices.Contains(g.Targets, "*") {
			for t := range firsts {
				if firsts[t] < 0 {
					firsts[t] = i
				}
			}
			break
		}
		for _, glob := range g.Targets {
			cost := pattern.Cost(glob)
			for _, t := range m.index.Candidates(glob) {
				switch {
				case firsts[t] >= 0:
					m.left--
				case !m.affords(cost):
					return firsts
				case pattern.Permits(glob, m.targets[t], m.cwd):
					firsts[t] = i
				}
			}
			if m.left < 0 {
				return firsts
			}
		}
	}
	return firsts
}

func outward(effect schema.Effect) bool {
	return effect == schema.EffectSend || effect == schema.EffectFetch || effect == schema.EffectPay
}

// concerns sorts the targets of a call with several effects: addresses go with
// those that reach out, paths with the others.
func concerns(effect schema.Effect, target record.Target, all []schema.Effect) bool {
	if !slices.ContainsFunc(all, func(other schema.Effect) bool { return outward(other) != outward(effect) }) {
		return true
	}
	switch target.Kind {
	case "path":
		return !outward(effect)
	case "email", "url", "host", "account":
		return outward(effect) || effect == schema.EffectGrant
	}
	return true
}
