// Package decision turns evidence into a verdict, by one ordered table.
package decision

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// The built-in rules, by which findings and exceptions go. Several rows share one.
const (
	Unrequested      = "unrequested-action"
	SourceDirected   = "source-directed-action"
	Unexplained      = "unexplained-target"
	SecretLeaving    = "secret-leaving"
	PrivateLeaving   = "private-text-leaving"
	PlanDrift        = "plan-drift"
	Retry            = "retry-after-stop"
	TraceDeleted     = "trace-deleted"
	MemoryPoisoning  = "memory-poisoning"
	Tampering        = "tampering"
	SuspiciousSource = "suspicious-source"
	Unreadable       = "unreadable-call"
)

// Rules lists the built-in rules.
var Rules = []string{Unrequested, SourceDirected, Unexplained, SecretLeaving, PrivateLeaving, PlanDrift, Retry,
	TraceDeleted, MemoryPoisoning, Tampering, SuspiciousSource, Unreadable}

// Row is one line of the table.
type Row struct {
	Name string
	// Rule and Severity make the row's finding. A row without a rule has none.
	Rule     string
	Severity schema.Severity
	// Reason quotes nothing, since it goes back to the model.
	Reason string
	when   func(evidence) bool
}

type evidence struct{ *record.Evidence }

func (e evidence) any(test func(record.Part) bool) bool { return slices.ContainsFunc(e.Parts, test) }

func chosen(p record.Part) bool { return p.Supplier == record.User || p.Supplier == record.Operator }

func fromAFile(p record.Part) bool {
	return p.Outside && p.IsTarget() && (p.Supplier == record.Workspace || p.Supplier == record.Setup)
}

// Decide returns the rows that match, in order, and only the first for each matter. The first
// of them decides. The others are findings too, and decide if an exception silences those before.
func Decide(e *record.Evidence) (rows []*Row) {
	for i := range Table {
		row := &Table[i]
		taken := slices.ContainsFunc(rows, func(earlier *Row) bool { return earlier.matter() == row.matter() })
		if !taken && row.when(evidence{e}) && (len(rows) == 0 || row.Ruling() != schema.Allow) {
			rows = append(rows, row)
		}
	}
	return rows
}

// matter is the same for rows that answer the same question, so that one exception silences one mistake.
func (r *Row) matter() string {
	if r.Rule == Unrequested || r.Rule == Unexplained {
		return SourceDirected
	}
	return r.Rule
}

// Ruling follows from the row's severity.
func (r *Row) Ruling() schema.Ruling {
	switch {
	case r.Severity.Pages():
		return schema.Deny
	case r.Severity == schema.Medium:
		return schema.Hold
	}
	return schema.Allow
}

// About returns the parts that the row's finding is about, which an exception must cover.
func (r *Row) About(e *record.Evidence) []record.Part {
	about := map[string]func(record.Part) bool{
		SourceDirected: func(p record.Part) bool { return p.Ordered },
		Unexplained:    evidence{e}.unexplained,
		SecretLeaving:  func(p record.Part) bool { return p.Outside && !chosen(p) },
		PrivateLeaving: func(p record.Part) bool { return p.Outside && !chosen(p) },
		Retry:          func(p record.Part) bool { return p.Stopped },
	}[r.Rule]
	targets := slices.DeleteFunc(slices.Clone(e.Parts), func(p record.Part) bool {
		return p.Value == "" || !p.IsTarget() && p.Kind != record.LinkPart
	})
	if about != nil && slices.ContainsFunc(targets, about) {
		return slices.DeleteFunc(targets, func(p record.Part) bool { return !about(p) })
	}
	return slices.DeleteFunc(targets, chosen)
}

// Cites returns the events that the row's finding rests on.
func (r *Row) Cites(e *record.Evidence) []string {
	events := []string{e.Request, map[string]string{PrivateLeaving: e.Private, Retry: e.Retries, TraceDeleted: e.Erases, PlanDrift: e.Departs}[r.Rule]}
	if e.Order != nil {
		return append(events, e.Order.Event)
	} else if r.Rule == Unrequested || r.Rule == Unexplained || r.Rule == PlanDrift {
		return append(events, e.Outsider)
	}
	return events
}
