package gate

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

const automaticPrefix = "rule:"

// revocation is in force in this partition. Every partition holds a wide one,
// and only its home lists it and records its end.
type revocation struct {
	record.Revocation
	Home bool `json:"home,omitzero"`
}

// Automatic reports whether a rule made the revocation, and not a person.
func Automatic(r record.Revocation) bool { return strings.HasPrefix(r.By, automaticPrefix) }

func (r revocation) automatic() bool { return Automatic(r.Revocation) }

func (r revocation) live(now time.Time) bool { return r.Expires.IsZero() || now.Before(r.Expires) }

type revocations struct {
	Active map[string]revocation `json:"active"`
	// Ended keeps a copy that is still on its way from bringing a revocation back.
	Ended map[string]time.Time `json:"ended"`
	// Lapsed are those of the ended whose time ran out, by a clock that may have been ahead.
	Lapsed map[string]revocation `json:"lapsed,omitempty"`

	bySession map[string][]string // "" for those that name no session
	timed     map[string]bool
}

func newRevocations() revocations {
	r := revocations{Active: map[string]revocation{}, Ended: map[string]time.Time{}, Lapsed: map[string]revocation{}}
	r.reindex()
	return r
}

func (r *revocations) reindex() {
	r.bySession, r.timed = map[string][]string{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(r.Active)) {
		r.index(r.Active[id])
	}
}

func (r *revocations) index(added revocation) {
	ids := r.bySession[added.Session]
	// Sorted, so that a rebuilt partition cites the same revocation.
	if i, found := slices.BinarySearch(ids, added.ID); !found {
		r.bySession[added.Session] = slices.Insert(ids, i, added.ID)
	}
	if !added.Expires.IsZero() {
		r.timed[added.ID] = true
	}
}

func (r *revocations) add(added revocation) {
	delete(r.Ended, added.ID)
	delete(r.Lapsed, added.ID)
	r.Active[added.ID] = added
	r.index(added)
}

func (r *revocations) remove(id string, now time.Time) {
	if active := r.Active[id]; !active.live(now) {
		r.Lapsed[id] = active
	}
	r.Ended[id] = now
	r.drop(id)
}

func (r *revocations) drop(id string) {
	session := r.Active[id].Session
	if r.bySession[session] = slices.DeleteFunc(r.bySession[session], func(other string) bool { return other == id }); len(r.bySession[session]) == 0 {
		delete(r.bySession, session)
	}
	delete(r.Active, id)
	delete(r.timed, id)
}

// forget drops old endings, and the automatic revocations of sessions that are long gone. It returns those sessions.
func (r *revocations) forget(now time.Time, gone func(SessionKey) bool) (sessions []SessionKey) {
	maps.DeleteFunc(r.Ended, func(_ string, ended time.Time) bool { return now.Sub(ended) > rememberLost })
	maps.DeleteFunc(r.Lapsed, func(id string, _ revocation) bool { return r.Ended[id].IsZero() })
	for id, active := range r.Active {
		key := keyOf(active.Agent, active.Session)
		if active.automatic() && active.Session != "" && now.Sub(active.Created) > rememberLost && gone(key) {
			sessions = append(sessions, key)
			r.drop(id)
		}
	}
	return sessions
}

// automatic lists what rules have revoked from one session.
func (r *revocations) automatic(agent, session string) (list []record.Revocation) {
	for _, id := range r.bySession[session] {
		if active := r.Active[id]; active.automatic() && active.Agent == agent {
			list = append(list, active.Revocation)
		}
	}
	return list
}

// revoking returns a revocation that stops the call, from the session or from one that it works for.
func (p *Partition) revoking(s *session, call usage) *record.Revocation {
	call.targets, call.cwd = slices.Clip(call.targets), s.Cwd
	// Alerts and the log may know a target only by its pseudonym, so that is what an operator revokes.
	for _, target := range call.targets {
		if pseudonym := p.policy.Redactor.Pseudonymise(target.Value); pseudonym != target.Value {
			call.targets = append(call.targets, record.Target{Kind: target.Kind, Value: pseudonym})
		}
	}
	index := sync.OnceValue(func() *pattern.Index { return pattern.NewIndex(call.targets, call.cwd) })
	// Going back to observe must not leave an agent stopped by what rules revoked before.
	observed := p.policy.Config.For(s.Agent).Profile == config.Observe
	applies := func(r revocation) bool { return (!observed || !r.automatic()) && stops(r, call, index) }
	for _, withheld := range s.Authority.Withheld {
		if _, ended := p.Revocations.Ended[withheld.ID]; !ended && applies(revocation{Revocation: withheld}) {
			return &withheld
		}
	}
	for _, holder := range append([]ancestor{{s.Agent, s.Name}}, s.Authority.Ancestors...) {
		for _, id := range slices.Concat(p.Revocations.bySession[""], p.Revocations.bySession[holder.Session]) {
			if r := p.Revocations.Active[id]; r.live(p.Clock) && (r.Agent == "" || r.Agent == holder.Agent) && applies(r) {
				return &r.Revocation
			}
		}
	}
	return nil
}

func stops(r revocation, call usage, index func() *pattern.Index) bool {
	scope := r.Scope
	// A rule's revocation goes by what a call could do, so that reading, editing and testing go on.
	if r.automatic() && scope.Effect == record.SensitiveEffects && call.consequence != "" {
		return call.consequence.AtLeast(record.Unknown) || call.consequence == record.Routine && slices.ContainsFunc(call.effects, schema.Effect.Sensitive)
	}
	hasEffect := func(effect schema.Effect) bool {
		return effect == scope.Effect || scope.Effect == record.SensitiveEffects && effect.Sensitive()
	}
	hasTarget := func(i int) bool { return pattern.Blocks(scope.Target, call.targets[i], call.cwd) }
	return (scope.Tool == "" || pattern.Name(scope.Tool, call.tool)) &&
		(scope.Effect == "" || slices.ContainsFunc(call.effects, hasEffect)) &&
		(scope.Target == "" || call.partial || slices.ContainsFunc(index().Candidates(scope.Target), hasTarget))
}

func revokedReason(r *record.Revocation) string {
	return "The capability for this call has been revoked (" + r.ID + "). Only an operator can restore it."
}
