package backtest

import (
	"cmp"
	"context"
	"slices"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Trial judges single calls by the policy of their day, with more exceptions or a wider job.
type Trial struct {
	past       *Past
	change     func(*detectors.Engine) (*detectors.Engine, error)
	candidates map[string]*policy.Policy
}

// Trying starts a trial of exceptions.
func (p *Past) Trying(exceptions ...record.Exception) *Trial {
	return &Trial{p, func(e *detectors.Engine) (*detectors.Engine, error) { return e.With(exceptions) }, map[string]*policy.Policy{}}
}

// TryingJobs starts a trial of what has been learned.
func (p *Past) TryingJobs(drafts ...*detectors.JobDraft) *Trial {
	return &Trial{p, func(e *detectors.Engine) (*detectors.Engine, error) { return e.WithJobs(drafts...), nil }, map[string]*policy.Policy{}}
}

// rule returns the new ruling on a call, and the judge that has more to say of it.
func (t *Trial) rule(r *record.Record) (ruling schema.Ruling, j *judge, err error) {
	before := t.past.policies[r.Verdict.Policy]
	if before == nil {
		return undetermined, &judge{gap: detectors.NoFacts}, nil
	}
	if t.candidates[before.Digest] == nil {
		candidate := *before
		if candidate.Engine, err = t.change(before.Engine); err != nil {
			return undetermined, nil, err
		}
		t.candidates[before.Digest] = &candidate
	}
	j = newJudge(NewPast(before), t.candidates[before.Digest])
	return j.take(r), j, nil
}

// Outcome is what a change alone would have done, whatever else the policy has been through.
type Outcome struct {
	Backtest Result `json:"backtest"`
	// Changed has some of the changes, the dangerous ones first.
	Changed []Change `json:"changed"`
}

// Add tries the change on one call, and returns its new ruling. That is empty if it is undetermined.
func (t *Trial) Add(o *Outcome, r *record.Record) (schema.Ruling, error) {
	const mostChanges = 20
	after, j, err := t.rule(r)
	if err != nil {
		return after, err
	}
	o.Backtest.add(t.past, r, after, j.gap, func(change Change) {
		if change.Dangerous() {
			o.Changed = slices.Insert(o.Changed, 0, change)
		} else {
			o.Changed = append(o.Changed, change)
		}
		o.Changed = o.Changed[:min(len(o.Changed), mostChanges)]
	})
	return after, nil
}

// Preview is a drafted exception with what it would have changed.
type Preview struct {
	Exceptions []record.Exception `json:"exceptions"`
	YAML       string             `json:"yaml"`
	// LetsThrough says in words which calls it covers.
	LetsThrough string `json:"lets_through"`
	Outcome
}

// Preview tries a draft on the stopped calls of a range. An exception stops no other.
func (p *Past) Preview(ctx context.Context, log record.Log, calls Range, draft Draft) (Preview, error) {
	exceptions := []record.Exception{draft.Exception}
	preview, trial := Preview{Exceptions: exceptions, YAML: record.RulesFile(exceptions), LetsThrough: draft.Words}, p.Trying(draft.Exception)
	var failed error
	which := record.Selection{Types: []schema.Type{schema.Action}, Agent: calls.Agent, Since: calls.Since, Until: calls.Until}
	err := log(ctx, which, func(r *record.Record) {
		switch {
		case r.Verdict == nil || failed != nil:
		case r.Ruling() == schema.Allow:
			preview.Backtest.Calls++
		default:
			_, failed = trial.Add(&preview.Outcome, r)
		}
	})
	return preview, cmp.Or(err, failed)
}
