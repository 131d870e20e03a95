package gate

import (
	"maps"
	"slices"
	"time"
)

// skew is how far the clocks of the workers and of NATS may differ. Within it, a partition's clock never goes back.
const skew = time.Minute

func ahead(then, now time.Time) bool { return then.Sub(now) > skew }

// Tick moves the clock, and expires the approvals and revocations that are due.
// It is called only when nothing waits, so now is the true time and not that of a backlog.
func (p *Partition) Tick(now time.Time) error {
	if ahead(p.Clock, now) {
		if err := p.setBack(now); err != nil {
			return err
		}
	}
	p.advance(now)
	if err := p.expireApprovals(); err != nil {
		return err
	}
	return p.expireRevocations()
}

func (p *Partition) advance(now time.Time) {
	if now = now.UTC().Truncate(time.Microsecond); now.After(p.Clock) {
		p.Clock = now
	}
}

// setBack follows a clock that was wrong and has been put right. A timed revocation from the wrong time starts
// afresh. Approvals, grants and allowed calls from then have expired, since nobody knows how old they are.
func (p *Partition) setBack(now time.Time) error {
	p.Clock = time.Time{}
	p.advance(now)
	var c change
	for _, id := range slices.Sorted(maps.Keys(p.Revocations.timed)) {
		if r := p.Revocations.Active[id]; ahead(r.Created, now) {
			r.Created, r.Expires = p.Clock, p.Clock.Add(r.Expires.Sub(r.Created))
			c.Revoke = append(c.Revoke, r)
		}
	}
	return p.emit(nil, c)
}
