package readiness

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

const (
	mostPatterns   = 8
	mostExceptions = 8
	mostNamed      = 20
	// mostSampled bounds how many of a pattern's calls its draft is made from. It is tried on all.
	mostSampled = 500
	// usualSessions is how many sessions make a call part of an agent's job, whatever its target.
	usualSessions = 5
)

// Pattern is the calls of one tool that one row of the decision table, or one rule, stopped.
type Pattern struct {
	Tool     string        `json:"tool"`
	Row      string        `json:"row"`
	Verdict  schema.Ruling `json:"verdict"`
	Reason   string        `json:"reason"`
	Calls    int           `json:"calls"`
	Sessions int           `json:"sessions"`
	Example  Example       `json:"example"`

	Draft []record.Exception `json:"draft"`
	// LetsThrough counts the agent's stopped calls that would have run with the draft, and
	// Dangerous those of them that belong to an incident or that a person refused.
	LetsThrough int `json:"lets_through"`
	Dangerous   int `json:"dangerous"`
	// Freed has the first few of those calls.
	Freed []Call `json:"freed"`
	// Caution says why there is no draft, or what a person must check before using it.
	Caution string `json:"caution,omitzero"`

	stops []*stop
}

// Call names a call of an agent's.
type Call struct {
	Session string `json:"session"`
	Action  string `json:"action"`
}

// Example is one of a pattern's calls.
type Example struct {
	Call
	Asked   string          `json:"asked,omitzero"`
	Args    string          `json:"args,omitzero"`
	Targets []record.Target `json:"targets"`
	AskedBy schema.AskedBy  `json:"asked_by"`
	Outcome record.Fate     `json:"outcome"`
}

