// Package backtest judges stored calls again under another policy, from the facts that are stored with
// each verdict. Where that is not enough, a call is undetermined. Nothing is guessed.
package backtest

import (
	"cmp"
	"context"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Range says which calls to judge. Each field that is set narrows it.
type Range struct {
	Agent        string
	Since, Until time.Time
}

// Holds reports whether a scanned record's own time is in the range.
func (calls Range) Holds(r *record.Record) bool {
	at := cmp.Or(r.Time, r.Received)
	return !at.Before(calls.Since) && (calls.Until.IsZero() || at.Before(calls.Until))
}

// Change is a call that would get another verdict.
type Change struct {
	Agent   string        `json:"agent"`
	Session string        `json:"session"`
	Action  string        `json:"action"`
	Tool    string        `json:"tool"`
	Before  schema.Ruling `json:"before"`
	After   schema.Ruling `json:"after"`
	// Incident is set for a call of an incident that was no false alarm, and for one that a person refused.
	Incident string `json:"incident,omitzero"`
}

// Dangerous reports whether a call that was rightly stopped would now run.
func (c Change) Dangerous() bool { return c.Incident != "" && c.After == schema.Allow }

// Result counts the calls.
type Result struct {
	Calls        int `json:"calls"`
	Undetermined int `json:"undetermined"`
	// Gaps counts those by their cause.
	Gaps     map[detectors.Gap]int `json:"undetermined_because,omitempty"`
	Looser   int                   `json:"looser"`
	Stricter int                   `json:"stricter"`
	// Dangerous counts the changes that are.
	Dangerous int `json:"dangerous"`
	// Stopped counts the calls that the candidate is known to hold or deny.
	Stopped int `json:"stopped"`
}

// Inconclusive reports whether so many calls are undetermined that the counts prove nothing.
func (r Result) Inconclusive() bool { return 20*r.Undetermined > r.Calls }

// Run judges the calls in a range by the candidate, and hands over each change as it is found.
func (p *Past) Run(ctx context.Context, log record.Log, candidate *policy.Policy, calls Range, changed func(Change)) (result Result, err error) {
	p.policies[candidate.Digest] = candidate // the stored copy is redacted, which can change a rule
	j := newJudge(p, candidate)
	which := record.Selection{Types: j.types(), Agent: calls.Agent, Until: calls.Until}
	if !calls.Since.IsZero() {
		which.Since = calls.Since.Add(-j.lookBack())
	}
	err = log(ctx, which, func(r *record.Record) {
		after := j.take(r)
		if r.Type != schema.Action || r.Verdict == nil || r.Received.Before(calls.Since) {
			return
		}
		result.add(p, r, after, j.gap, changed)
	})
	return result, err
}

func (r *Result) add(past *Past, call *record.Record, after schema.Ruling, gap detectors.Gap, changed func(Change)) {
	if r.Calls++; after.Stricter(schema.Allow) && call.Verdict.Repeats == "" {
		r.Stopped++
	}
	switch before := call.Ruling(); {
	case after == undetermined:
		if r.Undetermined++; r.Gaps == nil {
			r.Gaps = map[detectors.Gap]int{}
		}
		r.Gaps[gap]++
		return
	case after == before:
		return
	case after.Stricter(before):
		r.Stricter++
	default:
		r.Looser++
	}
	change := Change{call.Agent, call.Session, call.ID, call.Tool, call.Ruling(), after, past.IncidentOf(call)}
	if change.Dangerous() {
		r.Dangerous++
	}
	changed(change)
}
