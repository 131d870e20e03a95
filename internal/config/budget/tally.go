package budget

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/whoasked/whoasked/schema"
)

const (
	// A window is kept in parts, so a tally's size does not depend on its calls. A call counts for up to one part too long.
	parts = 100
	// rememberedChanges covers what a worker can have counted and not yet journaled when it dies.
	rememberedChanges = 128
	// A part further ahead than this comes from a clock that was wrong, and not from a worker that is behind.
	farAhead = 24 * time.Hour
)

// Tally is what one agent has used of one budget. Its JSON is a stored format.
type Tally struct {
	// Parts are by their end, in Unix milliseconds.
	Parts map[int64]part `json:"parts"`
	// Changes are the ids of the last changes, so that a call that is judged again after a crash counts once.
	Changes []string `json:"changes,omitempty"`
}

type part struct {
	Calls int             `json:"calls"`
	Sum   decimal.Decimal `json:"sum,omitzero"`
}

// Tallies is where all workers keep count. Update must let no other change come between
// its read and its write, and may call change more than once for that.
type Tallies interface {
	Update(key string, change func(*Tally)) error
}

// Memory is Tallies for one goroutine.
type Memory map[string]*Tally

// Update changes a tally in place.
func (m Memory) Update(key string, change func(*Tally)) error {
	if m[key] == nil {
		m[key] = &Tally{}
	}
	change(m[key])
	return nil
}

// Call says which call is counted, and when.
type Call struct {
	// ID is unique to this change of the count. It may be empty where nothing is done twice.
	ID string
	At time.Time
	// Stoppable says that the call will not run if it is denied, and so will not count then.
	Stoppable bool
}

// Take counts a call, and returns the objections to it. If one denies a stoppable call, nothing is counted.
func Take(tallies Tallies, charges []Charge, call Call) (objections []Excess, err error) {
	for i, charge := range charges {
		var excess *Excess
		denied := func() bool { return call.Stoppable && excess != nil && excess.Ruling == schema.Deny }
		err := tallies.Update(charge.Key, func(t *Tally) {
			used := t.used(charge, call.At)
			if !t.has(call.ID) {
				used = used.plus(1, charge.Amount)
			}
			if excess = charge.excess(used.Calls, used.Sum); !denied() {
				t.add(charge, call, 1, charge.Amount)
			}
		})
		if err != nil {
			return nil, err
		}
		if excess != nil {
			objections = append(objections, *excess)
		}
		if denied() {
			if call.ID != "" {
				call.ID += "-"
			}
			return objections, Recount(tallies, charges[:i], call, -1)
		}
	}
	return objections, nil
}

// Recount gives back what a call took at call.At, with sign -1, or takes it without judging, with sign 1.
func Recount(tallies Tallies, charges []Charge, call Call, sign int) error {
	for _, charge := range charges {
		amount := charge.Amount.Mul(decimal.NewFromInt(int64(sign)))
		if err := tallies.Update(charge.Key, func(t *Tally) { t.add(charge, call, sign, amount) }); err != nil {
			return err
		}
	}
	return nil
}

// TakeDeferred counts the deferred amounts of a call that counts, and makes them part of its charges.
func TakeDeferred(tallies Tallies, charges []Charge, call Call) error {
	for i, charge := range charges {
		if charge.Deferred.IsZero() {
			continue
		}
		if err := tallies.Update(charge.Key, func(t *Tally) { t.add(charge, call, 0, charge.Deferred) }); err != nil {
			return err
		}
		charges[i].Amount, charges[i].Deferred = charge.Deferred, charge.Amount
	}
	return nil
}

func (p part) plus(calls int, amount decimal.Decimal) part {
	if p.Calls += calls; !amount.IsZero() { // adding decimals allocates, and a backtest does it for each part of each call
		p.Sum = p.Sum.Add(amount)
	}
	return p
}

func (c Charge) partOf(at time.Time) int64 {
	length := max(c.Per/parts, 1)
	return (at.UnixMilli()/length + 1) * length
}

func (t *Tally) has(id string) bool { return id != "" && slices.Contains(t.Changes, id) }

// used drops what has left the window, and adds up the rest.
func (t *Tally) used(charge Charge, now time.Time) (total part) {
	current := charge.partOf(now)
	for _, end := range slices.Collect(maps.Keys(t.Parts)) {
		p := t.Parts[end]
		if end+charge.Per <= now.UnixMilli() {
			delete(t.Parts, end)
		} else if end > current+farAhead.Milliseconds() {
			delete(t.Parts, end)
			t.Parts[current] = t.Parts[current].plus(p.Calls, p.Sum)
		}
	}
	for _, p := range t.Parts {
		total = total.plus(p.Calls, p.Sum)
	}
	return total
}

func (t *Tally) add(charge Charge, call Call, calls int, amount decimal.Decimal) {
	end := charge.partOf(call.At)
	after := t.Parts[end].plus(calls, amount)
	if t.has(call.ID) || after.Calls < 0 || after.Sum.IsNegative() {
		return
	}
	if t.Parts == nil {
		t.Parts = map[int64]part{}
	}
	if t.Parts[end] = after; call.ID != "" {
		t.Changes = append(t.Changes[max(0, len(t.Changes)+1-rememberedChanges):], call.ID)
	}
}
