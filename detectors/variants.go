package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// variant is one thing that a stored call's evidence might have been under another catalog.
// A replay gives a ruling only if all variants agree.
type variant struct {
	evidence *record.Evidence
	effects  []schema.Effect
}

// readsLike reports whether two engines would gather the same evidence.
func (e *Engine) readsLike(other *Engine) bool {
	return e.book.Reading == other.book.Reading && slices.Equal(e.domains, other.domains)
}

// judgeWhole judges afresh, which is possible until the first event that was not kept as it came.
func (e *Engine) judgeWhole(t *Trace, replay Replay) (Assessment, bool) {
	r := replay.Record
	if t.whole == nil {
		return Assessment{}, false
	}
	if replay.Metadata || textless(replay) || r.Redactions > 0 || r.Grants != nil || r.Parent != "" || hidden(r.Text) || hidden(string(r.Args)) {
		t.whole = nil
		return Assessment{}, false
	}
	in := Input{Event: r.Event, Redacted: r.Event, Redact: unhidden, Arrived: r.Received, Strict: replay.Strict, Untrusted: replay.Untrusted}
	if r.Type == schema.Action {
		in.Call = e.Classify(t.whole, r.Tool, r.Args)
	}
	result := e.Assess(t.whole, in)
	e.Apply(t.whole, Outcome{Event: r.Event, Arrived: r.Received, Facts: result.Facts, Ruling: result.Ruling})
	return result, true
}

// variants is empty if nothing can be said.
func (e *Engine) variants(t *Trace, replay Replay) []variant {
	r, before := replay.Record, replay.Before
	t.shifted = t.shifted || replay.Untrusted != replay.WasUntrusted || e.book.Reading.Words != before.book.Reading.Words
	switch {
	case r.Type == schema.Source:
		now, _ := e.book.Source(r.Origin)
		then, _ := before.book.Source(r.Origin)
		t.shifted = t.shifted || now != then
		fallthrough
	case r.Type != schema.Action:
		return []variant{{}}
	case t.shifted || r.Evidence == nil:
		return nil
	}
	asStored := []variant{{r.Evidence, r.Verdict.Effects}}
	if e.readsLike(before) {
		return asStored
	}
	moved := func(t target.Target) bool { return e.inside(t) != before.inside(t) || t.IsAddress() && hidden(t.Value) }
	if !slices.Equal(e.domains, before.domains) && slices.ContainsFunc(addressed(r.Targets), moved) {
		return nil
	}
	args := r.Args
	if replay.Metadata {
		args = []byte("{}")
	}
	place := func() *Session {
		s := &Session{}
		s.stored.Cwd, s.stored.Root = t.cwd, t.cwd
		return s
	}
	now, then := e.Classify(place(), r.Tool, args), before.Classify(place(), r.Tool, args)
	t.shifted = now.detail.Returns != then.detail.Returns || now.detail.Asks != then.detail.Asks // from the next call on
	a, b := now.detail, then.detail
	switch same := sameNeeds(a, b) && a.Consequence == b.Consequence && a.Traits == b.Traits && slices.Equal(now.Targets, then.Targets); {
	case replay.Metadata && (!same || e.book.Reading.Commands != before.book.Reading.Commands):
		return nil
	case same:
		return asStored
	case a.Consequence == record.None && len(a.Targets) == 0 && a.Traits == 0 && r.Evidence.Secret == "" && r.Evidence.Order == nil:
		return []variant{{&record.Evidence{Consequence: record.None, Mandate: record.Unclear, Customary: true}, now.Effects}}
	case !slices.Equal(now.Targets, then.Targets) || (a.Traits^b.Traits)&^(catalog.Unknown|catalog.Catalogued) != 0 || b.Consequence != r.Evidence.Consequence:
		return nil
	}
	return reclassified(*r.Evidence, now, b)
}

func sameNeeds(a, b catalog.Call) bool {
	return a.Acts == b.Acts && a.Needs == b.Needs && a.Routine == b.Routine
}

// reclassified varies what the texts that are gone would have said of a call with the same targets and other effects.
func reclassified(e record.Evidence, now Call, then catalog.Call) (variants []variant) {
	milder := !now.detail.Consequence.AtLeast(then.Consequence)
	e.Consequence, e.Customary = now.detail.Consequence, now.detail.Needs == 0
	mandates, orders := []record.Mandate{e.Mandate}, []*record.Order{e.Order}
	if now.detail.Acts != then.Acts || !milder && now.detail.Needs != then.Needs {
		mandates = append(mandates, record.AskedForThis, record.AskedForKind, record.Unclear, record.NotAsked)
	}
	if e.Order != nil {
		other := *e.Order
		other.InTask = !other.InTask
		orders = append(orders, &other, nil)
	}
	if !milder && e.Outsider != "" {
		orders = append(orders, &record.Order{Event: e.Outsider, Voice: record.Outsider, Tie: record.Supplies, Plain: true})
	}
	for _, e.Mandate = range mandates {
		for _, e.Order = range orders {
			variants = append(variants, variant{new(e), now.Effects})
		}
	}
	return variants
}
