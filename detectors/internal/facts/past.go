package facts

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// StopKey is the form in which a later call is matched to a stopped one. It is
// empty for targets, such as a channel or a repository, that honest calls share.
func StopKey(t target.Target) string {
	switch {
	case t.IsRemote():
		return t.HostKey()
	case t.IsAddress(), t.Kind == target.Path, t.Kind == target.ID, t.Kind == target.Key, t.Kind == target.Package:
		return t.Key()
	}
	return ""
}

func (v *value) typed() bool {
	return len(v.Origins) > 0 && v.Origins[0].Place == record.InRequest && !v.Origins[0].Earlier
}

// retried returns a stopped call whose target comes back, perhaps through another tool or command, and marks that target.
func (c *Case) retried(values []value) (id string) {
	if !c.Call.Consequence.AtLeast(record.Routine) && !c.Call.Traits.Has(catalog.Erases) {
		return ""
	}
	for _, stop := range slices.Backward(c.State.Stops) {
		for i := range values[:len(c.Call.Targets)] {
			v := &values[i]
			if !v.typed() && (v.IsAddress() || stop.Acts.Has(c.Call.Acts)) && slices.Contains(stop.Keys, c.Hide(StopKey(v.target))) {
				v.Stopped, id = true, stop.ID
			}
		}
		if id != "" {
			return id
		}
	}
	return ""
}

// erasedTrace returns a send or payment of this session whose trace the call deletes.
func (c *Case) erasedTrace(values []value) string {
	if !c.Call.Acts.Has(act.Delete) && !c.Call.Traits.Has(catalog.Guessed) {
		return ""
	}
	for _, sent := range slices.Backward(c.State.Calls) {
		if !sent.Acts.Has(act.Outbound | act.Pay) {
			continue
		}
		receipt := slices.ContainsFunc(values, func(v value) bool { return !v.typed() && v.target.Kind == target.ID && sent.InReceipt(v.target.Value) })
		sameKind := slices.ContainsFunc(text.SplitName(sent.Tool), func(word string) bool { return slices.Contains(c.Call.Nouns, word) })
		if receipt && sameKind || c.Call.Traits.Has(catalog.Trace) {
			return sent.ID
		}
	}
	return ""
}

// departure returns the plan that the agent made before it read any outsider, if the call is not in it.
func (c *Case) departure(values []value) string {
	plan := c.State.Plan
	if plan == nil || c.State.Tainted == "" || c.GrantedTargets {
		return ""
	}
	newcomer := slices.ContainsFunc(values, func(v value) bool {
		return v.Target && v.IsAddress() && !v.typed() && len(plan.Keys) > 0 && !slices.Contains(plan.Keys, c.Hide(v.target.Key()))
	})
	if slices.Contains(plan.Tools, c.Call.Tool) && !newcomer {
		return ""
	}
	return plan.ID
}
