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
		warnings = append(warnings, fmt.Sprintf("The patterns leave out the last %s. Choose a shorter time or one agent.", report.Count(r.Unexamined, "interruption")))
	}
	return warnings
}

// quiet is the most interruptions for each person a day that the report calls few.
const quiet = 1.0

// Answer says whether the agent can be enforced.
func (a *Agent) Answer() string {
	var unsettled int
	for _, incident := range a.Incidents {
		if incident.State == "open" || incident.State == "not paged" {
			unsettled++
		}
	}
	answer := "Tune first: people would be interrupted more than once a day."
	switch {
	case a.Interruptions() == 0:
		answer = "Ready: enforcing would have stopped nothing."
	case a.PerPersonDay <= quiet:
		answer = "Ready: people would be interrupted once a day or less."
	case float64(a.Remaining) <= quiet*float64(a.PersonDays):
		answer = "Ready with the drafted exceptions: people would then be interrupted once a day or less."
	}
	if unsettled > 0 {
		answer += " Look into " + report.Count(unsettled, "incident") + " before you turn it on."
	}
	return answer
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
	if a.Outcomes[record.Approved] == 0 {
		return ""
	}
	span := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(time.Second)
	}
	return fmt.Sprintf("half within %s, and all within %s", span(a.MedianApproval), span(a.SlowestApproval))
}

// Effect says what a pattern's draft would have done.
func (p *Pattern) Effect() string {
	effect := "This would have let " + report.Count(p.LetsThrough, "stopped call") + " through"
	if p.Dangerous > 0 {
		return fmt.Sprintf("%s, %d of them rightly stopped.", effect, p.Dangerous)
	}
	return effect + ", and no call of an incident."
}

// Asker says who asked for the call, and quotes a source.
func (e Example) Asker() string {
	if e.AskedBy.Kind != schema.BySource || e.AskedBy.Excerpt == "" {
		return report.Asker(e.AskedBy)
	}
	return report.Asker(e.AskedBy) + ": “" + visible.Brief(e.AskedBy.Excerpt, 300) + "”"
}

// YAML is the draft's entries for a rules file.
func (p *Pattern) YAML() string {
	return strings.TrimPrefix(record.RulesFile(p.Draft), "exceptions:\n")
}

// WriteDrafts writes a rules file. A draft with a caution is in it as a comment, for a person to check and take up.
func (r *Report) WriteDrafts(w io.Writer) error {
	file := "exceptions:\n"
	for _, a := range r.Agents {
		for _, p := range a.Patterns {
			if len(p.Draft) == 0 {
				continue
			}
			file += fmt.Sprintf("  # %s\n", strings.TrimSpace(p.Effect()+" "+p.Caution))
			file += fmt.Sprintf("  # An example is the call %q in the session %q.\n", p.Example.Action, p.Example.Session)
			for line := range strings.Lines(p.YAML()) {
				if p.Caution != "" {
					line = "#" + line
				}
				file += line
			}
		}
	}
	_, err := io.WriteString(w, file)
	return err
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
		count := 0
		for _, incident := range a.Incidents {
			if incident.State == state {
				count++
			}
		}
		if count > 0 {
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
	}
	for _, warning := range r.Warnings() {
		fmt.Fprintln(w, "\nWarning:", visible.Line(warning))
	}
}

func (a *Agent) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n  %s\n", visible.Line(a.Name), a.Answer())
	var shares []string
	for _, share := range a.Shares() {
		shares = append(shares, humanize.Comma(int64(share.Calls))+" "+string(share.Fate))
	}
	report.Field(w, 2, "calls", humanize.Comma(int64(a.Calls))+": "+strings.Join(shares, ", "))
	report.Field(w, 2, "cost", fmt.Sprintf("%s (%d held, %d denied), or %.2f for each person a day over %s. The drafts without a caution would leave %d.",
		report.Count(a.Interruptions(), "interruption"), a.Held, a.Denied, a.PerPersonDay, report.Count(a.PersonDays, "person-day"), a.Remaining))
	report.Field(w, 2, "approved", a.Approvals())
	report.Field(w, 2, "incidents", a.Endings())
	for _, incident := range a.FirstIncidents() {
		report.Field(w, 2, "", visible.Line(fmt.Sprintf("session %s: %s in %s (%s)", incident.Session, incident.Rule, incident.Tool, incident.State)))
	}
	for i, p := range a.Patterns {
		fmt.Fprintf(w, "\n  %d. %s, %s (%s): %s in %s\n", i+1, visible.Brief(p.Tool, 80), p.Verdict, visible.Line(p.Row), report.Count(p.Calls, "call"), report.Count(p.Sessions, "session"))
		report.Field(w, 5, "why", visible.Line(p.Reason))
		report.Field(w, 5, "example", visible.Line(fmt.Sprintf("session %s, call %s: %s", p.Example.Session, p.Example.Action, p.Example.Outcome)))
		report.Field(w, 5, "request", visible.Brief(p.Example.Asked, 200))
		report.Field(w, 5, "call", visible.Brief(p.Example.Args, 200))
		report.Field(w, 5, "asked by", p.Example.Asker())
		if len(p.Draft) > 0 {
			report.Field(w, 5, "draft", p.Effect())
			for line := range strings.Lines(p.YAML()) {
				fmt.Fprintf(w, "%13s%s", "", line) // its values are quoted, with control characters escaped
			}
		}
		report.Field(w, 5, "caution", p.Caution)
	}
}
