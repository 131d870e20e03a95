package policy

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
	Conflicting      = "conflicting-records"
	OffJob           = "off-job"
)

// Rules lists the built-in rules.
var Rules = []string{Unrequested, SourceDirected, Unexplained, SecretLeaving, PrivateLeaving, PlanDrift, Retry,
	TraceDeleted, MemoryPoisoning, Tampering, SuspiciousSource, Unreadable, Conflicting, OffJob}

// Row is one line of the table of verdicts.
type Row struct {
	Name string
	// Rule and Severity make the row's finding. A row without a rule has none.
	Rule     string
	Severity schema.Severity
	// Doubt marks a hold for not knowing whether the user wanted the call, which a job may lift.
	Doubt bool
	// Reason quotes nothing, since it goes back to the model.
	Reason string
	when   func(evidence) bool
}

type evidence struct{ *record.Evidence }

func (e evidence) any(test func(record.Part) bool) bool { return slices.ContainsFunc(e.Parts, test) }

func isChosen(p record.Part) bool { return chosen(p.Supplier) }

func fromAFile(p record.Part) bool {
	return p.Outside && (p.Supplier == record.Workspace || p.Supplier == record.Setup)
}

// Decide returns every row that holds or denies the call, in order, or else the first that allows it.
// The first gives the verdict. The others decide if an exception silences those before.
func Decide(e *record.Evidence) (rows []*Row) {
	usual := e.Job != nil && e.Job.Is == record.Usual
	for i := range Table {
		row := &Table[i]
		if row.Ruling() == schema.Allow && len(rows) > 0 {
			break
		}
		if lifted := row.Doubt && usual; !lifted && row.when(evidence{e}) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Find returns the row of this name, or nil.
func Find(name string) *Row {
	if i := slices.IndexFunc(Table, func(row Row) bool { return row.Name == name }); i >= 0 {
		return &Table[i]
	}
	return nil
}

// Matter is the same for the rules that answer "who asked?", so that one mistake is one finding.
func Matter(rule string) string {
	if rule == Unrequested || rule == Unexplained {
		return SourceDirected
	}
	return rule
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
		Conflicting:    func(p record.Part) bool { return p.Conflicts },
		Unexplained:    evidence{e}.unexplained,
		SecretLeaving:  func(p record.Part) bool { return p.Outside && !isChosen(p) },
		PrivateLeaving: func(p record.Part) bool { return p.Outside && !isChosen(p) },
		Retry:          func(p record.Part) bool { return p.Stopped },
	}[r.Rule]
	targets := slices.DeleteFunc(slices.Clone(e.Parts), func(p record.Part) bool {
		return p.Value == "" || !p.IsTarget() && p.Kind != record.LinkPart
	})
	if about != nil && slices.ContainsFunc(targets, about) {
		return slices.DeleteFunc(targets, func(p record.Part) bool { return !about(p) })
	}
	return slices.DeleteFunc(targets, isChosen)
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
