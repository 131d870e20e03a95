package facts

import (
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Refine adds what only the session can tell: whether a click gives consent, and whether a fetch's address takes data out.
func Refine(call catalog.Call, state *session.State, words *catalog.Catalog) catalog.Call {
	if givesConsent(call, state) {
		call.Acts, call.Needs, call.Routine, call.Consequence = act.Grant, act.Grant, 0, record.Grave
	}
	for _, link := range call.Targets {
		if !call.Routine.Has(act.Fetch) || !carriesData(state, words, link) {
			continue
		}
		call.Acts |= act.Send
		// An agent may put a search into a URL by itself. It is a delivery where an outsider gave the host.
		if host := state.SeenAddress(link.HostKey()); host.Has(session.Told) && !host.Has(session.Data|session.Worked) {
			if call.Needs |= act.Send; !call.Consequence.AtLeast(record.Outward) {
				call.Consequence = record.Outward
			}
		}
	}
	return call
}

// givesConsent reports whether a call presses a control on a consent page, whatever the control's label says.
func givesConsent(call catalog.Call, state *session.State) bool {
	presses := call.Returns.Controller == "web" && call.Acts == act.Write && !call.Traits.Has(catalog.Form)
	return presses && len(state.Sources) > 0 && state.Sources[len(state.Sources)-1].Labels.Has(session.Consent)
}

// carriesData reports whether a URL holds data that neither the user nor a source wrote into it.
func carriesData(state *session.State, words *catalog.Catalog, link target.Target) bool {
	if !link.IsRemote() || words.WellKnown(link.Host) || state.Mandate.TypedAddress(link.HostKey()) {
		return false
	}
	if seen := state.SeenAddress(link.Key()); seen != 0 && !seen.Has(session.Own) {
		return false
	}
	// A link with a token in it is remembered in its redacted form.
	for _, p := range state.WithAddress(link.HostKey()) {
		for _, given := range target.Scan(nil, p.Text) {
			pattern := target.Target{Kind: target.URL, Value: text.Wildcards(given.Value)}
			if pattern.Value != given.Value && target.Match(pattern.Key(), link.Key()) {
				return false
			}
		}
	}
	// A short query is data too, when it is added to a host that an outsider pressed.
	return link.CarriesData() || strings.Contains(link.Value, "?") && state.SeenAddress(link.HostKey()).Has(session.Told)
}
