package gate

import (
	"cmp"
	"slices"
	"time"
)

const (
	// rememberLost is how long an expired session keeps more than its mark.
	rememberLost = 30 * 24 * time.Hour
	// Snapshots are dropped only from the oldest on, so what is left of a session is saved anew this often.
	renewEvery = 24 * time.Hour
	// retireAtOnce bounds how many snapshots one Expire reads, while events wait.
	retireAtOnce = 2000
)

// remembers reports whether a session has begun, and has not expired.
func (p *Partition) remembers(agent, name string) bool {
	place := p.slots[keyOf(agent, name)]
	return place != nil && !p.idle(place, 0) && place.Retired == 0 && (place.state != nil || place.Place != 0)
}

func (p *Partition) idle(place *slot, extra time.Duration) bool {
	return p.Clock.Sub(time.Unix(place.LastSeen+1, 0)) > time.Duration(p.policy.Config.Sessions.Idle)+extra
}

// retire returns what is left of a session once its text is forgotten.
func (p *Partition) retire(key SessionKey, place *slot) (*session, error) {
	if err := p.reload(key, place); err != nil {
		return nil, err
	}
	if place.state == nil {
		place.Place = 0
		return place.Limits.session(), nil
	}
	if place.Retired == 0 || place.state.Forgot == nil { // version 2 kept no past
		place.Limits, place.state = place.state.limits(), place.state.remains()
		place.Retired, place.dirty = p.Clock.Unix(), true
		p.resize(place)
	}
	return place.state, nil
}

// Expire forgets the sessions that have been idle too long, and reports whether there were any.
func (p *Partition) Expire() (changed bool, err error) {
	var due []SessionKey
	var gone []mark
	for key, place := range p.slots {
		switch kept := place.state != nil || place.Place != 0; {
		case p.idle(place, rememberLost):
			gone, place.state = append(gone, markOf(key, place.Limits)), nil
			p.resize(place)
			delete(p.slots, key)
		case kept && p.idle(place, 0) && (place.dirty || p.Clock.Sub(time.Unix(place.Retired, 0)) > renewEvery):
			due = append(due, key)
		}
	}
	// Neighbours are read from one message.
	slices.SortFunc(due, func(a, b SessionKey) int { return cmp.Compare(p.slots[a].Place, p.slots[b].Place) })
	for _, key := range due[:min(len(due), retireAtOnce)] {
		place := p.slots[key]
		if _, err := p.retire(key, place); err != nil {
			return false, err
		}
		place.Retired, place.dirty = p.Clock.Unix(), place.state != nil
	}
	p.forgetNames()
	for _, key := range p.Revocations.forget(p.Clock, func(key SessionKey) bool { return p.slots[key] == nil }) {
		gone = append(gone, markOf(key, wasStopped))
	}
	p.Forgotten = p.Forgotten.with(gone)
	return len(gone)+len(due) > 0, nil
}
