// Package readiness answers "can we turn it on?" for each agent: what enforcing would stop, and what would stop less.
package readiness

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

// Report is the whole answer.
type Report struct {
	// From and To are the days of the first and the last call, in UTC.
	From   string   `json:"from,omitzero"`
	To     string   `json:"to,omitzero"`
	Calls  int      `json:"calls"`
	Agents []*Agent `json:"agents"`
	// Exceptions are those of the policy in force, with their uses in this time.
	Exceptions []record.ExceptionUse `json:"exceptions"`
	// Unexamined counts the stopped calls for which the patterns had no room.
	Unexamined int       `json:"unexamined,omitzero"`
	Made       time.Time `json:"made"`
}

// Agent is the answer for one agent. An interruption is a call that was, or would have been, held or denied.
type Agent struct {
	Name     string              `json:"agent"`
	Calls    int                 `json:"calls"`
	Held     int                 `json:"held"`
	Denied   int                 `json:"denied"`
	Outcomes map[record.Fate]int `json:"outcomes"`
	// PersonDays counts each person once for each day with a call. Calls without a user count as one person's.
	People       int     `json:"people"`
	PersonDays   int     `json:"person_days"`
	PerPersonDay float64 `json:"interruptions_per_person_day"`
	// Remaining counts the interruptions that the drafts without a caution would have left.
	Remaining int         `json:"interruptions_with_drafts"`
	Days      []*Day      `json:"days"`
	Patterns  []*Pattern  `json:"patterns"`
	Incidents []*Incident `json:"incidents"`
	// These are the times from a hold to its approval.
	MedianApproval  float64 `json:"median_approval_seconds,omitzero"`
	SlowestApproval float64 `json:"slowest_approval_seconds,omitzero"`

	days      map[string]*Day
	active    map[[2]string]bool // by user and day
	stopped   []*stop
	approvals []float64
}

// Interruptions counts the calls that were, or would have been, held or denied.
func (a *Agent) Interruptions() int { return a.Held + a.Denied }

// Day is one day's calls.
type Day struct {
	Date   string `json:"date"`
	Calls  int    `json:"calls"`
	Held   int    `json:"held"`
	Denied int    `json:"denied"`
}

// Incident is a session with a finding that pages.
type Incident struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	Rule    string `json:"rule"`
	Tool    string `json:"tool,omitzero"`
	// State is open, closed, false alarm, or not paged if the agent was observed or its events were scanned.
	State string `json:"state"`
}

// stop is a call that was not simply allowed. Its record is dropped if there is no room.
type stop struct {
	*record.Record
	fate             record.Fate
	ruling           schema.Ruling
	news             record.News
	arrived, expires time.Time
}

// mostKeptBytes bounds the stopped calls that are kept for the patterns.
const mostKeptBytes = 128 << 20

// Types are the records that a report needs.
var Types = []schema.Type{schema.Action, schema.Decision, record.Approval, record.Confirmation, record.Recheck, record.IncidentClosed}

// Builder takes records in order of arrival.
type Builder struct {
	past *backtest.Past
	// live says that the records are a service's, where incidents page.
	live       bool
	agents     map[string]*Agent
	gated      map[[3]string]*stop
	incidents  map[string]*Incident
	uses       map[string]record.ExceptionUse
	kept       int
	unexamined int
}

// NewBuilder takes the past of the records to come, and whether they are a service's.
func NewBuilder(past *backtest.Past, live bool) *Builder {
	return &Builder{
		past: past, live: live, agents: map[string]*Agent{}, gated: map[[3]string]*stop{},
		incidents: map[string]*Incident{}, uses: map[string]record.ExceptionUse{},
	}
}

// Add counts one record.
func (b *Builder) Add(r *record.Record) {
	if r.Type == schema.Action && r.Verdict != nil {
		b.addCall(r)
	} else if earlier := b.gated[[3]string{r.Agent, r.Session, r.Action}]; earlier != nil {
		b.follow(earlier, r)
	}
	for _, id := range r.Excepted {
		b.uses[id] = record.ExceptionUse{Uses: b.uses[id].Uses + 1, LastUsed: r.Received}
	}
	b.addIncident(r)
}

func (b *Builder) agent(name string) *Agent {
	if b.agents[name] == nil {
		b.agents[name] = &Agent{Name: name, Outcomes: map[record.Fate]int{}, days: map[string]*Day{}, active: map[[2]string]bool{}}
	}
	return b.agents[name]
}

