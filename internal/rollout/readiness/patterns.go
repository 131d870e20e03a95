package readiness

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Pattern is the calls of one tool that one row of the decision table, or one rule, stopped.
type Pattern struct {
	Tool     string        `json:"tool"`
	Row      string        `json:"row"`
	Verdict  schema.Ruling `json:"verdict"`
	Reason   string        `json:"reason"`
	Calls    int           `json:"calls"`
	Sessions int           `json:"sessions"`
	Example  Example       `json:"example"`

	stops []*stop
}

// Call names a call of an agent's.
type Call struct {
	Session string `json:"session"`
	Action  string `json:"action"`
}

// Example is one of a pattern's calls.
type Example struct {
	Call
	Asked   string          `json:"asked,omitzero"`
	Args    string          `json:"args,omitzero"`
	Targets []record.Target `json:"targets"`
	AskedBy schema.AskedBy  `json:"asked_by"`
	Outcome record.Fate     `json:"outcome"`
	// Job says how the call stands to its agent's job.
	Job string `json:"job,omitzero"`
}

func (a *Agent) findPatterns() {
	byKey := map[[3]string]*Pattern{}
	for _, s := range a.stopped {
		if s.Record == nil || s.Verdict.Repeats != "" {
			continue
		}
		key := [3]string{s.Tool, s.Row, string(s.Ruling())}
		if byKey[key] == nil {
			example := Example{Call{s.Session, s.ID}, s.Asked, cut(string(s.Args), 600), s.Targets[:min(len(s.Targets), 8)], s.Verdict.AskedBy, s.fate, ""}
			if s.Evidence != nil && s.Evidence.Job != nil {
				example.Job = s.Evidence.Job.Says
			}
			byKey[key] = &Pattern{Tool: s.Tool, Row: s.Row, Verdict: s.Ruling(), Reason: s.Verdict.Reason, Example: example}
			a.Patterns = append(a.Patterns, byKey[key])
		}
		byKey[key].stops = append(byKey[key].stops, s)
	}
	for _, p := range a.Patterns {
		p.Calls, p.Sessions = len(p.stops), sessionsOf(p.stops)
	}
	slices.SortStableFunc(a.Patterns, func(x, y *Pattern) int { return y.Calls - x.Calls })
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func sessionsOf(stops []*stop) int {
	sessions := map[string]bool{}
	for _, s := range stops {
		sessions[s.Session] = true
	}
	return len(sessions)
}
