package detectors

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/schema"
)

// RuleResult is the result of one example of an operator's rule.
type RuleResult struct {
	File, Rule, Example string
	Err                 error
}

// TestRules runs the examples that operators' rules carry.
func (e *Engine) TestRules() (results []RuleResult) {
	// An example shows what its rule does, whatever silences it today.
	for _, rule := range e.book.Rules {
		book, tried := *e.book, *rule
		tried.Observe, tried.Agents = false, nil
		book.Rules, book.Exceptions = []*rulebook.Rule{&tried}, nil
		alone := Engine{book: &book, domains: e.domains}
		for _, example := range rule.Examples {
			results = append(results, RuleResult{rule.File, rule.Name, example.Name, alone.try(&tried, example)})
		}
	}
	return results
}

func (e *Engine) try(rule *rulebook.Rule, example rulebook.Example) error {
	s, now, fired := &Session{}, time.Unix(0, 0), false
	for _, step := range example.Parsed {
		now = now.Add(step.After)
		in := Input{Event: step.Event, Redacted: step.Event, Arrived: now, Redact: func(s string) string { return s }}
		if in.Event.Type == schema.Action {
			in.Call = e.Classify(s, in.Event.Tool, in.Event.Args)
		}
		result := e.Assess(s, in)
		if i := slices.IndexFunc(result.Findings, func(f schema.Finding) bool { return f.Rule == rule.Name }); i >= 0 {
			if fired = true; result.Findings[i].Summary != rule.Summary {
				return fmt.Errorf("event %s: %s", in.Event.ID, result.Findings[i].Summary)
			} else if !*example.Fires {
				return fmt.Errorf("it fired on event %s, and should stay quiet", in.Event.ID)
			}
		}
		e.Apply(s, Outcome{Event: in.Event, Arrived: now, Facts: result.Facts, Ruling: result.Ruling})
	}
	if *example.Fires && !fired {
		return errors.New("it stayed quiet, and should fire")
	}
	return nil
}
