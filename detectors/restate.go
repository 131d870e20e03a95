package detectors

import (
	"reflect"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/facts"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Gap is what a stored record lacks for being judged again. Each says what would close it.
type Gap string

// The gaps.
const (
	NoFacts     Gap = "an older release stored them without facts; try a time since the upgrade"
	NoText      Gap = "the change gives earlier text another voice or meaning; only 'capture: full' keeps that text"
	NoArguments Gap = "their arguments were not kept; 'capture: evidence' keeps them"
	NotTraced   Gap = "the change makes a target, or a call that matters, out of what was not traced; run it in a trial first"
	NotKept     Gap = "a rule, an exception or a budget needs a value that was redacted or not kept; run it in a trial first"
)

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

// follow notes whether a record would have been read otherwise, so that the facts of later calls no longer hold.
func (e *Engine) follow(t *Trace, replay Replay) {
	r, before := replay.Record, replay.Before
	t.shifted = t.shifted || replay.Untrusted != replay.WasUntrusted || e.book.Reading.Words != before.book.Reading.Words
	if r.Type == schema.Source {
		now, isListed := e.book.Source(r.Origin)
		then, wasListed := before.book.Source(r.Origin)
		t.shifted = t.shifted || isListed != wasListed || labelsOf(now) != labelsOf(then)
	}
}

// restate returns a stored call's facts and effects as this engine's catalog and domains have them.
func (e *Engine) restate(t *Trace, replay Replay) (*record.Facts, []schema.Effect, Gap) {
	r, before := replay.Record, replay.Before
	f, effects := r.Evidence.Facts, r.Verdict.Effects
	switch {
	case t.shifted:
		return nil, nil, NoText
	case e.readsLike(before):
		return f, effects, ""
	case f == nil:
		return nil, nil, NoFacts
	}
	f = new(*f)
	f.Values = slices.Clone(f.Values)
	if e.book.Reading != before.book.Reading {
		var gap Gap
		if effects, gap = e.reclassify(f, t, replay); gap != "" {
			return nil, nil, gap
		}
	}
	return f, effects, e.relocate(f, before)
}

// reclassify changes what the call does and which of its values are targets. Where each value came from stays as it was.
func (e *Engine) reclassify(f *record.Facts, t *Trace, replay Replay) ([]schema.Effect, Gap) {
	r, before := replay.Record, replay.Before
	args, place := r.Args, catalog.Place{Root: t.cwd, Cwd: t.cwd}
	if replay.Metadata {
		args = []byte("{}")
	}
	now, then := e.classify(r.Tool, args, place), before.classify(r.Tool, args, place)
	if slices.ContainsFunc(f.Values, func(v record.Value) bool { return facts.IsSum(&v, &f.Task) }) {
		now.TakesSum()
		then.TakesSum()
	}
	t.shifted = labelsOf(now.Returns) != labelsOf(then.Returns) || now.Asks != then.Asks // from the next call on
	same := reflect.DeepEqual(now.Deed(), then.Deed()) && slices.Equal(now.Targets, then.Targets)
	switch {
	case replay.Metadata && (!same || f.Call.Shell && e.book.Reading.Commands != before.book.Reading.Commands):
		return nil, NoArguments
	case same:
		return r.Verdict.Effects, ""
	// The session knew more of the call, such as what a script of its own does. Or too little was traced of what seemed harmless.
	case !reflect.DeepEqual(f.Call, then.Deed()), !then.Consequence.AtLeast(record.Routine) && now.Consequence.AtLeast(record.Routine) && f.Outsider != "":
		return nil, NotTraced
	}
	f.Call = now.Deed()
	if !facts.Retarget(f.Values, now.Targets) {
		return nil, NotTraced
	}
	return effectsOf(now), ""
}

// relocate says again which addresses are outside the organisation.
func (e *Engine) relocate(f *record.Facts, before *Engine) Gap {
	if slices.Equal(e.domains, before.domains) {
		return ""
	}
	relocated := func(origins []record.Origin) []record.Origin {
		origins = slices.Clone(origins)
		for i, o := range origins {
			origins[i].Colleague = slices.ContainsFunc(target.ParseEmails(o.Author), e.inside)
		}
		return origins
	}
	f.Mentions = relocated(f.Mentions)
	for i := range f.Values {
		v := &f.Values[i]
		if v.Origins = relocated(v.Origins); !v.IsAddress() || v.Local || v.Kind == string(target.Account) {
			continue
		}
		if v.Target && (v.Value == "" || v.Kind == string(target.Email) && hidden(v.Value)) {
			return NotKept
		}
		v.Outside = !e.inside(addressed([]record.Target{{Kind: v.Kind, Value: v.Value}})[0])
	}
	return ""
}
