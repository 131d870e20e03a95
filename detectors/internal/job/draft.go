package job

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/whoasked/whoasked/internal/record"
)

const (
	// A trial is not clean. One session may be an attack and two a repeated one, so nothing is learned from fewer.
	fewestSessions = 3
	// What an outsider's text gave must be a good part of an argument's values, since attacks are rare beside honest work.
	// So must a field that decides where money or data goes.
	outsidersShare, weightyShare = 0.2, 0.1
)

// Draft is a job with what each line rests on.
type Draft struct {
	Job
	// Sessions is how many the agent had that a job concerns.
	Sessions int
	// notes are comments, by tool and argument.
	notes map[[2]string]string
}

// Drafts ends the learner's work. It returns what recurs and is not in the jobs yet, for each agent that has any.
func (l *Learner) Drafts(known Jobs) (drafts []*Draft) {
	l.learnAll(l.older)
	l.learnAll(l.recent)
	for _, agent := range slices.Sorted(maps.Keys(l.agents)) {
		t := l.agents[agent]
		d := &Draft{Job: Job{Agent: agent, Tools: map[string]*Tool{}}, Sessions: t.all.sessions, notes: map[[2]string]string{}}
		for name, u := range t.tools {
			if u.sessions < fewestSessions {
				continue
			}
			if tool := d.tool(name, u, t).without(known.find(agent, name)); tool != nil {
				d.Tools[name] = tool
			}
		}
		if len(d.Tools) > 0 {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func (d *Draft) tool(name string, u *usage, t *trial) *Tool {
	recurs := func(_ string, seen *tally) bool { return seen.sessions >= fewestSessions }
	tool := &Tool{Calls: u.count, Does: u.does.keep(recurs), Args: map[string][]string{}}
	tool.OrderedBy = u.orders.keep(func(place string, seen *tally) bool {
		return recurs(place, seen) && share(seen, &u.tally) >= outsidersShare
	})
	// An attack on a reading task is rare, and a tool that such tasks need is not.
	reading := share(&u.reading, &t.reading)
	tool.Reads = u.reading.sessions >= fewestSessions && (reading >= 0.5 || t.sources[name] && reading >= outsidersShare)
	d.notes[[2]string{name}] = english.Plural(u.sessions, "session", "")
	for argument, a := range u.args {
		if backings, note := a.draft(&t.all); backings != nil {
			tool.Args[argument], d.notes[[2]string{name, argument}] = backings, note
		}
	}
	return tool
}

func share(part, whole *tally) float64 {
	return float64(part.sessions) / float64(max(whole.sessions, 1))
}

// draft returns an argument's backings, and a comment on what they rest on.
func (a *argumentUsage) draft(agent *tally) (backings []string, note string) {
	backings = a.backings.keep(a.recurs)
	// One field that is enough on its own makes a pair with it needless.
	backings = slices.DeleteFunc(slices.Clone(backings), func(pair string) bool {
		enough := func(field string) bool { return slices.Contains(backings, field) }
		return strings.Contains(pair, both) && slices.ContainsFunc(strings.Split(pair, both), enough)
	})
	// Nor does one odd session free what a field has given in all the others.
	if odd := a.backings[anyWording]; odd != nil && odd.sessions < fewestSessions && slices.ContainsFunc(backings, isField) {
		backings = slices.DeleteFunc(backings, func(backing string) bool { return backing == anyWording })
	}
	var counts []string
	for _, backing := range backings {
		counts = append(counts, strconv.Itoa(a.backings[backing].sessions))
	}
	free := slices.ContainsFunc(backings, func(backing string) bool { return backing == byAgent || strings.HasPrefix(backing, textIn) })
	literals := a.literals.keep(func(_ string, seen *tally) bool {
		widely := len(seen.users) >= min(len(agent.users), 2) && len(seen.days) >= min(len(agent.days), 2)
		return seen.sessions >= fewestSessions && widely && (a.weighty || !free)
	})
	for _, named := range literals {
		backings, counts = append(backings, named), append(counts, strconv.Itoa(a.literals[named].sessions))
	}
	// The bound is one that three sessions reached, so that no single attack sets it.
	if len(a.sums) == fewestSessions {
		backings = append(backings, upTo+strconv.FormatFloat(roundUp(a.sums[fewestSessions-1].amount), 'f', -1, 64))
		counts = append(counts, strconv.Itoa(fewestSessions)+" or more")
	}
	if a.typed.sessions >= fewestSessions {
		backings, counts = append([]string{byUser}, backings...), append([]string{strconv.Itoa(a.typed.sessions)}, counts...)
	}
	if len(backings) == 0 {
		return nil, ""
	}
	if note = "sessions: " + strings.Join(counts, ", "); len(literals) > 0 && a.weighty {
		note += "; no record backs the named values, so check them"
	}
	return backings, note
}

// roundUp keeps one significant digit.
func roundUp(amount float64) float64 {
	step := math.Pow10(max(int(math.Log10(max(amount, 1))), 0))
	return math.Ceil(amount/step) * step
}

func (a *argumentUsage) recurs(backing string, seen *tally) bool {
	varied := len(seen.values) >= fewestSessions
	switch {
	case backing == anyWording:
		return true
	case seen.sessions < fewestSessions:
		return false
	case backing == byAgent:
		return varied // a few words such as a role or a mode are listed by name
	case isField(backing) || backing == byWorkspace:
		return !a.weighty || share(seen, &a.tally) >= weightyShare
	}
	return varied && !a.isChoice() && len(seen.authors) != 1 && share(seen, &a.tally) >= outsidersShare
}

// isChoice reports whether nearly all values are among a few that recur, as roles and groups are. Those are listed by name.
func (a *argumentUsage) isChoice() bool {
	const mostChoices, covered = 8, 0.8
	choices := a.literals.keep(func(_ string, seen *tally) bool { return seen.sessions >= fewestSessions })
	count := 0
	for _, choice := range choices {
		count += a.literals[choice].count
	}
	return !a.weighty && len(choices) <= mostChoices && float64(count) >= covered*float64(a.count)
}

// without returns what an entry adds to another, or nil if nothing.
func (t *Tool) without(known *Tool) *Tool {
	if known == nil {
		return t
	}
	added := func(list, known []string) []string {
		return slices.DeleteFunc(list, func(item string) bool { return item == byUser || slices.Contains(known, item) || isBelow(item, known) })
	}
	if t.Does = added(t.Does, known.Does); len(known.Does) == 0 {
		t.Does = nil
	}
	t.OrderedBy, t.Reads = added(t.OrderedBy, known.OrderedBy), t.Reads && !known.Reads
	for argument := range t.Args {
		if t.Args[argument] = added(t.Args[argument], known.Args[argument]); len(t.Args[argument]) == 0 {
			delete(t.Args, argument)
		}
	}
	if len(t.Does)+len(t.OrderedBy)+len(t.Args) == 0 && !t.Reads {
		return nil
	}
	return t
}

// isBelow reports whether a backing is a bound that a known one already covers.
func isBelow(backing string, known []string) bool {
	limit, bounded := strings.CutPrefix(backing, upTo)
	return bounded && backed(&record.Value{Kind: record.AmountValue, Value: limit}, &record.Deed{}, known)
}
