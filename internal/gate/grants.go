package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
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
	// Share is set if an ancestor counts the uses.
	Share *Share `json:"share,omitzero"`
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

// live is false too for a grant that was made while the clock was ahead, whose time would never run out.
func (g grant) live(now time.Time) bool {
	if !g.Expires.IsZero() {
		if ttl, _ := time.ParseDuration(g.TTL); !now.Before(g.Expires) || ahead(g.Expires.Add(-ttl), now) {
			return false
		}
	}
	return g.Uses == 0 || g.Spent < g.Uses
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
			d.record.User = cmp.Or(d.record.User, parent.User)
			d.change.Session.Event.User = d.record.User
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
