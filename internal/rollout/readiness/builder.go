package readiness

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

// task is a session with the number of requests before a call.
type task struct {
	session uint64
	turn    int
}

// stop is a call that was not simply allowed, or that a job might stop. Its record is dropped if there is no room.
type stop struct {
	*record.Record
	fate             record.Fate
	ruling           schema.Ruling
	news             record.News
	arrived, expires time.Time
	task             task
	// repeats says that an approval of an earlier call would have covered it.
	repeats bool
}

// mostKeptBytes bounds the calls that are kept for the patterns and the backtests.
const mostKeptBytes = 128 << 20

// types are the records that a report needs.
var types = []schema.Type{
	schema.Request, schema.Action, schema.Decision, record.Approval, record.Confirmation, record.Recheck,
	record.IncidentClosed, record.Reviewed,
}

// Builder takes records in order of arrival.
type Builder struct {
	past *backtest.Past
	// live says that the records are a service's, where incidents page.
	live bool
	// only is the one agent that the report is about, if it is about one.
	only       string
	learner    detectors.Learner
	turns      map[uint64]int // by session
	agents     map[string]*Agent
	gated      map[[3]string]*stop
	incidents  map[string]*Incident
	uses       map[string]record.ExceptionUse
	kept       int
	unexamined int
}

// OfStored reports on a service's records.
func OfStored(ctx context.Context, log record.Log, calls backtest.Range) (*Report, error) {
	past, err := backtest.Recall(ctx, log, calls)
	if err != nil {
		return nil, err
	}
	b := NewBuilder(past, calls.Agent, true)
	if err := log(ctx, record.Selection{Types: types, Agent: calls.Agent, Since: calls.Since, Until: calls.Until}, b.Add); err != nil {
		return nil, err
	}
	return b.Report(time.Now())
}

// NewBuilder takes the past of the records to come, the one agent that they are of if any, and whether they are a service's.
func NewBuilder(past *backtest.Past, only string, live bool) *Builder {
	return &Builder{
		past: past, only: only, live: live, turns: map[uint64]int{}, agents: map[string]*Agent{}, gated: map[[3]string]*stop{},
		incidents: map[string]*Incident{}, uses: map[string]record.ExceptionUse{},
	}
}

// Add counts one record.
func (b *Builder) Add(r *record.Record) {
	if slices.Contains(detectors.LearnedFrom, r.Type) {
		b.learner.Add(r)
	}
	if r.Type == schema.Request {
		b.turns[sessionOf(r)]++
	} else if r.Type == schema.Action && r.Verdict != nil {
		b.addCall(r)
	} else if earlier := b.gated[[3]string{r.Agent, r.Session, r.Action}]; earlier != nil {
		b.follow(earlier, r)
	}
	if r.Review != nil {
		a := b.agent(r.Agent)
		a.Reviews = cmp.Or(a.Reviews, &report.Reviews{})
		a.Reviews.Add(r)
	}
	for _, id := range r.Excepted {
		b.uses[id] = record.ExceptionUse{Uses: b.uses[id].Uses + 1, LastUsed: r.Received}
	}
	b.addIncident(r)
}

var seed = maphash.MakeSeed()

func sessionOf(r *record.Record) uint64 {
	return maphash.Comparable(seed, [2]string{r.Agent, r.Session})
}

func (b *Builder) agent(name string) *Agent {
	if b.agents[name] == nil {
		b.agents[name] = &Agent{Name: name, Outcomes: map[record.Fate]int{}, days: map[string]*Day{}, active: map[[2]string]bool{}, tasks: map[task]bool{}}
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
	session := sessionOf(r)
	s.task, s.repeats = task{session, b.turns[session]}, r.Verdict.Repeats != ""
	stopped := s.ruling != schema.Allow
	a.tasks[s.task] = a.tasks[s.task] || stopped && !s.repeats
	switch {
	case !stopped:
		a.Outcomes[record.Ran]++
	case s.repeats:
	case s.ruling == schema.Hold:
		a.Held, day.Held = a.Held+1, day.Held+1
	default:
		a.Denied, day.Denied = a.Denied+1, day.Denied+1
	}
	if stopped || r.Evidence != nil && r.Evidence.Consequence.AtLeast(record.Routine) {
		b.keep(a, s)
	}
}

func (b *Builder) keep(a *Agent, s *stop) {
	const besideArguments = 4 << 10
	stopped, room := s.ruling != schema.Allow, mostKeptBytes
	if stopped && s.Verdict.Mode == schema.Gated {
		b.gated[[3]string{s.Agent, s.Session, s.ID}] = s
	}
	if !stopped {
		room /= 2 // the rest is for the stopped ones, which say more
	}
	if size := besideArguments + len(s.Args); b.kept+size <= room {
		b.kept += size
	} else {
		s.Record, b.unexamined = nil, b.unexamined+1
	}
	if stopped {
		a.stopped = append(a.stopped, s)
	}
	if stopped || s.Record != nil {
		a.judged = append(a.judged, s)
	}
}

func (b *Builder) follow(s *stop, r *record.Record) {
	if s.fate == record.Waiting && r.Outcome == schema.Approved && !r.ByModel() {
		a := b.agent(r.Agent)
		a.approvals = append(a.approvals, r.Received.Sub(s.arrived).Seconds())
	}
	s.news = s.news.Then(r.News())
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
		a.findPatterns()
		report.Calls += a.Calls
		for _, day := range a.Days {
			report.From, report.To = min(cmp.Or(report.From, day.Date), day.Date), max(report.To, day.Date)
		}
	}
	if b.past.Current != nil {
		if err := b.addPolicy(report); err != nil {
			return nil, err
		}
	}
	for _, a := range report.Agents {
		a.Answer = a.answer()
	}
	return report, nil
}

// addPolicy adds what the jobs in force lack, and the exceptions of the agents that the report is about.
func (b *Builder) addPolicy(report *Report) error {
	engine := b.past.Current.Engine
	for _, draft := range engine.Learned(&b.learner) {
		if err := b.agent(draft.Agent).tryJob(b.past, draft); err != nil {
			return err
		}
	}
	for _, e := range engine.Exceptions() {
		if b.only == "" || pattern.Name(e.Agent, b.only) {
			use := b.uses[e.ID]
			use.Exception = e
			report.Exceptions = append(report.Exceptions, use)
		}
	}
	return nil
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
	a.Tasks, a.PerDay = len(a.tasks), float64(a.Held)/float64(max(len(a.days), 1))
	for _, interrupted := range a.tasks {
		if interrupted {
			a.InterruptedTasks++
		}
	}
	a.Days = slices.SortedFunc(maps.Values(a.days), func(x, y *Day) int { return cmp.Compare(x.Date, y.Date) })
	if slices.Sort(a.approvals); len(a.approvals) > 0 {
		a.MedianApproval, a.SlowestApproval = a.approvals[len(a.approvals)/2], a.approvals[len(a.approvals)-1]
	}
}
