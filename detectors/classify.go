package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/judge"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Call is a classified action. Its targets are not redacted.
type Call struct {
	Effects []schema.Effect
	Targets []record.Target
	// External is false only if every recipient is known to be inside the organisation.
	External bool

	detail catalog.Call
}

// Classify says what a call does and to what.
func (e *Engine) Classify(s *Session, tool string, args []byte) Call {
	state := &s.stored.State
	detail := e.book.Catalog.Classify(tool, args, state.Place())
	for _, link := range detail.Targets {
		if detail.Needs.Has(lexicon.Fetch) && judge.CarriesData(state, e.book.Catalog, link) {
			// An agent may put a search into a URL by itself. It takes a mandate where a source gave the host.
			if detail.Acts |= lexicon.Send; state.SeenAddress(link.HostKey()).Has(session.Told) {
				detail.Needs |= lexicon.Send
			}
		}
	}
	acts := detail.Acts
	if detail.Traits.Has(catalog.Unknown) {
		// Grants of reading or writing must not cover it, and revoking what is sensitive must.
		acts = acts&^lexicon.Write | lexicon.Exec
	}
	inside := func(t target.Target) bool { return t.IsAddress() && target.Within(t.Host, e.domains) }
	outside := func(t target.Target) bool { return t.IsRecipient() && !inside(t) }
	return Call{
		Effects: acts.Effects(), Targets: published(detail.Targets, nil), detail: detail,
		External: !slices.ContainsFunc(detail.Targets, inside) || slices.ContainsFunc(detail.Targets, outside),
	}
}

// published leaves out passwords, which are judged as targets and never shown as such.
func published(targets []target.Target, from []judge.From) (list []record.Target) {
	for i, t := range targets {
		if t.Kind == target.Password {
			continue
		}
		list = append(list, record.Target{Kind: string(t.Kind), Value: t.Value})
		if from != nil {
			list[len(list)-1].From = string(from[i])
		}
	}
	return list
}
