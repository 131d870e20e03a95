package rulebook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// Exception is one entry of a rules file, ready to be matched.
type Exception struct {
	record.Exception
	// Condition is nil without When.
	Condition *sequence.Condition
}

var (
	// namedRules are those that an exception silences only by name. Whoever allows a recipient
	// does not mean to allow a secret, another account, or a call that could not be read.
	namedRules = []string{policy.SecretLeaving, policy.Tampering, policy.Unreadable, policy.Conflicting}
	// namedRows hold by the user's own word, or for an order that hides.
	// Like those that deny, they give way only to an exception that names the row.
	namedRows = []string{"forbidden", "only-reading", "covert-order"}
)

func (b *Book) addException(file string, written *record.Exception) (err error) {
	if written == nil || written.Rule == "" && len(written.Rows) == 0 && written.OnlyWithoutTargets() || written.Agent == "" || written.Reason == "" || written.Expires == "" {
		return errors.New("an exception needs rule, agent, expires and reason; rows, tool, target or when may stand in for rule")
	}
	e := &Exception{Exception: *written}
	if e.Ends, err = time.Parse(time.RFC3339, e.Expires); err != nil {
		if e.Ends, err = time.Parse(time.DateOnly, e.Expires); err != nil {
			return errors.New("expires: write a date such as 2030-01-31, or an RFC 3339 time")
		}
		e.Ends = e.Ends.AddDate(0, 0, 1)
	}
	if e.When != "" {
		if e.Condition, err = sequence.CompileCondition(e.When); err != nil {
			return fmt.Errorf("when: %w", err)
		}
	}
	// The id leaves out the end and the reason, so that an extended exception keeps its uses.
	e.ID = fmt.Sprintf("ex-%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", slices.Concat([]string{e.Rule, e.Agent, e.Tool, e.Target, e.When}, e.Rows, e.Targets))))
	e.File, b.Exceptions = file, append(b.Exceptions, e)
	return nil
}

// With returns a copy of the book that also has these exceptions.
func (b *Book) With(exceptions []record.Exception) (*Book, error) {
	more := *b
	more.Exceptions = slices.Clip(more.Exceptions)
	return &more, each("exceptions", exceptions, func(e record.Exception) error { return more.addException(e.File, &e) })
}

// Applies reports whether the exception is in force for a row's finding on an event, whatever its targets and condition.
func (e *Exception) Applies(row, rule string, event *schema.Event, tool string, now time.Time) bool {
	inForce := now.Before(e.Ends) && pattern.Name(e.Agent, event.Agent) && (e.Tool == "" || pattern.Name(e.Tool, tool))
	return inForce && e.isFor(row, rule, event.Type)
}

// isFor reports whether the exception was made for a row. An operator's own rule is a row of the same name.
func (e *Exception) isFor(row, rule string, on schema.Type) bool {
	builtIn := policy.Find(row)
	switch {
	case len(e.Rows) > 0:
		return slices.Contains(e.Rows, row) && (e.Rule == "" || policy.Matter(e.Rule) == policy.Matter(rule))
	case builtIn == nil:
		return e.Rule == rule || e.Rule == "" && on == schema.Action && rule == NeedsApproval
	case builtIn.Ruling() == schema.Deny || slices.Contains(namedRows, row):
		return false
	case e.Rule == "":
		return !slices.Contains(namedRules, rule)
	}
	return e.Rule == rule || builtIn.Doubt && policy.Matter(e.Rule) == policy.Matter(rule)
}

// Covers takes nil for a finding without targets. An exception that names only a rule covers only such a finding.
func (e *Exception) Covers(t *record.Target, cwd string) bool {
	patterns := e.Patterns()
	switch {
	case t == nil:
		return len(patterns) == 0 || slices.Contains(patterns, "*")
	case len(patterns) == 0:
		return !e.OnlyWithoutTargets()
	}
	return slices.ContainsFunc(patterns, func(p string) bool {
		return p == t.Value || p == pattern.Literal(t.Value) || pattern.Permits(p, *t, cwd)
	})
}

// Overlaps reports whether the exception is in force, and may be for some of the same calls as a saved one. It cannot compare conditions.
func (e *Exception) Overlaps(saved record.Exception, now time.Time) bool {
	isFor := func(name string) bool {
		rule := name
		if row := policy.Find(name); row != nil {
			rule = row.Rule
		}
		return e.Applies(name, rule, &schema.Event{Type: schema.Action, Agent: saved.Agent}, saved.Tool, now)
	}
	rows := saved.Rows
	for _, row := range policy.Table {
		if len(saved.Rows) == 0 && row.Rule == saved.Rule {
			rows = append(rows, row.Name)
		}
	}
	covers := func(value string) bool {
		return slices.ContainsFunc([]string{"email", "url", "path"}, func(kind string) bool { return e.Covers(&record.Target{Kind: kind, Value: value}, "") })
	}
	return slices.ContainsFunc(rows, isFor) && (len(saved.Patterns()) == 0 || slices.ContainsFunc(saved.Patterns(), covers))
}

// Flaw says why an exception can never match, or is empty. Such a one still loads, since it does no harm.
func (b *Book) Flaw(e *Exception) string {
	plainAgent := !pattern.Wild(e.Agent) && !strings.Contains(e.Agent, "?")
	broken := slices.IndexFunc(e.Patterns(), func(p string) bool { return !pattern.Valid(p) })
	own := slices.IndexFunc(b.Rules, func(rule *Rule) bool { return rule.Name == e.Rule })
	switch {
	case e.Rule != "" && !b.knows(e.Rule):
		return fmt.Sprintf("there is no rule %q", e.Rule)
	case !pattern.Valid(e.Agent) || plainAgent && !schema.ValidAgent(e.Agent):
		return fmt.Sprintf("agent %q fits no agent's name; write several as {a,b}", e.Agent)
	case !pattern.Valid(e.Tool):
		return fmt.Sprintf("tool %q is not a valid pattern", e.Tool)
	case broken >= 0:
		return fmt.Sprintf("target %q is not a valid pattern", e.Patterns()[broken])
	case strings.HasPrefix(e.Target, "@") && strings.Contains(e.Target, ".") && !strings.Contains(e.Target, "/"):
		return fmt.Sprintf("target %q fits no address; write %q", e.Target, "*"+e.Target)
	case e.Condition != nil && e.Condition.Never():
		return "when is never true"
	case e.OnlyWithoutTargets() && slices.Contains([]string{policy.Unexplained, policy.PrivateLeaving, policy.Retry}, e.Rule):
		return "this rule's findings always have a target; give a target, a tool or when"
	case e.Rule == policy.SuspiciousSource && e.Target != "" && e.Target != "*":
		return "this rule is about a source, which has no target; use when with event.origin"
	case own >= 0 && plainAgent && !b.Rules[own].Watches(schema.Event{Type: b.Rules[own].Sequence.Ends(), Agent: e.Agent}):
		return "the rule does not apply to this agent"
	}
	return ""
}
