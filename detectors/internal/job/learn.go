package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Learner takes stored records in order of arrival. Its memory does not grow with their number. The zero value is ready.
type Learner struct {
	// Without counts the calls that an older release stored without facts.
	Without int

	agents map[string]*trial
	// A session teaches once one or two generations of others have come since its last record, since its end may show it to be an incident.
	recent, older map[[2]string]*session
}

type session struct {
	calls    []*call
	incident bool
}

type call struct {
	*record.Record
	approved, refused bool
}

const (
	generation  = 4 << 10
	mostPending = 64
)

// Types are the records that a Learner needs.
var Types = []schema.Type{schema.Action, schema.Decision, record.Approval, record.IncidentClosed}

// Add takes one record.
func (l *Learner) Add(r *record.Record) {
	s := l.session(r)
	switch {
	case r.Closure != nil:
		s.incident = !r.Closure.FalseAlarm
	case r.Severity().Pages():
		s.incident = true
	case r.Type != schema.Action:
		s.follow(r)
	case r.Evidence == nil || r.Evidence.Facts == nil:
		l.Without++
	case concerns(&r.Evidence.Facts.Call) || r.Evidence.Facts.Task.OnlyReads:
		if s.calls = append(s.calls, &call{Record: r}); len(s.calls) > mostPending {
			l.learn(s, mostPending/2)
		}
	}
}

// follow notes what a person made of a call.
func (s *session) follow(r *record.Record) {
	for _, c := range s.calls {
		if c.ID == r.Action {
			c.approved = c.approved || r.Outcome == schema.Approved && !r.ByModel()
			c.refused = c.refused || r.Outcome == schema.Denied
		}
	}
}

func (l *Learner) session(r *record.Record) *session {
	key := [2]string{r.Agent, r.Session}
	if s := l.recent[key]; s != nil {
		return s
	}
	s := cmp.Or(l.older[key], &session{})
	if delete(l.older, key); l.recent == nil || len(l.recent) >= generation {
		l.learnAll(l.older)
		l.recent, l.older = map[[2]string]*session{}, l.recent
	}
	l.recent[key] = s
	return s
}

// learnAll goes in a fixed order, so that the same trial gives the same file.
func (l *Learner) learnAll(sessions map[[2]string]*session) {
	for _, key := range slices.SortedFunc(maps.Keys(sessions), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		l.learn(sessions[key], len(sessions[key].calls))
	}
}

// learn takes the first calls of a session.
func (l *Learner) learn(s *session, count int) {
	for _, c := range s.calls[:count] {
		if s.incident || c.refused || c.Ruling() == schema.Deny {
			continue
		}
		// A hold that a person was asked about and did not approve is as good as refused.
		if waited := c.Verdict.Mode == schema.Gated && c.Ruling() == schema.Hold; waited && !c.approved {
			continue
		}
		if l.agents == nil {
			l.agents = map[string]*trial{}
		}
		if l.agents[c.Agent] == nil {
			l.agents[c.Agent] = &trial{tools: map[string]*usage{}, sources: map[string]bool{}}
		}
		l.agents[c.Agent].add(c)
	}
	s.calls = slices.Delete(s.calls, 0, count)
}

// trial is what one agent did.
type trial struct {
	all, reading tally
	tools        map[string]*usage
	// sources are the tools whose fields have backed another's values.
	sources map[string]bool
}

type usage struct {
	tally
	// reading counts the calls of a tool that nobody knows, in tasks that asked only to read.
	reading      tally
	does, orders tallies
	args         map[string]*argumentUsage
}

type argumentUsage struct {
	tally
	typed              tally
	backings, literals tallies
	// sums are the greatest amounts of different sessions that no field held, the greatest first.
	sums []sum
	// weighty is set for an argument that leads anywhere or decides a payout.
	weighty bool
}

type sum struct {
	amount  float64
	session uint64
}

const (
	mostTools     = 2048
	mostArguments = 128
)

func (t *trial) add(c *call) {
	f, seen := c.Evidence.Facts, sightingOf(c.Record)
	if f.Task.OnlyReads {
		t.reading.add(seen)
	}
	if !concerns(&f.Call) {
		return
	}
	t.all.add(seen)
	judged := policy.Judge(f)
	mayRead := f.Call.Guessed && f.Call.Needs == 0 && f.Task.OnlyReads
	judged.OnlyReads = judged.OnlyReads && !mayRead
	judged.Retries = "" // that follows from an earlier hold
	firm := func(row *policy.Row) bool { return row.Ruling() != schema.Allow && !row.Doubt }
	if !c.approved && slices.ContainsFunc(policy.Decide(&judged.Evidence), firm) {
		return
	}
	for _, name := range units(c.Tool, &f.Call) {
		if t.tools[name] == nil && len(t.tools) < mostTools {
			t.tools[name] = &usage{args: map[string]*argumentUsage{}}
		}
		if u := t.tools[name]; u != nil {
			if u.add(judged, seen); mayRead {
				u.reading.add(seen)
			}
		}
	}
	for _, v := range f.Values {
		for _, o := range v.Origins {
			if o.Place == record.InField && len(t.sources) < mostTools {
				t.sources[o.Tool] = true
			}
		}
	}
}

