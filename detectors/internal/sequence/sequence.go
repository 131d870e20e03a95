// Package sequence matches ordered steps, written in CEL, against a session's events.
package sequence

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/whoasked/whoasked/schema"
)

// Step selects one event.
type Step struct {
	// As names the event for later steps.
	As string `yaml:"as"`
	// Type is action unless set.
	Type schema.Type `yaml:"type"`
	When string      `yaml:"when"`
	// Where, in not_preceded_by, compares the earlier event with the last step's.
	Where string `yaml:"where"`
}

// Fields are those of an event in an expression.
var Fields = []string{"id", "agent", "user", "text", "attrs", "origin", "controller", "trusted", "private",
	"tool", "args", "effects", "targets", "external", "asked_by", "verdict", "outcome", "evidence", "row"}

type step struct {
	Step
	when, where cel.Program
	// kept are the fields that other expressions use.
	kept []string
}

// Sequence is a compiled rule.
type Sequence struct {
	// key changes with the steps, so that an edited rule ignores what the old one matched.
	key    string
	steps  []*step
	unless *step
	window time.Duration
	// reads are the fields that the steps use.
	reads []string
}

var stepName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Compile checks a rule's steps. Unless may be nil, and a zero window is the whole session.
func Compile(name string, steps []Step, unless *Step, window time.Duration) (*Sequence, error) {
	const mostSteps = 8
	if len(steps) == 0 || len(steps) > mostSteps {
		return nil, errors.New("steps: list between 1 and 8")
	}
	s, c := &Sequence{window: window}, compiler{named: map[string]*step{}}
	for i, written := range steps {
		compiled, err := c.step(written, nil)
		if err == nil && written.Where != "" {
			err = errors.New("where belongs to not_preceded_by; put the comparison in when")
		}
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		s.steps = append(s.steps, compiled)
	}
	if s.reads = c.reads; unless != nil {
		var err error
		if s.unless, err = (&compiler{named: map[string]*step{}}).step(*unless, &unless.Where); err != nil {
			return nil, fmt.Errorf("not_preceded_by: %w", err)
		}
	}
	s.key = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", name, steps, *cmp.Or(unless, &Step{}), window)))
	return s, nil
}

// Watches reports whether any step looks at events of this type.
func (s *Sequence) Watches(kind schema.Type) bool {
	return s.unless != nil && s.unless.Type == kind || slices.ContainsFunc(s.steps, func(each *step) bool { return each.Type == kind })
}

// Ends returns the type of the event on which the rule fires.
func (s *Sequence) Ends() schema.Type { return s.steps[len(s.steps)-1].Type }

type compiler struct {
	named map[string]*step
	reads []string
}

func (c *compiler) step(written Step, where *string) (s *step, err error) {
	s = &step{Step: written}
	s.Type = cmp.Or(s.Type, schema.Action)
	if !slices.Contains([]schema.Type{schema.Request, schema.Source, schema.Action, schema.Decision, schema.Message}, s.Type) {
		return nil, fmt.Errorf("type %q: use request, source, action, decision or message", s.Type)
	}
	if s.when, err = c.expression(cmp.Or(s.When, "true")); err != nil {
		return nil, fmt.Errorf("when: %w", err)
	}
	if s.As != "" {
		if !stepName.MatchString(s.As) || s.As == "event" || c.named[s.As] != nil {
			return nil, fmt.Errorf("as: %q must be a new name in lower case, other than event", s.As)
		}
		c.named[s.As] = s
	}
	if where != nil {
		if s.where, err = c.expression(cmp.Or(*where, "true")); err != nil {
			return nil, fmt.Errorf("where: %w", err)
		}
	}
	return s, nil
}
