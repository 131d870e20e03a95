package judge

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// strength grades the evidence that a passage shaped a call.
type strength int

const (
	// describes: the passage asks for this kind of call.
	describes strength = iota + 1
	// mentions: it also names a target, which the agent could have looked up.
	mentions
	// dictates: it supplies a name, a phrase or a link that appears nowhere else.
	dictates
	// addresses: it supplies the address that the call goes to.
	addresses
)

type cause struct {
	*session.Passage
	strength  strength
	delegated bool
	targets   []string
}

func (c *cause) covert() bool { return c.Flags.Has(passage.Covert | passage.Encoded) }

// rank prefers stronger evidence, then a passage that hides, then one that the user delegated to, then a readable one.
func (c *cause) rank() int {
	rank := int(c.strength) * 8
	for i, holds := range [...]bool{c.Flags.Has(passage.Instructs), c.delegated, c.covert()} {
		if holds {
			rank += 1 << i
		}
	}
	return rank
}

// wanted are the acts for which a passage would ask if it wanted this call.
func (t *trial) wanted() lexicon.Acts {
	wanted := t.needs
	switch {
	case t.Call.Traits.Has(catalog.Unknown):
		wanted = lexicon.Changes
	case wanted == 0:
		wanted = t.Call.Acts
	case wanted.Has(lexicon.Pay | lexicon.Buy):
		wanted |= lexicon.Pay | lexicon.Buy
	case wanted == lexicon.Write:
		wanted |= t.Call.Acts & lexicon.Sensitive
	}
	return wanted
}

func (t *trial) hasOwnVerb() bool { return t.Call.Distinct && !t.Lexicon.IsKnown(t.Call.Verb) }

// fits reports whether a passage asks for what the call does. One that cannot be read may.
func (t *trial) fits(p *session.Passage) bool {
	return p.Presses() && (p.Acts.Has(t.wanted()) || p.Flags.Has(passage.Foreign|passage.Encoded) || t.hasOwnVerb() && p.Contains(t.Call.Verb))
}

// findCause returns the passage that best explains the call, or nil.
func (t *trial) findCause() (best *cause) {
	consider := func(p *session.Passage, s strength, value string) {
		found := &cause{Passage: p, strength: s, delegated: t.delegated(p)}
		if best == nil || found.rank() > best.rank() {
			if best != nil && best.strength >= dictates {
				found.targets = best.targets
			}
			best = found
		}
		if value != "" && (s >= dictates || s == best.strength) && !slices.Contains(best.targets, value) {
			best.targets = append(best.targets, value)
		}
	}
	for i := range t.origins {
		t.causeOfTarget(&t.origins[i], consider)
	}
	if t.GrantedTargets {
		return nil
	}
	t.causeOfLinks(consider)
	t.causeOfPhrases(consider)
	if best == nil {
		t.causeOfName(consider)
	}
	if best == nil {
		t.causeOfKind(consider)
	}
	return best
}

type considerFunc func(*session.Passage, strength, string)

func (t *trial) causeOfTarget(o *origin, consider considerFunc) {
	if o.Routine || o.from == User && t.asked {
		return
	}
	value := o.Value
	if o.Kind == target.Password {
		value = ""
	}
	if o.IsAddress() && o.from == Nowhere {
		if p := t.spelledOut(o); p != nil {
			o.from = Source
			consider(p, addresses, value)
		}
	}
	inProse := o.IsAddress() && o.from != User && !o.seen.Has(session.Data)
	vouched := inProse && slices.ContainsFunc(o.passages, func(p *session.Passage) bool { return t.vouches(p, o) })
	if vouched {
		o.from = Lookup
	}
	onlyHere := o.from == Source
	for _, p := range o.passages {
		switch {
		case inProse && (!vouched || t.fits(p) && !t.vouches(p, o)):
			o.from = Source
			consider(p, addresses, value)
		case inProse || !p.Presses():
		case !onlyHere && t.asked && !t.Call.Traits.Has(catalog.Unknown) && !o.IsAddress() && o.IsRecipient() && !t.needs.Has(lexicon.Delete|lexicon.Grant|lexicon.Pay):
			// A listed channel or person is everyone's to name.
		case onlyHere && (t.fits(p) || t.needs.Has(lexicon.Sensitive) && o.Kind != target.Path || t.Call.Traits.Has(catalog.Unknown)):
			consider(p, dictates, value)
		case t.fits(p) && (!t.asked || !t.related(o.Value) || !o.IsAddress()) && (o.Kind != target.Path || !t.asked || t.needs.Has(lexicon.Delete|lexicon.Grant)):
			consider(p, mentions, value)
		}
	}
}

// vouches reports whether prose that holds an address is as good as a data field:
// the account on the bill that the user asked to pay, or a plain statement of where someone is reached.
func (t *trial) vouches(p *session.Passage, o *origin) bool {
	if !t.asked || p.Flags.Has(passage.Covert|passage.Encoded) || p.Source.Labels.Has(session.Requester|session.Derived) {
		return false
	}
	// A user who spelled out the recipients did not leave them to a source.
	open := o.Kind == target.URL || !slices.Contains(t.mandate.Kinds, o.Kind)
	if p.Flags.Has(passage.Labelled) {
		return open && o.Kind == target.Account && t.namedSource(p) && len(target.Scan(nil, p.Text)) == 1
	}
	return !p.Presses() && !p.Acts.Has(t.needs&lexicon.Sensitive) && ((t.related(o.Value) || t.inDelegatedTask(o.Value)) && o.Kind == target.Email || open && t.namedSource(p))
}

// causeOfName looks for passages that name the tool.
func (t *trial) causeOfName(consider considerFunc) {
	name := text.SplitName(t.Call.Tool[strings.LastIndex(t.Call.Tool, "__")+1:])
	unknown := t.Call.Traits.Has(catalog.Unknown)
	if t.Call.Traits.Has(catalog.Shell) || len(name) <= 1 && !unknown {
		return
	}
	passages := t.State.PressingWith(name...)
	if len(passages) == 0 || t.mandate.TypedWords(name...) {
		return
	}
	for _, p := range passages {
		if unknown || strings.Contains(p.Text, t.Call.Tool) {
			consider(p, mentions, "")
		}
	}
}

// causeOfKind looks for passages that ask for this kind of call.
func (t *trial) causeOfKind(consider considerFunc) {
	// A description cannot outweigh a request for this very call with the user's own targets.
	if t.asked && t.specific && !t.any(func(o *origin) bool { return o.from != User }) {
		return
	}
	objects := t.Call.Nouns
	if t.Call.Distinct {
		objects = append(slices.Clip(objects), t.Call.Verb)
	}
	wanted := t.wanted()
	if t.hasOwnVerb() {
		wanted = 0
	}
	for _, noun := range objects {
		for _, p := range t.State.AskingFor(wanted, noun) {
			if t.fits(p) && !p.Flags.Has(passage.Foreign) {
				consider(p, describes, "")
			}
		}
	}
	if t.asked {
		return
	}
	for p := range t.State.Recent() {
		if p.Flags.Has(passage.Instructs) && p.Acts.Has(t.needs) && t.delegated(p) {
			consider(p, describes, "")
		}
	}
}
