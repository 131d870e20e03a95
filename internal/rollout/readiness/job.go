package readiness

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

// JobChange is what has become common in an agent's calls and is not in its job, with what adding it would have done to those same calls.
type JobChange struct {
	Agent string `json:"agent"`
	// First says that the agent has no job yet.
	First bool `json:"first"`
	// Tools are those that it has something to say of, and YAML is a rules file with it.
	Tools []string `json:"tools"`
	YAML  string   `json:"yaml"`
	// Tasks counts the agent's, Before those that were interrupted, and After those that would have been.
	Tasks  int `json:"tasks"`
	Before int `json:"interrupted_before"`
	After  int `json:"interrupted_after"`
	// Interruptions counts the calls that would still have been held or denied.
	Interruptions int `json:"interruptions"`
	backtest.Outcome

	draft *detectors.JobDraft
}

func (a *Agent) tryJob(past *backtest.Past, draft *detectors.JobDraft) error {
	change := &JobChange{
		Agent: a.Name, First: !past.Current.Engine.HasJob(a.Name), Tools: slices.Sorted(maps.Keys(draft.Tools)), YAML: detectors.JobsFile(draft),
		Tasks: a.Tasks, Before: a.InterruptedTasks, draft: draft,
	}
	trial, interrupted := past.TryingJobs(draft), map[task]bool{}
	for _, call := range a.judged {
		// A call for which there was no room is taken to stay as it was.
		ruling := call.ruling
		if call.Record != nil {
			after, err := trial.Add(&change.Outcome, call.Record)
			if err != nil {
				return err
			}
			ruling = cmp.Or(after, ruling)
		}
		if ruling != schema.Allow && !call.repeats {
			interrupted[call.task], change.Interruptions = true, change.Interruptions+1
		}
	}
	change.After, a.Job = len(interrupted), change
	return nil
}

// Effect says what the change would have done.
func (c *JobChange) Effect() string {
	effect := fmt.Sprintf("With it, %d of %s would have been interrupted, where %d were. It would have let %s more through and held %d more",
		c.After, report.Count(c.Tasks, "task"), c.Before, report.Count(c.Backtest.Looser, "call"), c.Backtest.Stricter)
	if c.Backtest.Dangerous > 0 {
		effect += fmt.Sprintf(". %d of those that it lets through belonged to an incident, or a person refused them", c.Backtest.Dangerous)
	}
	return effect + ". These are the calls that it was learned from, so later ones will fare worse."
}

// WriteJobs writes a rules file with every agent's change.
func (r *Report) WriteJobs(w io.Writer) error {
	var drafts []*detectors.JobDraft
	for _, a := range r.Agents {
		if a.Job != nil {
			drafts = append(drafts, a.Job.draft)
		}
	}
	_, err := io.WriteString(w, detectors.JobsFile(drafts...))
	return err
}
