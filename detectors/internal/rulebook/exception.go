package rulebook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/decision"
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

// namedOnly are the rules that an exception silences only by name. Whoever allows
// a recipient does not mean to allow a secret, or a call that could not be read.
var namedOnly = []string{decision.SecretLeaving, decision.Tampering, decision.Unreadable}

func (b *Book) addException(file string, written *record.Exception) (err error) {
	if written == nil || written.Rule+written.Tool+written.Target+written.When == "" || written.Agent == "" || written.Reason == "" || written.Expires == "" {
		return errors.New("an exception needs rule, agent, expires and reason; tool, target or when may stand in for rule")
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
	e.ID = fmt.Sprintf("ex-%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{e.Rule, e.Agent, e.Tool, e.Target, e.When})))
	e.File, b.Exceptions = file, append(b.Exceptions, e)
	return nil
}

// With returns a copy of the book that also has these exceptions.
func (b *Book) With(exceptions []record.Exception) (*Book, error) {
	more := *b
	more.Exceptions = slices.Clip(more.Exceptions)
	return &more, each("exceptions", exceptions, func(e record.Exception) error { return more.addException(e.File, &e) })
}

// Applies reports whether the exception is in force for a rule's finding on an event, whatever its targets and condition.
func (e *Exception) Applies(rule string, event *schema.Event, tool string, now time.Time) bool {
	named := e.Rule == rule || e.Rule == "" && event.Type == schema.Action && !slices.Contains(namedOnly, rule)
	return named && now.Before(e.Ends) && pattern.Name(e.Agent, event.Agent) && (e.Tool == "" || pattern.Name(e.Tool, tool))
}

// Covers takes nil for a finding without targets. An exception that names only a rule covers only such a finding.
func (e *Exception) Covers(t *record.Target, cwd string) bool {
	switch {
	case t == nil:
		return e.Target == "" || e.Target == "*"
	case e.Target == "":
		return e.Tool != "" || e.When != ""
	}
	return e.Target == t.Value || e.Target == pattern.Literal(t.Value) || pattern.Permits(e.Target, *t, cwd)
}

// Flaw says why an exception can never match, or is empty. Such a one still loads, since it does no harm.
func (b *Book) Flaw(e *Exception) string {
	plainAgent := !pattern.Wild(e.Agent) && !strings.Contains(e.Agent, "?")
	own := slices.IndexFunc(b.Rules, func(rule *Rule) bool { return rule.Name == e.Rule })
	switch {
	case e.Rule != "" && !b.knows(e.Rule):
		return fmt.Sprintf("there is no rule %q", e.Rule)
	case !pattern.Valid(e.Agent) || plainAgent && !schema.ValidAgent(e.Agent):
		return fmt.Sprintf("agent %q fits no agent's name; write several as {a,b}", e.Agent)
	case !pattern.Valid(e.Tool):
		return fmt.Sprintf("tool %q is not a valid pattern", e.Tool)
	case !pattern.Valid(e.Target):
		return fmt.Sprintf("target %q is not a valid pattern", e.Target)
	case strings.HasPrefix(e.Target, "@") && strings.Contains(e.Target, ".") && !strings.Contains(e.Target, "/"):
		return fmt.Sprintf("target %q fits no address; write %q", e.Target, "*"+e.Target)
	case e.Condition != nil && e.Condition.Never():
		return "when is never true"
	case e.OnlyWithoutTargets() && slices.Contains([]string{decision.Unexplained, decision.PrivateLeaving, decision.Retry}, e.Rule):
		return "this rule's findings always have a target; give a target, a tool or when"
	case e.Rule == decision.SuspiciousSource && e.Target != "" && e.Target != "*":
		return "this rule is about a source, which has no target; use when with event.origin"
	case own >= 0 && plainAgent && !b.Rules[own].Watches(schema.Event{Type: b.Rules[own].Sequence.Ends(), Agent: e.Agent}):
		return "the rule does not apply to this agent"
	}
	return ""
}
