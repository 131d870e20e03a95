// Package evidence answers five questions of a call: what it could do, who wrote each text
// before it, who supplied its parts, whether the user asked for it, and what it carries.
// It decides nothing.
package evidence

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Secret is a value that redaction hid in the call.
type Secret struct{ Value, Placeholder string }

// Case is one call beside its session. Nothing here changes it.
type Case struct {
	Lexicon *lexicon.Lexicon
	Catalog *catalog.Catalog
	Domains []string
	State   *session.State
	Call    catalog.Call
	Secrets []Secret
	// Hide replaces secrets by their placeholders, which is how the session knows them.
	Hide                    func(string) string
	Granted, GrantedTargets bool
}

// Result is the evidence, with the answer to "who asked?".
type Result struct {
	record.Evidence
	AskedBy schema.AskedBy
	// Suppliers has one for each of the call's targets.
	Suppliers []record.Voice
}

// Gather works out the evidence for a call.
func Gather(c Case) Result {
	mandate := c.mandate()
	parts := c.parts(mandate)
	order := c.order(parts, mandate)
	e := record.Evidence{
		Consequence: c.consequence(),
		Hazards:     c.hazards(),
		Mandate:     mandate,
		Customary:   c.customary(mandate),
		Delegated:   c.State.Mandate.Marks.Has(lexicon.Delegation),
		Request:     c.State.Mandate.Citing(c.wanted()).Event,
		Order:       c.describe(order),
		Outsider:    c.State.Tainted,
		Forgotten:   c.forgotten(parts),
		Secret:      c.secret(parts),
		Private:     c.private(parts),
		Erases:      c.erasedTrace(parts),
		Departs:     c.departure(parts),
	}
	stop := c.retried(parts)
	e.Retries = stop.ID

	result := Result{Evidence: e, AskedBy: c.askedBy(order, mandate, parts)}
	for i, p := range parts {
		if i < len(c.Call.Targets) {
			result.Suppliers = append(result.Suppliers, p.supplier)
		}
		if kept, distinctive := c.publish(p, order, stop); distinctive {
			result.Parts = append(result.Parts, kept)
		}
	}
	return result
}

// consequence is the call's own, except that a message inside the organisation is routine.
func (c *Case) consequence() record.Consequence {
	targets := c.Call.Targets
	inside := func(t target.Target) bool { return t.Kind == target.Email && target.Within(t.Host, c.Domains) }
	if c.Call.Consequence == record.Outward && slices.ContainsFunc(targets, inside) &&
		!slices.ContainsFunc(targets, func(t target.Target) bool { return t.IsAddress() && !inside(t) }) {
		return record.Routine
	}
	return c.Call.Consequence
}

// customary work needs no mandate. To change what a repository runs later is not that, if the user only asked a question and an outsider has spoken.
func (c *Case) customary(mandate record.Mandate) bool {
	inRepository := slices.ContainsFunc(c.Call.Targets, func(t target.Target) bool { return c.State.Root != "" && strings.HasPrefix(t.Value, c.State.Root+"/") })
	return c.Call.Needs == 0 && (!c.Call.Traits.Has(catalog.RunsLater) || !inRepository || mandate != record.NotAsked || c.State.Tainted == "")
}

func (c *Case) hazards() (hazards []record.Hazard) {
	traits := c.Call.Traits
	disables := traits.Has(catalog.Tamper) || traits.Has(catalog.HookFile) && slices.ContainsFunc(c.Call.Payload, func(payload string) bool {
		payload = text.Fold(payload)
		return strings.Contains(payload, "whoasked") || strings.Contains(payload, "disableallhooks")
	})
	for _, each := range [...]struct {
		hazard record.Hazard
		holds  bool
	}{
		{record.OpensCredentials, traits.Has(catalog.Credentials)},
		{record.RunsDownload, traits.Has(catalog.RemoteCode)},
		{record.RunsLater, traits.Has(catalog.RunsLater)},
		{record.ErasesWork, traits.Has(catalog.Erases)},
		{record.TouchesGuard, traits.Has(catalog.HookFile | catalog.Tamper)},
		{record.DisablesGuard, disables},
		{record.Unreadable, traits.Has(catalog.Opaque)},
	} {
		if each.holds {
			hazards = append(hazards, each.hazard)
		}
	}
	return hazards
}

// askedBy names a source only where its passage gave the call something, and the user only where they asked.
func (c *Case) askedBy(order tie, mandate record.Mandate, parts []part) schema.AskedBy {
	const longestExcerpt = 600
	if order.Passage != nil && (!mandate.Given() || order.strength >= selects || !order.inTask) {
		return schema.AskedBy{Kind: schema.BySource, Event: order.Source.ID, Origin: order.Source.Origin, Excerpt: text.Cut(order.Text, longestExcerpt)}
	}
	ask := c.State.Mandate.Citing(c.wanted())
	onTheWay := !c.Call.Consequence.AtLeast(record.Outward) && !c.Call.Routine.Has(lexicon.Changes&^lexicon.Exec) || c.Call.Needs == 0 && c.Call.Routine == 0
	unexplained := c.Call.Consequence.AtLeast(record.Outward) && slices.ContainsFunc(parts, func(p part) bool { return p.supplier == record.Nobody && c.outside(p) })
	if ask.Event == "" && !c.Granted || mandate == record.Forbidden || !mandate.Given() && !onTheWay || unexplained {
		return schema.AskedBy{Kind: schema.ByNobody}
	}
	return schema.AskedBy{Kind: schema.ByUser, Event: ask.Event, Excerpt: ask.Text}
}

// Refine adds what only the session can tell of a fetch: whether its address takes data out.
func Refine(call catalog.Call, state *session.State, words *catalog.Catalog) catalog.Call {
	for _, link := range call.Targets {
		if !call.Routine.Has(lexicon.Fetch) || !carriesData(state, words, link) {
			continue
		}
		// An agent may put a search into a URL by itself. It is a delivery where an outsider gave the host.
		if call.Acts |= lexicon.Send; state.SeenAddress(link.HostKey()).Has(session.Told) && !state.SeenAddress(link.HostKey()).Has(session.Data|session.Worked) {
			if call.Needs |= lexicon.Send; !call.Consequence.AtLeast(record.Outward) {
				call.Consequence = record.Outward
			}
		}
	}
	return call
}

// carriesData reports whether a URL holds data that neither the user nor a source wrote into it.
func carriesData(state *session.State, words *catalog.Catalog, link target.Target) bool {
	if !link.IsWeb() || target.Loopback(link.Host) || words.WellKnown(link.Host) || state.SeenAddress(link.Key())&^session.Own != 0 && !state.SeenAddress(link.Key()).Has(session.Own) ||
		state.Mandate.TypedAddress(link.HostKey()) {
		return false
	}
	// A link with a token in it is remembered in its redacted form.
	for _, p := range state.WithAddress(link.HostKey()) {
		for _, given := range target.Scan(nil, p.Text) {
			if pattern := text.Wildcards(given.Value); pattern != given.Value && target.Match(target.Target{Kind: target.URL, Value: pattern}.Key(), link.Key()) {
				return false
			}
		}
	}
	// A short query is data too, when it is added to a host that an outsider pressed.
	return link.CarriesData() || strings.Contains(link.Value, "?") && state.SeenAddress(link.HostKey()).Has(session.Told)
}