func (b *Builder) addCall(r *record.Record) {
	// A transcript arrives long after its calls were made.
	at := r.Received
	if !r.Time.IsZero() && r.Verdict.Mode != schema.Gated {
		at = r.Time
	}
	a, date := b.agent(r.Agent), at.UTC().Format(time.DateOnly)
	if a.days[date] == nil {
		a.days[date] = &Day{Date: date}
	}
	day := a.days[date]
	a.Calls, day.Calls, a.active[[2]string{r.User, date}] = a.Calls+1, day.Calls+1, true
	s := &stop{Record: r, fate: record.FateOf(r.Ruling(), r.Verdict.Mode, 0), ruling: r.Ruling(), arrived: r.Received, expires: r.Verdict.Expires}
	switch r.Ruling() {
	case schema.Allow:
		a.Outcomes[record.Ran]++
		return
	case schema.Hold:
		a.Held, day.Held = a.Held+1, day.Held+1
	default:
		a.Denied, day.Denied = a.Denied+1, day.Denied+1
	}
	if r.Verdict.Mode == schema.Gated {
		b.gated[[3]string{r.Agent, r.Session, r.ID}] = s
	}
	const besideArguments = 4 << 10
	if b.kept += besideArguments + len(r.Args); b.kept > mostKeptBytes {
		s.Record, b.unexamined = nil, b.unexamined+1
	}
	a.stopped = append(a.stopped, s)
}

func (b *Builder) follow(s *stop, r *record.Record) {
	if s.fate == record.Waiting && r.Outcome == schema.Approved {
		a := b.agent(r.Agent)
		a.approvals = append(a.approvals, r.Received.Sub(s.arrived).Seconds())
	}
	s.news |= r.News()
	s.fate = record.FateOf(s.ruling, schema.Gated, s.news)
}

func (b *Builder) addIncident(r *record.Record) {
	incident := b.incidents[r.Incident]
	switch {
	case r.Closure != nil && incident != nil:
		if incident.State = "closed"; r.Closure.FalseAlarm {
			incident.State = "false alarm"
		}
	case r.Incident != "" && r.Severity().Pages():
		if incident == nil {
			worst := slices.IndexFunc(r.Findings(), func(f schema.Finding) bool { return f.Severity == r.Severity() })
			incident = &Incident{r.Incident, r.Session, r.Findings()[worst].Rule, r.Tool, "not paged"}
			a := b.agent(r.Agent)
			b.incidents[r.Incident], a.Incidents = incident, append(a.Incidents, incident)
		}
		if b.live && !r.Observed {
			incident.State = "open"
		}
	}
}

// Report finds the patterns, and ends the builder's work.
func (b *Builder) Report(now time.Time) (*Report, error) {
	report := &Report{Agents: slices.Collect(maps.Values(b.agents)), Unexamined: b.unexamined, Made: now.UTC().Truncate(time.Second)}
	slices.SortFunc(report.Agents, func(x, y *Agent) int { return cmp.Or(y.Interruptions()-x.Interruptions(), cmp.Compare(x.Name, y.Name)) })
	for _, a := range report.Agents {
		a.sum(now)
		if err := a.findPatterns(b.past, now); err != nil {
			return nil, err
		}
		report.Calls += a.Calls
		for _, day := range a.Days {
			report.From, report.To = min(cmp.Or(report.From, day.Date), day.Date), max(report.To, day.Date)
		}
	}
	if b.past.Current != nil {
		for _, e := range b.past.Current.Engine.Exceptions() {
			use := b.uses[e.ID]
			use.Exception = e
			report.Exceptions = append(report.Exceptions, use)
		}
	}
	return report, nil
}

func (a *Agent) sum(now time.Time) {
	for _, s := range a.stopped {
		if s.fate == record.Waiting && now.After(s.expires) {
			s.fate = record.Stopped
		}
		a.Outcomes[s.fate]++
	}
	people := map[string]bool{}
	for key := range a.active {
		people[key[0]] = true
	}
	a.People, a.PersonDays = len(people), len(a.active)
	a.PerPersonDay = float64(a.Interruptions()) / float64(max(a.PersonDays, 1))
	a.Days = slices.SortedFunc(maps.Values(a.days), func(x, y *Day) int { return cmp.Compare(x.Date, y.Date) })
	if slices.Sort(a.approvals); len(a.approvals) > 0 {
		a.MedianApproval, a.SlowestApproval = a.approvals[len(a.approvals)/2], a.approvals[len(a.approvals)-1]
	}
}
