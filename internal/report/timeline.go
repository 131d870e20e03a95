package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Timeline writes one session's records in order, with who asked for each call and why it was ruled so.
func Timeline(w io.Writer, records []record.Record) {
	const indent = 10
	first, user := records[0], ""
	if i := slices.IndexFunc(records, func(r record.Record) bool { return r.User != "" }); i >= 0 {
		user = ", user " + visible.Brief(records[i].User, 80)
	}
	fmt.Fprintf(w, "Session %s of agent %s%s, %s UTC\n\n", visible.Line(first.Session), first.Agent, user, first.Received.Format(time.DateOnly))
	news := map[string]record.News{}
	for i := range records {
		news[records[i].Action] = news[records[i].Action].Then(records[i].News())
	}
	for i := range records {
		r := &records[i]
		if r.Type == schema.Message && r.Text == "" && len(r.Findings()) == 0 {
			continue
		}
		Field(w, 0, r.Received.Format(time.TimeOnly), Kind(r)+" "+visible.Brief(r.ID, 40)+" "+Gist(r, 400))
		if apart(r.Received, r.Time) {
			Field(w, indent, "time", r.Time.UTC().Format(time.DateTime)+" by its own account")
		}
		if r.Verdict != nil {
			Field(w, indent, "verdict", verdictLine(r.Verdict))
			if r.Type == schema.Action {
				Field(w, indent, "fate", string(record.FateOf(r.Ruling(), r.Verdict.Mode, news[r.ID])))
			}
			judgement(w, indent, r)
		}
		findings(w, indent, r)
		if r.Type != record.Revoked && r.Type != record.Restored && r.Revocation != nil {
			Field(w, indent, "revoked", Scope(r.Revocation.Scope)+" ("+r.Revocation.ID+")")
		}
	}
}

func verdictLine(v *schema.Verdict) string {
	modes := map[schema.Mode]string{
		schema.Gated:    "the agent waited for this",
		schema.Reported: "reported after the fact, so it stopped nothing",
		schema.Observed: "only observed, so the answer was allow",
	}
	return fmt.Sprintf("%s of %v; %s", strings.ToUpper(string(Ruling(v))), v.Effects, modes[v.Mode])
}

// apart reports whether a record's own time says more than its arrival does.
func apart(received, own time.Time) bool {
	return !own.IsZero() && received.Sub(own).Abs() > time.Minute
}

// Arrival writes when a record came, and its own time too if that differs, as in an imported history.
func Arrival(received, own time.Time) string {
	if apart(received, own) {
		return received.Format(time.DateTime) + " (dated " + own.UTC().Format(time.DateTime) + ")"
	}
	return received.Format(time.DateTime)
}

// Kind is a record's type as a label.
func Kind(r *record.Record) string { return strings.ToUpper(visible.Line(string(r.Type))) }

// Gist says in one line what a record is about.
func Gist(r *record.Record, limit int) string {
	var parts []string
	switch r.Type {
	case schema.Request, schema.Message:
		parts = []string{r.Role, quote(r.Text, limit)}
		if r.Grants != nil {
			parts = append(parts, "with "+Count(len(r.Grants), "grant"))
		}
	case schema.Source:
		parts = []string{r.Origin, humanize.Bytes(uint64(r.Size)), quote(r.Text, limit)}
	case schema.Action:
		parts = []string{r.Tool, string(r.Args)}
	case schema.Plan:
		for _, step := range r.Steps {
			parts = append(parts, step.Tool)
		}
	case record.Refused:
		parts = []string{r.Refusal.Message}
	case record.Revoked, record.Restored:
		parts = []string{r.Revocation.ID, Scope(r.Revocation.Scope), quote(r.Revocation.Reason, limit)}
	case record.IncidentClosed:
		parts = []string{r.Incident, map[bool]string{true: "as a false alarm"}[r.Closure.FalseAlarm], quote(r.Closure.Note, limit)}
	case record.Erasure:
		return visible.Brief(fmt.Sprintf("%s %s by %s", r.ID, r.Result, r.By), limit)
	case record.Reviewed:
		parts = []string{r.Tool, r.Action, Review(r.Review)}
	case record.PolicyChange:
		parts = []string{r.Digest}
	default:
		parts = []string{r.Tool, r.Action, cmp.Or(string(r.Outcome), r.Result)}
	}
	for _, key := range slices.Sorted(maps.Keys(r.Detail)) {
		parts = append(parts, key+"="+r.Detail[key])
	}
	if r.By != "" {
		parts = append(parts, "by "+r.By)
	}
	return visible.Brief(strings.Join(parts, " "), limit+20)
}
