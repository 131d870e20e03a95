package gate

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
)

// Hits reports whether a revocation covers a recorded call. It knows nothing of the
// session, so it misses the calls of delegates, and paths that match only from the working folder.
func Hits(r record.Revocation, action *record.Record) bool {
	if action.Verdict == nil || r.Agent != "" && r.Agent != action.Agent || r.Session != "" && r.Session != action.Session {
		return false
	}
	call := usage{tool: action.Tool, effects: action.Verdict.Effects, targets: action.Targets}
	if e := action.Evidence; e != nil {
		call.consequence, call.partial = e.Consequence, e.Has(record.Unreadable)
	}
	return stops(revocation{Revocation: r}, call, func() *pattern.Index { return pattern.NewIndex(call.targets, "") })
}
