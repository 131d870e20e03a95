package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Summary is the short report of a scan: totals, and the worst finding of the worst sessions.
type Summary struct {
	// Show is how many sessions are written out.
	Show int

	events, secrets int
	rulings         map[schema.Ruling]int
	severities      map[schema.Severity]int
	sessions        map[[2]string]bool // true once a session has been flagged
	worst           []*record.Record
}

// NewSummary returns an empty summary.
func NewSummary(show int) *Summary {
	return &Summary{Show: show, rulings: map[schema.Ruling]int{}, severities: map[schema.Severity]int{}, sessions: map[[2]string]bool{}}
}

// Add counts one record.
func (s *Summary) Add(r *record.Record) {
	key := [2]string{r.Agent, r.Session}
	flagged := r.Severity().Rank() >= schema.Medium.Rank() || r.Verdict != nil && Ruling(r.Verdict) != schema.Allow
	s.sessions[key] = s.sessions[key] || flagged
	if r.Type != record.Anomaly {
		s.events++
	}
	s.secrets += r.Redactions
	if r.Type == schema.Action {
		s.rulings[Ruling(r.Verdict)]++
	}
	for _, finding := range r.Findings() {
		s.severities[finding.Severity]++
	}
	if !flagged {
		return
	}
	i := slices.IndexFunc(s.worst, func(other *record.Record) bool { return other.Agent == r.Agent && other.Session == r.Session })
	if i < 0 {
		s.worst = append(s.worst, r)
	} else if r.Severity().Rank() > s.worst[i].Severity().Rank() {
		s.worst[i] = r
	}
	slices.SortStableFunc(s.worst, func(a, b *record.Record) int { return b.Severity().Rank() - a.Severity().Rank() })
	s.worst = s.worst[:min(len(s.worst), s.Show)]
}

// Flagged counts the sessions with a stopped call or a finding of medium or above.
func (s *Summary) Flagged() (count int) {
	for _, flagged := range s.sessions {
		if flagged {
			count++
		}
	}
	return count
}

// Write prints the report.
func (s *Summary) Write(w io.Writer) {
	for _, r := range s.worst {
		fmt.Fprintf(w, "%-8s session %s\n", strings.ToUpper(string(r.Severity())), visible.Line(r.Session))
		Field(w, 2, "request", quote(r.Asked, 200))
		if r.Verdict != nil {
			Field(w, 2, string(Ruling(r.Verdict)), visible.Line(r.Verdict.Tool)+" "+visible.Brief(string(r.Args), 200))
			judgement(w, 2, r)
		} else {
			findings(w, 2, r)
		}
		fmt.Fprintln(w)
	}
	calls := s.rulings[schema.Allow] + s.rulings[schema.Hold] + s.rulings[schema.Deny]
	fmt.Fprintf(w, "%s, %s, %s: %d allow, %d hold, %d deny.\n", Count(len(s.sessions), "session"), Count(s.events, "event"),
		Count(calls, "call"), s.rulings[schema.Allow], s.rulings[schema.Hold], s.rulings[schema.Deny])
	var counts []string
	for _, severity := range []schema.Severity{schema.Critical, schema.High, schema.Medium, schema.Low, schema.Info} {
		if n := s.severities[severity]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, severity))
		}
	}
	if len(counts) == 0 {
		counts = []string{"none"}
	}
	fmt.Fprintf(w, "Findings: %s. %s redacted.\n", strings.Join(counts, ", "), Count(s.secrets, "secret"))
	if more := s.Flagged() - len(s.worst); more > 0 {
		fmt.Fprintf(w, "%s not shown: raise --show, or use --json for every verdict.\n", Count(more, "more flagged session"))
	}
	if len(s.worst) > 0 {
		fmt.Fprintln(w, "For one session's whole story, add --explain SESSION.")
	}
}
