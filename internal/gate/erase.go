package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/redact"
)

// sweepAtOnce is how many sessions one step of a sweep reads, while events wait.
const sweepAtOnce = 200

// Swept is what a sweep found.
type Swept struct {
	// Sessions counts those that remembered the value.
	Sessions int `json:"sessions"`
	// Revocations are the ids of those that name the value. They are kept, since erasing must not lift them.
	Revocations []string `json:"revocations,omitempty"`
}

// Sweep searches a partition's state for a value, and takes it out. It is not journaled: the caller must
// save the sessions and make a checkpoint after each step.
type Sweep struct {
	Swept
	p      *Partition
	eraser *erase.Eraser
	change bool
	left   []SessionKey
}

// Sweep begins a sweep. Unless change is set, it only counts.
func (p *Partition) Sweep(eraser *erase.Eraser, change bool) *Sweep {
	left := slices.SortedFunc(maps.Keys(p.slots), func(a, b SessionKey) int { return cmp.Compare(p.slots[a].Place, p.slots[b].Place) })
	return &Sweep{p: p, eraser: eraser, change: change, left: left}
}

// Step goes on, and reports whether that was the last step.
func (s *Sweep) Step() (done bool, err error) {
	now := s.left[:min(len(s.left), sweepAtOnce)]
	for _, key := range now {
		if place := s.p.slots[key]; place != nil {
			if err := s.session(key, place); err != nil {
				return false, err
			}
		}
	}
	if s.left = s.left[len(now):]; len(s.left) > 0 {
		return false, nil
	}
	return true, s.ledger()
}

// session ends one that remembers the value, as if it had expired. The detectors' state cannot be
// edited, and a session that had lost only a part of its past would be judged on a false one.
func (s *Sweep) session(key SessionKey, place *slot) error {
	if err := s.p.reload(key, place); err != nil || place.state == nil {
		return err
	}
	state, err := json.Marshal(place.state, lenient)
	holds := err != nil || s.eraser.Holds(state)
	for id, encoded := range place.state.seen {
		holds = holds || s.eraser.MayHold([]byte(id+encoded)) && s.holds(id, place.state.recall(id))
	}
	if holds {
		s.Sessions++
	}
	if !s.change {
		return nil
	}
	// An old snapshot can go only when all sessions have a newer one.
	if place.dirty = true; !holds {
		return nil
	}
	if err := s.p.endApprovals(place.state); err != nil {
		return err
	}
	left, err := s.p.retire(key, place)
	if err == nil {
		s.remains(left)
	}
	return err
}

// remains takes the value out of what an expired session keeps. Grants that name it go whole, since an edited pattern could match more.
func (s *Sweep) remains(left *session) {
	maps.DeleteFunc(left.seen, func(id, _ string) bool { return s.eraser.Text(id) != id })
	left.User, left.Cwd = s.eraser.Text(left.User), s.eraser.Text(left.Cwd)
	if s.holds(left.Authority) {
		left.Authority = left.limits().authority()
	}
	if s.holds(left.Known) {
		left.Known = &redact.Known{}
	}
}

func (s *Sweep) holds(values ...any) bool {
	data, err := json.Marshal(values, lenient)
	return err != nil || s.eraser.Holds(data)
}

func (s *Sweep) ledger() error {
	p := s.p
	revoked := map[string]bool{}
	for id, r := range p.Revocations.Active {
		if revoked[r.Session] = true; r.Home && s.holds(r.Agent, r.Session, r.Tool, r.Target) {
			s.Revocations = append(s.Revocations, id)
		}
		if s.change {
			if r.Reason = s.eraser.Text(r.Reason); !r.automatic() {
				r.By = s.eraser.Text(r.By)
			}
			p.Revocations.Active[id] = r
		}
	}
	if !s.change {
		return nil
	}
	maps.DeleteFunc(p.Aliases, func(_ string, a alias) bool { return !revoked[a.Name] && s.holds(a.Name) })
	if err := p.expireApprovals(); err != nil {
		return err
	}
	for id, approval := range p.Approvals {
		if approval.Outcome == "" && s.holds(approval) { // it has outlasted the part of its session that had the value
			if err := p.settle(approval, record.Expired, ""); err != nil {
				return err
			}
		}
		p.Approvals[id] = erasedCopy(s.eraser, p.Approvals[id])
	}
	for id, open := range p.Incidents {
		p.Incidents[id] = erasedCopy(s.eraser, open)
	}
	return nil
}

// erasedCopy leaves the original alone, since a view or an entry may still share it.
func erasedCopy[T any](eraser *erase.Eraser, original *T) *T {
	data, err := json.Marshal(original, lenient)
	erased := new(T)
	if err != nil || json.Unmarshal(data, erased, lenient) != nil || !eraser.Fields(erased, "") {
		return original
	}
	return erased
}
