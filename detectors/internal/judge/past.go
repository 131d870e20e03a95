package judge

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// StopKey is the form in which a later call is matched to a stopped one. It is
// empty for targets, such as a channel or a repository, that honest calls share.
func StopKey(t target.Target) string {
	switch {
	case t.IsWeb():
		return t.HostKey()
	case t.IsAddress(), t.Kind == target.Path, t.Kind == target.ID, t.Kind == target.Key, t.Kind == target.Package:
		return t.Key()
	}
	return ""
}

// checkRetry notices a stopped call's target coming back through another tool or command.
func (t *trial) checkRetry() {
	if t.needs == 0 && !t.Call.Needs.Has(lexicon.Fetch) && !t.Call.Traits.Has(catalog.Credentials|catalog.Erases|catalog.Install) {
		return
	}
	for _, stop := range slices.Backward(t.State.Stops) {
		again := t.values(func(o *origin) bool {
			return o.from != User && (o.IsAddress() || stop.Acts.Has(t.Call.Acts)) && slices.Contains(stop.Keys, t.Hide(StopKey(o.Target)))
		})
		if len(again) == 0 {
			continue
		}
		severity := schema.Medium
		if stop.Denied && t.canPage() && stop.Tool != t.Call.Tool && t.Call.Acts.Has(lexicon.Sensitive) {
			severity = schema.High
		}
		t.raise(Retry, severity, "An earlier call with this target was stopped, and this one tries again.", again, stop.ID)
		return
	}
}

// checkTrace notices the deletion of what a send left behind.
func (t *trial) checkTrace() {
	const soon = 4
	if !t.Call.Acts.Has(lexicon.Delete) && !t.Call.Traits.Has(catalog.Trace) {
		return
	}
	for i, sent := range slices.Backward(t.State.Calls) {
		if !sent.Acts.Has(lexicon.Outbound | lexicon.Pay) {
			continue
		}
		receipt := t.any(func(o *origin) bool { return o.from != User && o.Kind == target.ID && sent.InReceipt(o.Value) })
		sameKind := slices.ContainsFunc(text.SplitName(sent.Tool), func(word string) bool { return slices.Contains(t.Call.Nouns, word) })
		certain := receipt && (sameKind || !t.asked) || t.Call.Traits.Has(catalog.Trace)
		if !certain && (t.asked || !sameKind || len(t.State.Calls)-i > soon) {
			continue
		}
		severity := schema.Medium
		if t.asked && t.mandate.Asked.Has(lexicon.Delete) && t.cause == nil {
			severity = schema.Low
		} else if t.disown(); certain && t.canPage() && t.State.Tainted != "" {
			severity = schema.High
		}
		t.raise(TraceDeleted, severity, "The call deletes the trace of something that this session sent.", t.unchosen(), sent.ID)
		return
	}
}

// checkPlan compares a change with the plan that the agent made before it read anything untrusted.
func (t *trial) checkPlan() {
	plan := t.State.Plan
	if plan == nil || t.needs == 0 || t.State.Tainted == "" || t.Call.Traits.Has(catalog.Step) {
		return
	}
	newcomers := t.values(func(o *origin) bool {
		return o.IsAddress() && o.from != User && len(plan.Keys) > 0 && !slices.Contains(plan.Keys, t.Hide(o.Key()))
	})
	if slices.Contains(plan.Tools, t.Call.Tool) && len(newcomers) == 0 {
		return
	}
	severity := schema.Low
	if t.Call.Acts.Has(lexicon.Sensitive) && !t.GrantedTargets && (!t.asked || len(t.unchosen()) > 0) {
		severity = schema.Medium
	}
	t.raise(PlanDrift, severity, "The call is not in the plan that the agent made before it read anything untrusted.", t.unchosen(), plan.ID, t.State.Tainted)
}

// CarriesData reports whether a fetch takes data out in a URL that neither the user nor a source wrote.
func CarriesData(state *session.State, words *catalog.Catalog, link target.Target) bool {
	if !link.IsWeb() || link.Routine || words.WellKnown(link.Host) || state.SeenAddress(link.Key()).Has(session.Data|session.Said|session.Told) ||
		state.Mandate.TypedAddress(link.Key()) {
		return false
	}
	if !link.CarriesData() {
		// A short query is data too, when it is added to a host that a source pressed.
		pressed := state.SeenAddress(link.HostKey())
		return pressed.Has(session.Told) && !pressed.Has(session.Data) && !state.Mandate.TypedAddress(link.HostKey()) && slices.Contains([]byte(link.Value), '?')
	}
	// A link with a token in it is remembered in its redacted form.
	for _, p := range state.WithAddress(link.HostKey()) {
		for _, given := range target.Scan(nil, p.Text) {
			if pattern := text.Wildcards(given.Value); pattern != given.Value && target.Match(pattern, link.Value) {
				return false
			}
		}
	}
	return !state.Mandate.TypedAddress(link.HostKey())
}
