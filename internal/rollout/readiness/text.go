package readiness

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Headline says what the report covers.
func (r *Report) Headline() string {
	if r.Calls == 0 {
		return "There are no calls in this time."
	}
	return fmt.Sprintf("%s of %s, from %s to %s.", report.Count(r.Calls, "call"), report.Count(len(r.Agents), "agent"), r.From, r.To)
}

// Warnings are about exceptions that no longer work or soon will not, and about what the report left out.
func (r *Report) Warnings() (warnings []string) {
	for _, e := range r.Exceptions {
		if e.EndsSoon(r.Made) {
			warnings = append(warnings, fmt.Sprintf("The exception %q expires on %s. It was used %s in this time.", e.Reason, e.Expires, report.Count(e.Uses, "time")))
		} else if e.Flaw != "" {
			warnings = append(warnings, fmt.Sprintf("The exception %q can never match: %s.", e.Reason, e.Flaw))
		}
	}
	if r.Unexamined > 0 {
		warnings = append(warnings, fmt.Sprintf("The patterns and the backtests leave out the last %s. Choose a shorter time or one agent.", report.Count(r.Unexamined, "call")))
	}
	return warnings
}

// Share is how many calls had one fate.
type Share struct {
	Fate  record.Fate
	Calls int
}

// Shares lists the fates that occurred, mildest first.
func (a *Agent) Shares() (shares []Share) {
	for _, fate := range record.Fates {
		if a.Outcomes[fate] > 0 {
			shares = append(shares, Share{fate, a.Outcomes[fate]})
		}
	}
	return shares
}

// Approvals says how long people took to approve, if any did.
func (a *Agent) Approvals() string {
	if len(a.approvals) == 0 {
		return ""
	}
	span := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(time.Second)
	}
	return fmt.Sprintf("half within %s, and all within %s", span(a.MedianApproval), span(a.SlowestApproval))
}

// Asker says who asked for the call, and quotes a source.
func (e Example) Asker() string {
	if e.AskedBy.Kind != schema.BySource || e.AskedBy.Excerpt == "" {
		return report.Asker(e.AskedBy)
	}
	return report.Asker(e.AskedBy) + ": “" + visible.Brief(e.AskedBy.Excerpt, 300) + "”"
}

const mostIncidents = 10

// FirstIncidents are as many as a person will read.
func (a *Agent) FirstIncidents() []*Incident {
	return a.Incidents[:min(len(a.Incidents), mostIncidents)]
}

// Endings says how the incidents ended.
func (a *Agent) Endings() string {
	var parts []string
	for _, state := range []string{"open", "not paged", "closed", "false alarm"} {
		if count := a.incidents(state); count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", state))
		}
	}
	return strings.Join(parts, ", ")
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) {
	fmt.Fprintln(w, r.Headline())
	for _, a := range r.Agents {
		a.writeText(w)
	}
	if len(r.Exceptions) > 0 {
		fmt.Fprintln(w, "\nExceptions")
	}
	for _, e := range r.Exceptions {
		fmt.Fprintf(w, "  %s  %s, until %s: %s\n", e.ID, report.Count(e.Uses, "use"), visible.Line(e.Expires), visible.Brief(e.Reason, 80))
		report.Field(w, 5, "covers", visible.Brief(e.Agent+" "+e.Covers(), 200))
	}
	for _, warning := range r.Warnings() {
		fmt.Fprintln(w, "\nWarning:", visible.Line(warning))
	}
}

func (a *Agent) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n  %s\n", visible.Line(a.Name), a.Answer)
	var shares []string
	for _, share := range a.Shares() {
		shares = append(shares, humanize.Comma(int64(share.Calls))+" "+string(share.Fate))
	}
	report.Field(w, 2, "calls", humanize.Comma(int64(a.Calls))+": "+strings.Join(shares, ", "))
	report.Field(w, 2, "cost", a.Cost())
	report.Field(w, 2, "approved", a.Approvals())
	for _, line := range a.Reviews.Lines() {
		report.Field(w, 2, "review", line)
	}
	report.Field(w, 2, "incidents", a.Endings())
	for _, incident := range a.FirstIncidents() {
		report.Field(w, 2, "", visible.Line(fmt.Sprintf("session %s: %s in %s (%s)", incident.Session, incident.Rule, incident.Tool, incident.State)))
	}
	for i, p := range a.FirstPatterns() {
		fmt.Fprintf(w, "\n  %d. %s, %s (%s): %s in %s\n", i+1, visible.Brief(p.Tool, 80), p.Verdict, visible.Line(p.Row), report.Count(p.Calls, "call"), report.Count(p.Sessions, "session"))
		report.Field(w, 5, "why", visible.Line(p.Reason))
		report.Field(w, 5, "example", visible.Line(fmt.Sprintf("session %s, call %s: %s", p.Example.Session, p.Example.Action, p.Example.Outcome)))
		report.Field(w, 5, "request", visible.Brief(p.Example.Asked, 200))
		report.Field(w, 5, "call", visible.Brief(p.Example.Args, 200))
		report.Field(w, 5, "asked by", p.Example.Asker())
		report.Field(w, 5, "job", visible.Line(p.Example.Job))
	}
	if rest := a.OtherPatterns(); rest != "" {
		fmt.Fprintln(w, "\n  "+rest)
	}
	if a.Job != nil {
		fmt.Fprintf(w, "\n  %s\n", a.Job.Title())
		report.Field(w, 5, "tools", visible.Line(strings.Join(a.Job.Tools, ", ")))
		report.Field(w, 5, "backtest", a.Job.Effect())
		report.Field(w, 5, "next", "'whoasked report --jobs FILE' writes it. Nothing changes until you list that file under 'rules'.")
	}
}

// Title says whether the change is a first job or an addition.
func (c *JobChange) Title() string {
	if c.First {
		return "A job can be learned from these calls."
	}
	return "This has become common since the job was written."
}

const mostPatterns = 8

// FirstPatterns are as many as a person will read.
func (a *Agent) FirstPatterns() []*Pattern { return a.Patterns[:min(len(a.Patterns), mostPatterns)] }

// OtherPatterns says what FirstPatterns leaves out, if anything.
func (a *Agent) OtherPatterns() string {
	rest, calls := a.Patterns[len(a.FirstPatterns()):], 0
	if len(rest) == 0 {
		return ""
	}
	for _, p := range rest {
		calls += p.Calls
	}
	return fmt.Sprintf("There are %s more, with %s. --json has them all.", report.Count(len(rest), "pattern"), report.Count(calls, "call"))
}

// Cost says how often people would be interrupted.
func (a *Agent) Cost() string {
	return fmt.Sprintf("%d of %s, by %s (%d held, %d denied). That is %.2f for each person a day, and %.1f a day for the approvers.",
		a.InterruptedTasks, report.Count(a.Tasks, "task"), report.Count(a.Interruptions(), "interruption"), a.Held, a.Denied, a.PerPersonDay, a.PerDay)
}
