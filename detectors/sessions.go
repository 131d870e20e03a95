package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
)

// LinksSessions reports whether an event of one session can change a verdict in another, through a budget or a wide revocation.
func (e *Engine) LinksSessions() bool {
	revokesWidely := func(rule *rulebook.Rule) bool { return rule.Does.Revoke != "" && rule.Does.Revoke != "session" }
	return len(e.book.Budgets) > 0 || slices.ContainsFunc(e.book.Rules, revokesWidely)
}
