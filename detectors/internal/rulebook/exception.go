package rulebook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
)

// Exception silences one rule for one agent and target, for a time.
type Exception struct {
	Rule    string `yaml:"rule"`
	Agent   string `yaml:"agent"`
	Target  string `yaml:"target"`
	Expires string `yaml:"expires"`
	Reason  string `yaml:"reason"`

	file string
	end  time.Time
}

func (b *Book) addException(file string, e *Exception) (err error) {
	if e == nil || e.Rule == "" || e.Agent == "" || e.Reason == "" || e.Expires == "" {
		return errors.New("an exception needs rule, agent, expires and reason")
	}
	if e.end, err = time.Parse(time.RFC3339, e.Expires); err != nil {
		if e.end, err = time.Parse(time.DateOnly, e.Expires); err != nil {
			return errors.New("expires: write a date such as 2030-01-31, or an RFC 3339 time")
		}
		e.end = e.end.AddDate(0, 0, 1)
	}
	e.file, b.Exceptions = file, append(b.Exceptions, e)
	return nil
}

// Excepts returns an exception that silences a finding, or nil. Every target needs
// one, and an exception without a target covers only a finding without any.
func (b *Book) Excepts(rule, agent string, targets []record.Target, cwd string, now time.Time) (found *Exception) {
	covered := func(test func(*Exception) bool) bool {
		i := slices.IndexFunc(b.Exceptions, func(e *Exception) bool {
			return e.Rule == rule && now.Before(e.end) && pattern.Name(e.Agent, agent) && test(e)
		})
		if i >= 0 {
			found = b.Exceptions[i]
		}
		return i >= 0
	}
	if len(targets) == 0 {
		covered(func(e *Exception) bool { return e.Target == "" || e.Target == "*" })
	}
	for _, t := range targets {
		if !covered(func(e *Exception) bool {
			return e.Target == t.Value || e.Target == Literal(t.Value) || e.Target != "" && pattern.Permits(e.Target, t, cwd)
		}) {
			return nil
		}
	}
	return found
}

// Literal is the pattern for one target, so that a "*" in it cannot widen an exception.
func Literal(target string) string {
	special := `\*[{?`
	if strings.Contains(target, "://") {
		special = `\*[{` // a URL's pattern ends at its "?"
	}
	var escaped strings.Builder
	for _, r := range target {
		if strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// Draft writes exceptions as a rules file.
func Draft(exceptions ...Exception) string {
	draft := "exceptions:\n"
	for _, e := range exceptions {
		draft += fmt.Sprintf("  - rule: %q\n    agent: %q\n    target: %q\n    expires: %q\n    reason: %q\n", e.Rule, e.Agent, e.Target, e.Expires, e.Reason)
	}
	return draft
}
