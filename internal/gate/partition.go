// Package gate decides. It turns events and operators' commands into verdicts
// and journal entries, and keeps the sessions, grants, approvals and revocations
// of one partition. The service and `scan` both run it.
//
// State changes only by applying an Entry, whether the entry was just made or is
// replayed from the journal, so a rebuild never judges again.
package gate

import (
	"cmp"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
)

// Partition is used by one goroutine. If its entries cannot be made durable it
// must be thrown away, since its state already includes them.
type Partition struct {
	number int
	policy *policy.Policy
	load   Loader
	// tallies are the one state that is not in the journal, since all partitions change them.
	tallies budget.Tallies

	ledger
	slots    map[SessionKey]*slot
	resident int // estimated bytes of the sessions in memory
	unsaved  []Entry
}

// ledger is the state that belongs to no one session. It is part of a checkpoint.
type ledger struct {
	Clock       time.Time                   `json:"clock"`
	Agents      map[string]bool             `json:"agents"`
	Approvals   map[string]*record.HeldCall `json:"approvals"`
	Incidents   map[string]*incident        `json:"incidents"`
	Aliases     map[string]alias            `json:"aliases,omitempty"`
	Revocations revocations                 `json:"revocations"`
	Forgotten   marks                       `json:"forgotten,omitempty"`
}

// Loader reads a session's snapshot from where Saved said it was put. It returns
// nil if the snapshot is gone for good, and an error if it may yet be read.
type Loader func(place uint64, key SessionKey) ([]byte, error)

// New returns an empty partition.
func New(number int, rules *policy.Policy, load Loader) *Partition {
	return &Partition{
		number: number, policy: rules, load: load, tallies: budget.Memory{},
		slots: map[SessionKey]*slot{},
		ledger: ledger{
			Agents: map[string]bool{}, Approvals: map[string]*record.HeldCall{}, Incidents: map[string]*incident{},
			Aliases: map[string]alias{}, Revocations: newRevocations(),
		},
	}
}

// SetPolicy puts a reloaded policy in force.
func (p *Partition) SetPolicy(rules *policy.Policy) { p.policy = rules }

// Take returns the entries made since the last call. No answer may leave the
// process before they are durable.
func (p *Partition) Take() []Entry {
	entries := p.unsaved
	p.unsaved = nil
	return entries
}

// emit stores a record, if any, and applies the change that goes with it. Neither may be changed afterwards.
func (p *Partition) emit(r *record.Record, c change) error {
	c.At = p.Clock
	if r != nil {
		r.Partition, r.Received = p.number, p.Clock
		r = p.captured(r)
	}
	if c.Session != nil {
		if err := c.Session.encodeNotes(); err != nil {
			return err
		}
	}
	if err := p.apply(&c); err != nil {
		return err
	}
	p.unsaved = append(p.unsaved, Entry{Record: r, change: &c})
	return nil
}

func (p *Partition) apply(c *change) error {
	p.Clock = c.At
	if c.Session != nil {
		if err := p.applyToSession(c.Session); err != nil {
			return err
		}
	}
	if c.Alias != nil {
		p.Aliases[c.Alias.Key] = *c.Alias
	}
	if c.Approval != nil {
		p.Approvals[c.Approval.ID] = c.Approval
	}
	for _, revoked := range c.Revoke {
		p.Revocations.add(revoked)
	}
	for _, id := range c.Restore {
		p.Revocations.remove(id, p.Clock)
	}
	if c.Incident != nil {
		p.Incidents[c.Incident.ID] = c.Incident
	}
	delete(p.Incidents, c.CloseIncident)
	return nil
}

func (p *Partition) applyToSession(c *sessionChange) error {
	key := keyOf(c.Agent, c.Name)
	place := cmp.Or(p.slots[key], &slot{})
	err := p.reload(key, place)
	if err == nil && (c.Starts || place.state == nil) {
		place.state, err = p.begin(c.Agent, c.Name)
	}
	if err != nil {
		return err
	}
	p.slots[key] = place
	place.state.apply(c)
	if c.Event != nil {
		outcome := detectors.Outcome{Event: *c.Event, Arrived: p.Clock, Facts: c.Facts, Ruling: c.Ruling}
		if !recovering(func() { p.policy.Engine.Apply(place.state.Detector, outcome) }) {
			place.state.Impaired = true
		}
		if p.policy.Config.Reviews(c.Agent) && !recovering(func() { p.noteForReview(place.state, c.Event, c.Ruling) }) {
			place.state.Impaired = true
		}
	}
	p.Agents[c.Agent] = true
	place.LastSeen, place.Retired, place.Limits, place.dirty = p.Clock.Unix(), 0, place.state.limits(), true
	p.resize(place)
	return nil
}
