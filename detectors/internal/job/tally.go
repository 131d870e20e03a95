package job

import (
	"maps"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// sighting is one occurrence of something. A part that is not known is 0.
type sighting struct{ session, user, day, value, author uint64 }

func sightingOf(r *record.Record) sighting {
	seen := sighting{session: text.Hash(r.Session)}
	if r.User != "" {
		seen.user = text.Hash(r.User)
	}
	// A transcript arrives long after its calls were made.
	at := r.Received
	if r.Verdict.Mode != schema.Gated && !r.Time.IsZero() {
		at = r.Time
	}
	seen.day = uint64(at.Unix() / (24 * 60 * 60))
	return seen
}

// few counts different things, as far as any threshold goes.
type few []uint64

const mostCounted = 20

func (f *few) add(thing uint64) {
	if thing != 0 && len(*f) < mostCounted && !slices.Contains(*f, thing) {
		*f = append(*f, thing)
	}
}

// tally says how much something rests on.
type tally struct {
	count, sessions int
	last            uint64
	// different has the first sessions, since a long one may be counted again after others.
	different, users, days, values, authors few
}

func (t *tally) add(seen sighting) {
	if t.count++; seen.session != t.last {
		t.sessions, t.last = t.sessions+1, seen.session
	}
	if t.different.add(seen.session); len(t.different) < mostCounted {
		t.sessions = len(t.different)
	}
	t.users.add(seen.user)
	t.days.add(seen.day)
	t.values.add(seen.value)
	t.authors.add(seen.author)
}

// tallies counts by name. When it is full, it forgets the names that were seen least.
type tallies map[string]*tally

func (all *tallies) add(name string, seen sighting) {
	const most = 512
	if *all == nil {
		*all = tallies{}
	}
	if (*all)[name] == nil {
		if len(*all) >= most {
			for rare := 1; len(*all) > most/2; rare *= 2 {
				maps.DeleteFunc(*all, func(_ string, t *tally) bool { return t.sessions <= rare })
			}
		}
		(*all)[name] = &tally{}
	}
	(*all)[name].add(seen)
}

// keep returns the names that pass a test, in order.
func (all tallies) keep(test func(string, *tally) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !test(name, all[name]) })
}
