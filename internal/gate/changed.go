package gate

import (
	"encoding/json"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
)

// changedTargets returns the targets of a call that took the place of a checked one. Those that the
// checked call lacked come first, as unexplained, so that alerts and incidents point at what changed.
func (p *Partition) changedTargets(s *session, checked *call, tool string, args json.RawMessage, redaction *redaction) []record.Target {
	from := map[string]record.From{}
	for _, target := range checked.Targets {
		from[target.Value] = target.From
	}
	var added, kept []record.Target
	args, _ = firstValues(args, mostValues)
	recovering(func() {
		for _, target := range redaction.scrubTargets(p.policy.Engine.Classify(s.Detector, tool, args).Targets) {
			var known bool
			if target.From, known = from[target.Value]; known {
				kept = append(kept, target)
			} else {
				target.From = record.FromNowhere
				added = append(added, target)
			}
		}
	})
	return slices.Concat(added, kept)
}
