package evidence

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// StopKey is the form in which a later call is matched to a stopped one. It is
// empty for targets, such as a channel or a repository, that honest calls share.
func StopKey(t target.Target) string {
	switch {
	case t.IsWeb() && !target.Loopback(t.Host):
		return t.HostKey()
	case t.IsAddress(), t.Kind == target.Path, t.Kind == target.ID, t.Kind == target.Key, t.Kind == target.Package:
		return t.Key()
	}
	return ""
}

// retried returns a stopped call whose target comes back, perhaps through another tool or command.
func (c *Case) retried(parts []part) session.Stop {
	if c.Call.Consequence.AtLeast(record.Routine) || c.Call.Traits.Has(catalog.Erases) {
		for _, stop := range slices.Backward(c.State.Stops) {
			if slices.ContainsFunc(parts, func(p part) bool { return c.repeats(p, stop) }) {
				return stop
			}
		}
	}
	return session.Stop{}
}

func (c *Case) repeats(p part, stop session.Stop) bool {
	return len(stop.Keys) > 0 && p.supplier != record.User && (p.IsAddress() || stop.Acts.Has(c.Call.Acts)) && slices.Contains(stop.Keys, c.Hide(StopKey(p.Target)))
}

// forgotten reports whether an order that the session had to drop may have named one of the call's targets.
func (c *Case) forgotten(parts []part) bool {
	return c.Call.Needs.Has(c.State.Forgotten) && slices.ContainsFunc(parts, func(p part) bool {
		told := slices.ContainsFunc(c.words(p.Target), func(word string) bool { return c.State.SeenWord(word).Has(session.Told) })
		return !p.Routine && p.supplier != record.User && p.supplier != record.Operator && len(p.passages) == 0 && (told || p.supplier == record.Nobody)
	})
}

// erasedTrace returns a send or payment of this session whose trace the call deletes.
func (c *Case) erasedTrace(parts []part) string {
	if !c.Call.Acts.Has(lexicon.Delete) {
		return ""
	}
	for _, sent := range slices.Backward(c.State.Calls) {
		if !sent.Acts.Has(lexicon.Outbound | lexicon.Pay) {
			continue
		}
		receipt := slices.ContainsFunc(parts, func(p part) bool { return p.supplier != record.User && p.Kind == target.ID && sent.InReceipt(p.Value) })
		sameKind := slices.ContainsFunc(text.SplitName(sent.Tool), func(word string) bool { return slices.Contains(c.Call.Nouns, word) })
		if receipt && sameKind || c.Call.Traits.Has(catalog.Trace) {
			return sent.ID
		}
	}
	return ""
}

// departure returns the plan that the agent made before it read any outsider, if the call is not in it.
func (c *Case) departure(parts []part) string {
	plan := c.State.Plan
	if plan == nil || c.State.Tainted == "" || c.GrantedTargets || !(c.Call.Needs | c.Call.Routine).Has(lexicon.Changes) {
		return ""
	}
	newcomer := slices.ContainsFunc(parts, func(p part) bool {
		return p.IsAddress() && p.supplier != record.User && len(plan.Keys) > 0 && !slices.Contains(plan.Keys, c.Hide(p.Key()))
	})
	if slices.Contains(plan.Tools, c.Call.Tool) && !newcomer {
		return ""
	}
	return plan.ID
}
