package readiness

import (
	"fmt"

	"github.com/whoasked/whoasked/internal/report"
)

// An agent is ready when none of these is passed.
const (
	// mostTasks is the share of tasks that are interrupted.
	mostTasks = 0.1
	// mostPerPerson is the interruptions for each user a day, and mostPerDay those that all its approvers get in a day.
	mostPerPerson, mostPerDay = 1.0, 20.0
)

// objection says why some interruptions are too many, or is empty.
func (a *Agent) objection(tasks, interruptions int) string {
	switch calls := float64(interruptions); {
	case float64(tasks) > mostTasks*float64(a.Tasks):
		return fmt.Sprintf("%d of %s would be interrupted", tasks, report.Count(a.Tasks, "task"))
	case calls > mostPerPerson*float64(a.PersonDays):
		return "each person would be interrupted more than once a day"
	case calls > mostPerDay*float64(len(a.Days)):
		return fmt.Sprintf("approvers would be asked %.0f times a day", calls/float64(len(a.Days)))
	}
	return ""
}

// answer says whether the agent can be enforced.
func (a *Agent) answer() string {
	var answer string
	switch objection := a.objection(a.InterruptedTasks, a.Interruptions()); {
	case a.Interruptions() == 0:
		answer = "Ready: enforcing would have stopped nothing."
	case objection == "":
		answer = fmt.Sprintf("Ready: %d of %s would be interrupted.", a.InterruptedTasks, report.Count(a.Tasks, "task"))
	case a.Job != nil && a.objection(a.Job.After, a.Job.Interruptions) == "":
		answer = "Not ready: " + objection + ". The job that can be learned from these calls would mend that."
	default:
		answer = "Not ready: " + objection + "."
	}
	if open := a.incidents("open"); open > 0 {
		answer += " Close " + report.Count(open, "open incident") + " before you turn it on."
	}
	// A trial pages nobody, so there is nothing to list or close.
	if unpaged := a.incidents("not paged"); unpaged > 0 {
		answer += " " + report.Count(unpaged, "session") + " would have paged; read them with 'whoasked explain'."
	}
	return answer
}

func (a *Agent) incidents(state string) (count int) {
	for _, incident := range a.Incidents {
		if incident.State == state {
			count++
		}
	}
	return count
}
