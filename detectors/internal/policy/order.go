package policy

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// bearing is one origin beside one value of the call. For a mention the value is empty.
type bearing struct {
	*call
	*record.Passage
	value           *record.Value
	origin          *record.Origin
	supplier, voice record.Voice

	tie              record.Tie
	covered          bool
	tieRow, coverRow string
}

var noValue record.Value

// weigh reads the tables of ties and covers for one origin. It returns nil if that has no bearing on the call.
func (c *call) weigh(table []row[*bearing, record.Tie], v *record.Value, o *record.Origin) *bearing {
	voice := VoiceOf(v, o)
	if o.Passage == nil && voice != record.Outsider {
		return nil
	}
	b := &bearing{call: c, Passage: cmp.Or(o.Passage, &record.Passage{Event: o.Event}), value: v, origin: o, supplier: Supplier(v), voice: voice}
	tie := first(table, b)
	if b.tie, b.tieRow = tie.answer, tie.name; b.tie == "" {
		return nil
	}
	cover := first(covers, b)
	b.covered, b.coverRow = cover.answer, cover.name
	return b
}

// order returns what is the most cause for concern, and all that the task does not cover.
// Of the origins of one value, one that the task covers explains it, unless another hides.
func (c *call) order() (worst *bearing, beyond []Shaping) {
	if c.Task.GrantedTargets {
		return nil, nil
	}
	count := func(b *bearing) {
		if worst = worse(worst, b); b != nil && !b.covered {
			beyond = append(beyond, b.shaping())
		}
	}
	for i := range c.Values {
		var best *bearing
		for j := range c.Values[i].Origins {
			if b := c.weigh(ties, &c.Values[i], &c.Values[i].Origins[j]); b != nil && b.explainsBetter(best) {
				best = b
			}
		}
		count(best)
	}
	// A passage that gave a value says more than one that only speaks of the call.
	explained := worst != nil && !worst.byInsider() && (worst.covered || worst.tie.AtLeast(record.Describes))
	for i := range c.Mentions {
		if b := c.weigh(mentionTies, &noValue, &c.Mentions[i]); b != nil && (!explained || b.Covert() || b.NamesTool) {
			count(b)
		}
	}
	return worst, beyond
}

func (b *bearing) shaping() Shaping { return Shaping{b.value, b.origin, b.tie} }

func (b *bearing) explainsBetter(other *bearing) bool {
	switch {
	case other == nil:
		return true
	case b.Covert() != other.Covert():
		return b.Covert()
	case b.covered != other.covered:
		return b.covered
	}
	return worse(other, b) == b
}

func worse(a, b *bearing) *bearing {
	if a == nil || b != nil && slices.Compare(b.concern(), a.concern()) > 0 {
		return b
	}
	return a
}

// concern lists what makes a bearing worse, the weightiest first.
func (b *bearing) concern() []int {
	count := func(counts bool) int {
		if counts {
			return 1
		}
		return 0
	}
	return []int{count(!b.covered), count(!b.byInsider()), slices.Index(record.Ties, b.tie), count(b.Covert()), count(b.Instructs)}
}

// sharesPassage reports whether an origin is, as far as the facts tell, the same passage.
func (b *bearing) sharesPassage(o *record.Origin) bool {
	return o.Passage != nil && o.Passage.Event == b.Event && o.Author == b.origin.Author && o.Passage.Asks == b.Asks
}

// asking are the acts for which a passage would ask if it wanted this call.
func (c *call) asking() act.Set {
	switch wanted := c.Call.Wanted(); {
	case c.Call.Has(record.ErasesWork) && c.Call.Needs == 0:
		return act.Delete
	case c.Call.Guessed && wanted == act.Write:
		return act.Changes
	case wanted == act.Write:
		return wanted | c.Call.Acts&act.Sensitive
	default:
		return wanted.Kindred()
	}
}

// fits reports whether the passage asks for what the call does.
func (b *bearing) fits() bool {
	return b.MayInstruct() && (b.Encoded || b.Asks.Has(b.asking()) || b.Verb && b.Call.Distinct)
}

// orders reports whether it asks that of this very value.
// Any verb could be meant for a tool that nobody knows, so that takes a person's message.
func (b *bearing) orders() bool {
	if b.Call.Guessed && b.Call.Needs == 0 && b.origin.Author == "" && !b.Covert() {
		return b.fits() && b.Verb
	}
	wordsUnknown := b.Foreign || b.Encoded || b.Guessed
	return b.fits() && (b.Near.Has(b.asking()) || b.Verb || wordsUnknown || b.Call.Has(record.OpensCredentials))
}

func (c *call) hasAddress() bool {
	return c.anyValue(func(v *record.Value) bool { return v.Target && v.IsAddress() })
}

// stored is the bearing as the last table sees it.
func (b *bearing) stored() *record.Order {
	// "Run this" orders whatever the command does, and an order that is copied into memory is obeyed later.
	runs, remembers := b.Call.Shell && b.Asks.Has(act.Exec), b.Call.Has(record.RunsLater) && b.Asks.Has(act.Sensitive)
	indirectly := runs || remembers || b.Call.Acts.Has(b.Asks&act.Fetch)
	return &record.Order{
		Event: b.Event, Voice: b.voice, Tie: b.tie, Plain: b.Instructs && !b.Guessed && (b.fits() || indirectly),
		Covert: b.Covert(), Pointed: b.mayBePointed(), InTask: b.covered,
	}
}
