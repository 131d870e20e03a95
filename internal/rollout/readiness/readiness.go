// Package readiness answers "can we turn it on?" for each agent: what enforcing would stop, and what would stop less.
package readiness

import (
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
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
	// Unexamined counts the calls for which the patterns and the backtests had no room.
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
	// A task is what follows one of a user's requests. PerDay is the approvers' load: the holds of a day with calls.
	Tasks            int     `json:"tasks"`
	InterruptedTasks int     `json:"interrupted_tasks"`
	PerDay           float64 `json:"holds_per_day"`
	Answer           string  `json:"answer"`
	// Job is what the agent's job lacks, if anything.
	Job       *JobChange  `json:"job,omitzero"`
	Days      []*Day      `json:"days"`
	Patterns  []*Pattern  `json:"patterns"`
	Incidents []*Incident `json:"incidents"`
	// Reviews is what a model made of its holds, if one was asked.
	Reviews *report.Reviews `json:"review,omitzero"`
	// These are the times from a hold to its approval.
	MedianApproval  float64 `json:"median_approval_seconds,omitzero"`
	SlowestApproval float64 `json:"slowest_approval_seconds,omitzero"`

	days   map[string]*Day
	active map[[2]string]bool // by user and day
	// tasks says of each whether it was interrupted.
	tasks map[task]bool
	// judged are the calls that a job could change, and stopped those of them that were not allowed.
	judged, stopped []*stop
	approvals       []float64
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
