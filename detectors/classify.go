package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/facts"
	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// Call is a classified action. Its targets are not redacted.
type Call struct {
	Effects []schema.Effect
	Targets []record.Target
	// External is false only if every recipient is known to be inside the organisation.
	External bool
	// Partial says that the call could not be read in full, and so may have other targets.
	Partial bool

	detail catalog.Call
}

// Classify says what a call does and to what.
func (e *Engine) Classify(s *Session, tool string, args []byte) Call {
	state := &s.stored.State
	state.Migrate(e.book.Lexicon)
	detail := facts.Refine(e.classify(tool, args, state.Place()), state, e.book.Catalog)
	return Call{
		Effects: effectsOf(detail), Targets: published(detail, nil), Partial: detail.Traits.Has(catalog.Opaque), detail: detail,
		External: e.external(detail.Targets),
	}
}

func effectsOf(call catalog.Call) []schema.Effect {
	if call.Traits.Has(catalog.Unknown) {
		// Grants of reading or writing must not cover it, and revoking what is sensitive must.
		return (call.Acts&^act.Write | act.Exec).Effects()
	}
	return call.Acts.Effects()
}

// classify adds to the catalog's answer that a change to a trusted origin is obeyed later.
func (e *Engine) classify(tool string, args []byte, place catalog.Place) catalog.Call {
	call := e.book.Catalog.Classify(tool, args, place)
	if call.Acts.Has(act.Changes) && slices.ContainsFunc(call.Targets, e.book.Trusts) {
		call.Traits |= catalog.RunsLater
	}
	return call
}

func (e *Engine) inside(t target.Target) bool {
	return t.IsAddress() && target.Within(t.Host, e.domains)
}

func (e *Engine) external(targets []target.Target) bool {
	return !slices.ContainsFunc(targets, e.inside) || slices.ContainsFunc(targets, func(t target.Target) bool { return t.IsRecipient() && !e.inside(t) })
}

// published leaves out passwords, which are judged as targets and never shown as such.
func published(call catalog.Call, values []record.Value) (list []record.Target) {
	for i, t := range slices.Concat(call.Targets, call.Further) {
		if t.Kind == target.Password {
			continue
		}
		list = append(list, record.Target{Kind: string(t.Kind), Value: t.Value})
		if i < min(len(values), len(call.Targets)) {
			list[len(list)-1].From = policy.Supplier(&values[i]).From()
		}
	}
	return list
}
