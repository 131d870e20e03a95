package gate

import (
	"maps"

	"github.com/whoasked/whoasked/schema"
)

// Aside is a costly event that is judged on another goroutine, by a copy of the partition that has only its session.
// Until it is taken back, the partition may take only other agents' events and confirmations, and queries.
type Aside struct {
	// Done is closed once it can be taken back.
	Done chan struct{}

	copy    *Partition
	key     SessionKey
	verdict *schema.Verdict
	err     error
}

// SetAside begins what Event does. The partition's tallies must be safe for concurrent use.
func (p *Partition) SetAside(in Incoming) (*Aside, error) {
	gone := func(uint64, SessionKey) ([]byte, error) { return nil, nil } // what can be read is read here
	own := New(p.number, p.policy, gone)
	own.tallies, own.Clock, own.Forgotten = p.tallies, p.Clock, p.Forgotten
	own.Approvals, own.Incidents, own.Aliases = maps.Clone(p.Approvals), maps.Clone(p.Incidents), maps.Clone(p.Aliases)
	own.Revocations.Active, own.Revocations.Ended = maps.Clone(p.Revocations.Active), maps.Clone(p.Revocations.Ended)
	own.Revocations.reindex()
	a := &Aside{Done: make(chan struct{}), copy: own, key: keyOf(in.Agent, p.nameOf(in.Agent, in.Session))}
	if place := p.slots[a.key]; place != nil {
		if err := p.reload(a.key, place); err != nil {
			return nil, err
		}
		own.slots[a.key] = new(*place)
	}
	go func() {
		defer close(a.Done)
		a.verdict, a.err = own.Event(in)
	}()
	return a, nil
}

// TakeBack waits for the event, and ends as Event does.
func (p *Partition) TakeBack(a *Aside) (*schema.Verdict, error) {
	<-a.Done
	if a.err != nil {
		return nil, a.err
	}
	p.advance(a.copy.Clock)
	if place := a.copy.slots[a.key]; place != nil {
		p.slots[a.key] = place
	}
	p.resident += a.copy.resident
	maps.Copy(p.Agents, a.copy.Agents)
	for _, entry := range a.copy.Take() {
		rest := *entry.change
		rest.At, rest.Session = p.Clock, nil
		if err := p.apply(&rest); err != nil {
			return nil, err
		}
		if entry.Record != nil {
			entry.Record.Received = p.Clock
		}
		p.unsaved = append(p.unsaved, entry)
	}
	return a.verdict, nil
}
