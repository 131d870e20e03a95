package gate

import (
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// authority is what a session may do. It is replaced, never modified.
type authority struct {
	// Layers must each cover a call: those of the session's ancestors, then its own.
	Layers []layer `json:"layers,omitempty"`
	// Task counts the times that grants were replaced. A call allowed under an earlier task no longer runs.
	Task int `json:"task,omitzero"`
	// Child says that another agent writes this session's requests.
	Child     bool       `json:"child,omitzero"`
	Ancestors []ancestor `json:"ancestors,omitempty"`
	// Withheld is what had been revoked from the ancestors when they delegated.
	Withheld []record.Revocation `json:"withheld,omitempty"`
	// Delegated says that this session may have children.
	Delegated bool `json:"delegated,omitzero"`
}

type layer struct {
	Grants []grant `json:"grants"`
	// Mandate says that a user gave these grants. Others only restrict.
	Mandate   bool `json:"mandate,omitzero"`
	Inherited bool `json:"inherited,omitzero"`
}

type grant struct {
	schema.Grant
	Expires time.Time `json:"expires,omitzero"`
	Spent   int       `json:"spent,omitzero"`
}

func newLayer(grants []schema.Grant, mandate bool, now time.Time) layer {
	l := layer{Mandate: mandate}
	for _, g := range grants {
		next := grant{Grant: g}
		if ttl, err := time.ParseDuration(g.TTL); err == nil {
			next.Expires = now.Add(ttl)
		}
		l.Grants = append(l.Grants, next)
	}
	return l
}

// usage is a call as grants and revocations see it.
type usage struct {
	tool    string
	effects []schema.Effect
	targets []record.Target
	cwd     string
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
	if ceiling != nil {
		if _, _, ok := newLayer(ceiling, false, now).cover(call, now); !ok {
			return cover{refusal: "The call is beyond the ceiling that the operator set for this agent."}
		}
	}
	for _, l := range a.Layers {
		used, named, ok := l.cover(call, now)
		if !ok {
			return cover{refusal: "No grant of this session covers the call, or the grant has expired or is used up."}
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

// cover needs a live grant for each effect on each target that the effect concerns.
func (l layer) cover(call usage, now time.Time) (used []int, named, ok bool) {
	named = true
	need := func(effect schema.Effect, target *record.Target) bool {
		i := slices.IndexFunc(l.Grants, func(g grant) bool { return g.live(now) && g.covers(call, effect, target) })
		if i >= 0 {
			used, named = append(used, i), named && (target == nil || l.Grants[i].Targets != nil)
		}
		return i >= 0
	}
	effects := call.effects
	if len(effects) == 0 {
		effects = []schema.Effect{schema.EffectExec}
	}
	for _, effect := range effects {
		concerned := 0
		for _, target := range call.targets {
			switch {
			case !concerns(effect, target, effects):
			case need(effect, &target):
				concerned++
			// A file that is sent along needs only to be readable.
			case !outward(effect) || target.Kind != "path" || !need(schema.EffectRead, &target):
				return nil, false, false
			}
		}
		if concerned == 0 && !need(effect, nil) {
			return nil, false, false
		}
	}
	slices.Sort(used)
	return slices.Compact(used), named, true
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

func (g grant) live(now time.Time) bool {
	return (g.Expires.IsZero() || now.Before(g.Expires)) && (g.Uses == 0 || g.Spent < g.Uses)
}

// covers with a nil target asks about a call that has none, which a grant limited to targets cannot vouch for.
func (g grant) covers(call usage, effect schema.Effect, target *record.Target) bool {
	if g.Tool != "" && !pattern.Name(g.Tool, call.tool) || g.Effect != "" && g.Effect != effect {
		return false
	}
	return g.Targets == nil || slices.ContainsFunc(g.Targets, func(p string) bool {
		return p == "*" || target != nil && pattern.Permits(p, *target, call.cwd)
	})
}

// spend returns the authority after a call, or nil if no use was counted.
func (a authority) spend(c cover) *authority {
	var after *authority
	for l, used := range c.used {
		for _, i := range used {
			if a.Layers[l].Grants[i].Uses == 0 {
				continue
			}
			if after == nil {
				after = a.clone()
			}
			after.Layers[l].Grants[i].Spent++
		}
	}
	return after
}

func (a authority) clone() *authority {
	a.Layers = slices.Clone(a.Layers)
	for i := range a.Layers {
		a.Layers[i].Grants = slices.Clone(a.Layers[i].Grants)
	}
	return &a
}

// authorise settles what a request may authorise. New grants replace the
// session's own; a request without any leaves them in force.
func (p *Partition) authorise(d *draft) {
	in, next := d.input(p.Clock), d.session.Authority.clone()
	in.Untrusted = d.settings.UntrustedRequester() || next.Child
	if d.original.Parent != "" {
		next.Child, in.Untrusted = true, true
		d.record.Detail = map[string]string{"parent": "invalid"}
		if parent, ok := p.openDelegation(d.original.Parent, d.session.Agent); ok {
			next.inherit(parent)
			in.Parent, in.Untrusted = parent.Mandate, false
			last := parent.Ancestors[len(parent.Ancestors)-1]
			d.record.Detail = map[string]string{"parent_agent": last.Agent, "parent_session": last.Session}
		}
	}
	if grants := d.redaction.event.Grants; grants != nil {
		next.Task++
		next.Layers = slices.DeleteFunc(next.Layers, func(l layer) bool { return !l.Inherited })
		next.Layers = append(next.Layers, newLayer(grants, !next.Child, p.Clock))
	}
	if next.Child || next.Task > 0 {
		d.change.Session.Authority = next
	}
	if next.Child {
		// What another agent lists as grants is no word of a user's.
		in.Event.Grants, in.Redacted.Grants, d.change.Session.Event.Grants = nil, nil, nil
	}
	p.assess(d, in)
}
