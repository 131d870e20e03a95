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

// Trial judges single calls by the policy of their day, with more exceptions.
type Trial struct {
	past       *Past
	exceptions []record.Exception
	candidates map[string]*policy.Policy
}

// Trying starts a trial of exceptions.
func (p *Past) Trying(exceptions []record.Exception) *Trial {
	return &Trial{p, exceptions, map[string]*policy.Policy{}}
}

// Frees reports whether a stopped call would have run.
func (t *Trial) Frees(r *record.Record) (bool, error) {
	ruling, _, err := t.rule(r)
	return ruling == schema.Allow, err
}

func (t *Trial) rule(r *record.Record) (ruling schema.Ruling, alarms []detectors.Alarm, err error) {
	before := t.past.policies[r.Verdict.Policy]
	if before == nil {
		return undetermined, nil, nil
	}
	if t.candidates[before.Digest] == nil {
		candidate := *before
		if candidate.Engine, err = before.Engine.With(t.exceptions); err != nil {
			return undetermined, nil, err
		}
		t.candidates[before.Digest] = &candidate
	}
	ruling, alarms = newJudge(NewPast(before), t.candidates[before.Digest]).assess(r)
	return ruling, alarms, nil
}

// Preview is a draft with what it would have changed.
type Preview struct {
	Exceptions []record.Exception `json:"exceptions"`
	YAML       string             `json:"yaml"`
	Backtest   Result             `json:"backtest"`
	// Changed has some of the changes, the dangerous ones first.
	Changed []Change `json:"changed"`
}

// Preview shows what the exceptions alone would have changed, whatever else the policy has been through.
func (t *Trial) Preview(ctx context.Context, log record.Log, calls Range) (Preview, error) {
	const mostChanges = 20
	p := Preview{Exceptions: t.exceptions, YAML: record.RulesFile(t.exceptions)}
	keep := func(change Change) {
		if change.Dangerous() {
			p.Changed = slices.Insert(p.Changed, 0, change)
		} else {
			p.Changed = append(p.Changed, change)
		}
		p.Changed = p.Changed[:min(len(p.Changed), mostChanges)]
	}
	var failed error
	err := log(ctx, record.Selection{Types: []schema.Type{schema.Action}, Agent: calls.Agent, Since: calls.Since, Until: calls.Until}, func(r *record.Record) {
		if r.Verdict == nil || failed != nil {
			return
		}
		after := r.Ruling()
		if after != schema.Allow {
			after, _, failed = t.rule(r)
		}
		p.Backtest.add(t.past, r, after, keep)
	})
	return p, cmp.Or(err, failed)
}