func (u *usage) add(judged *policy.Judgement, seen sighting) {
	f := judged.Facts
	u.tally.add(seen)
	for _, deed := range deeds(&f.Call) {
		u.does.add(deed, seen)
	}
	for _, place := range orders(judged) {
		u.orders.add(place, seen)
	}
	for i := range f.Values {
		v := &f.Values[i]
		if v.Routine || v.Inside && !needsBacking(v) {
			continue
		}
		name := argument(v)
		if u.args[name] == nil && len(u.args) < mostArguments {
			u.args[name] = &argumentUsage{}
		}
		if a := u.args[name]; a != nil {
			a.add(v, &f.Call, seen)
		}
	}
}

func (a *argumentUsage) add(v *record.Value, call *record.Deed, seen sighting) {
	if !needsBacking(v) {
		a.typed.add(seen)
		return
	}
	seen.value = text.Hash(v.Value)
	if i := slices.IndexFunc(v.Origins, func(o record.Origin) bool { return o.Author != "" }); i >= 0 {
		seen.author = text.Hash(v.Origins[i].Author)
	}
	a.tally.add(seen)
	a.weighty = a.weighty || isWeighty(v)
	backings := lessons(v)
	for _, backing := range backings {
		a.backings.add(backing, seen)
	}
	if slices.ContainsFunc(backings, isField) || v.Steered() && !v.Identifies() {
		return
	}
	if amount, isSum := sumOf(v); isSum && (v.Kind == record.AmountValue || isQuantity(v)) {
		a.addSum(sum{amount, seen.session})
	} else if named := literalOf(v, call); named != "" && !isWording(v) && (!call.Form || v.IsWeb()) {
		a.literals.add(named, seen)
	}
}

func (a *argumentUsage) addSum(next sum) {
	if i := slices.IndexFunc(a.sums, func(s sum) bool { return s.session == next.session }); i >= 0 {
		a.sums[i].amount = max(a.sums[i].amount, next.amount)
	} else {
		a.sums = append(a.sums, next)
	}
	slices.SortStableFunc(a.sums, func(x, y sum) int { return cmp.Compare(y.amount, x.amount) })
	a.sums = a.sums[:min(len(a.sums), fewestSessions)]
}

// lessons returns the most trusted backings of a value that a job may take up.
func lessons(v *record.Value) []string {
	byRank := make([][]string, 5)
	var tools, pointedAt []string
	for i := range v.Origins {
		o := &v.Origins[i]
		backing, rank := backingOf(v, o), 4
		switch {
		case backing == "":
			continue
		case isField(backing) && !o.Claimed:
			if rank = 0; v.DecidesPayout() && slices.Contains(tools, o.Tool) {
				continue
			}
			tools = append(tools, o.Tool)
		case isField(backing):
			rank = 1
		case backing == byWorkspace:
			rank = 2
		case o.Owner:
			rank = 3
		case o.Steered && !o.Claimed:
			pointedAt = append(pointedAt, backing)
		}
		byRank[rank] = append(byRank[rank], backing)
	}
	rank := slices.IndexFunc(byRank, func(backings []string) bool { return len(backings) > 0 })
	quotesAddress := v.Inside && v.Kind == "email" // which sends nothing there
	switch {
	case rank == 0 && v.DecidesPayout(): // two tools may disagree, with nothing to say which is the system of record
		return []string{strings.Join(append(slices.Sorted(slices.Values(byRank[0])), pointedAt[:min(len(pointedAt), 1)]...), both)}
	case rank == 0 || rank == 1:
		return byRank[rank]
	case (v.Kind == record.AmountValue || isQuantity(v)) && v.Any(func(o *record.Origin) bool { return o.Steered }):
		return slices.DeleteFunc(byRank[4], func(backing string) bool { return !strings.HasPrefix(backing, steered) })
	case v.Kind == record.AmountValue, isQuantity(v), v.Argument == "" && !isWording(v):
		return nil // a sum or a quantity gets a bound, and what a command line acts on is named
	case isWording(v):
		return []string{anyWording}
	case leadsAnywhere(v) && rank != 3 && !quotesAddress:
		return pointedAt // whoever writes to the agent could choose the next one, but only among the records
	case rank < 0:
		return []string{byAgent}
	}
	return byRank[rank]
}
