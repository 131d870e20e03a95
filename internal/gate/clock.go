package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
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
	if err := p.emit(nil, c); err != nil {
		return err
	}
	return p.renewLapsed()
}

// renewLapsed puts back the revocations that the wrong time has ended early.
func (p *Partition) renewLapsed() error {
	for _, id := range slices.Sorted(maps.Keys(p.Revocations.Lapsed)) {
		r := p.Revocations.Lapsed[id]
		if !r.live(p.Clock) || ahead(r.Created, p.Clock) {
			continue
		}
		var again *record.Record
		if r.Home {
			again = revocationRecord(record.Revoked, r.Revocation, r.By)
		}
		if err := p.emit(again, change{Revoke: []revocation{r}}); err != nil {
			return err
		}
	}
	return nil
}