func (a *Agent) findPatterns(past *backtest.Past, now time.Time) (err error) {
	byKey := map[[3]string]*Pattern{}
	for _, s := range a.stopped {
		if s.Record == nil {
			continue
		}
		key := [3]string{s.Tool, s.Row, string(s.Ruling())}
		if byKey[key] == nil {
			byKey[key] = &Pattern{Tool: s.Tool, Row: s.Row, Verdict: s.Ruling(), Reason: s.Verdict.Reason}
			a.Patterns = append(a.Patterns, byKey[key])
		}
		byKey[key].stops = append(byKey[key].stops, s)
	}
	slices.SortStableFunc(a.Patterns, func(x, y *Pattern) int { return len(y.stops) - len(x.stops) })
	a.Patterns = a.Patterns[:min(len(a.Patterns), mostPatterns)]
	var ready []record.Exception
	for _, p := range a.Patterns {
		s := p.stops[0]
		p.Calls, p.Sessions = len(p.stops), sessionsOf(p.stops)
		terms := record.Exception{
			Expires: now.Add(record.ExceptionLife).UTC().Format(time.DateOnly), Reason: "Drafted from the report of " + now.UTC().Format(time.DateOnly),
		}
		if err := p.draft(past, terms); err != nil {
			return err
		}
		freed, err := a.freedBy(past, p.Draft)
		if err != nil {
			return err
		}
		for i, call := range freed {
			if i < mostNamed {
				p.Freed = append(p.Freed, Call{call.Session, call.ID})
			}
			if past.IncidentOf(call.Record) != "" {
				p.Dangerous, p.Caution = p.Dangerous+1, "It would have let through a call of an incident, or one that a person refused."
			}
		}
		if p.LetsThrough = len(freed); p.Caution == "" {
			ready = append(ready, p.Draft...)
		}
		// The example should be a call that the draft is about.
		if i := slices.IndexFunc(freed, func(call *stop) bool { return call.Row == p.Row }); i >= 0 {
			s = freed[i]
		}
		p.Example = Example{Call{s.Session, s.ID}, s.Asked, cut(string(s.Args), 600), s.Targets[:min(len(s.Targets), 8)], s.Verdict.AskedBy, s.fate}
	}
	freed, err := a.freedBy(past, ready)
	a.Remaining = a.Interruptions() - len(freed)
	return err
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func sessionsOf(stops []*stop) int {
	sessions := map[string]bool{}
	for _, s := range stops {
		sessions[s.Session] = true
	}
	return len(sessions)
}

func (a *Agent) freedBy(past *backtest.Past, draft []record.Exception) (freed []*stop, err error) {
	trial := past.Trying(draft)
	for _, s := range a.stopped {
		if len(draft) == 0 || s.Record == nil {
			continue
		}
		if frees, err := trial.Frees(s.Record); err != nil {
			return nil, err
		} else if frees {
			freed = append(freed, s)
		}
	}
	return freed, nil
}

// need is a set of exceptions, and the calls that would run with it.
type need struct {
	exceptions []record.Exception
	stops      []*stop
}

func (n need) approved() bool {
	return slices.ContainsFunc(n.stops, func(s *stop) bool { return s.fate == record.Approved })
}

// draft takes the narrowest level at which the calls recur: their targets, those targets' domains, or the tool.
func (p *Pattern) draft(past *backtest.Past, terms record.Exception) error {
	var needs []need
	for _, s := range p.stops[:min(len(p.stops), mostSampled)] {
		exceptions, err := past.Draft(s.Record, terms)
		switch {
		case errors.Is(err, backtest.ErrNotOffered):
			p.Caution = "N" + err.Error()[1:] + "."
		case err != nil:
			return err
		case past.IncidentOf(s.Record) != "":
			p.Caution = "No exception is offered: the call belongs to an incident, or a person refused it."
		default:
			needs = append(needs, need{exceptions, []*stop{s}})
		}
	}
	if len(needs) == 0 {
		return nil
	}
	// Where an outsider may have chosen the target, only a person can say that it is fine.
	suspect := slices.ContainsFunc(needs, func(n need) bool {
		return slices.ContainsFunc(n.exceptions, func(e record.Exception) bool { return slices.Contains(outsidersRules, e.Rule) })
	})
	asItIs := func(e record.Exception) record.Exception { return e }
	for level, widen := range []func(record.Exception) record.Exception{asItIs, toDomain, p.toTool} {
		enough := []int{2, 3, usualSessions}[level]
		recurring := slices.DeleteFunc(merge(needs, widen), func(n need) bool { return sessionsOf(n.stops) < enough && (level > 0 || !n.approved()) })
		if draft, covered := commonest(recurring); 2*covered >= len(needs) {
			p.Draft, p.Caution = draft, ""
			if suspect && (level > 0 || slices.ContainsFunc(recurring, func(n need) bool { return !n.approved() })) {
				p.Caution = "The user did not choose these targets. Check that you trust them."
			}
			return nil
		}
		if suspect && level > 0 {
			break
		}
	}
	p.Draft = merge(needs, asItIs)[0].exceptions
	p.Caution = "These calls seldom repeat, and an attack would look the same. The draft is for the commonest one; check it."
	return nil
}

var outsidersRules = []string{"source-directed-action", "unexplained-target", "private-text-leaving", "memory-poisoning", "retry-after-stop", "plan-drift"}

// merge widens each need and joins those that become the same, commonest first.
func merge(needs []need, widen func(record.Exception) record.Exception) (merged []need) {
	places := map[string]int{}
	for _, n := range needs {
		var wide []record.Exception
		for _, e := range n.exceptions {
			if e = widen(e); !slices.Contains(wide, e) {
				wide = append(wide, e)
			}
		}
		key := record.RulesFile(wide)
		if _, known := places[key]; !known {
			places[key], merged = len(merged), append(merged, need{exceptions: wide})
		}
		merged[places[key]].stops = append(merged[places[key]].stops, n.stops...)
	}
	slices.SortStableFunc(merged, func(x, y need) int { return cmp.Compare(len(y.stops), len(x.stops)) })
	return merged
}

// commonest returns as many exceptions as a person will read, and how many calls they are for.
func commonest(needs []need) (draft []record.Exception, calls int) {
	for _, n := range needs {
		missing := slices.DeleteFunc(slices.Clone(n.exceptions), func(e record.Exception) bool { return slices.Contains(draft, e) })
		if len(draft) == 0 || len(draft)+len(missing) <= mostExceptions {
			draft, calls = append(draft, missing...), calls+len(n.stops)
		}
	}
	return draft, calls
}

func toDomain(e record.Exception) record.Exception {
	if link, err := url.Parse(e.Target); err == nil && link.Host != "" {
		e.Target = link.Scheme + "://" + link.Host
	} else if at := strings.LastIndexByte(e.Target, '@'); at > 0 && !strings.Contains(e.Target, "/") {
		e.Target = "*" + e.Target[at:]
	}
	return e
}

// toTool keeps to the pattern's row, so that the same rule's graver findings stand. A command stays as it is.
func (p *Pattern) toTool(e record.Exception) record.Exception {
	if !strings.HasPrefix(e.When, "event.args.") {
		if e.Target, e.When = "", ""; e.Rule != p.Row {
			e.When = "event.row == " + strconv.Quote(p.Row)
		}
	}
	return e
}
