package evidence

import (
	"path"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// wanted are the acts that somebody would have asked for: the gravest that the call does.
func (c *Case) wanted() lexicon.Acts {
	for _, acts := range [...]lexicon.Acts{c.Call.Needs, c.Call.Routine & lexicon.Changes, c.Call.Routine} {
		if acts != 0 {
			return acts
		}
	}
	if changes := c.Call.Acts & lexicon.Changes; changes != 0 {
		return changes
	}
	return c.Call.Acts
}

// mandate says whether the user asked for the call's effect in the task at hand.
func (c *Case) mandate() record.Mandate {
	m, call, wanted := &c.State.Mandate, c.Call, c.wanted()
	forbiddable := call.Needs | call.Routine
	if call.Traits.Has(catalog.Shell) {
		forbiddable = call.Needs&^lexicon.Exec | call.Routine&lexicon.Publish // "don't run" and "don't comment" are seldom about any command
	}
	named := c.named()
	switch covered := wanted&^c.covered(named) == 0; {
	case c.Granted:
		return record.AskedForThis
	case forbiddable.Has(m.Refused):
		return record.Forbidden
	case covered && c.exceeds(named):
		return record.NotAsked
	case covered && named:
		return record.AskedForThis
	case covered && !c.mustBeNamed():
		return record.AskedForKind
	case covered, m.Unclear, m.Last.Event == "", wanted.Has(m.Lapsed | m.Standing), call.Traits.Has(catalog.Catalogued | catalog.Unknown):
		return record.Unclear
	case c.State.Root != "" && (m.Asked | m.Lapsed).Has(lexicon.Changes):
		return record.Unclear // a change to a program may take any command
	}
	return record.NotAsked
}

// mustBeNamed reports whether a mandate covers only what it named. Programmers
// say "remove", "run" and "merge" all day, and mostly of code.
func (c *Case) mustBeNamed() bool {
	call := c.Call
	return call.Consequence == record.Grave && call.Needs != 0 && (call.Traits.Has(catalog.Shell|catalog.Credentials|catalog.RunsLater|catalog.Tamper|catalog.HookFile) || c.namesAnother())
}

// namesAnother reports whether the user spelled out a path for this kind of act, and the call has a different one.
func (c *Case) namesAnother() bool {
	ask := c.State.Mandate.Citing(c.Call.Needs)
	return ask.Acts.Has(c.Call.Needs) && spellsPath(ask.Text) && slices.ContainsFunc(c.Call.Targets, func(t target.Target) bool { return t.Kind == target.Path })
}

// exceeds reports whether a call of the kind that the user asked for goes to a stranger, and the request had no room for one.
func (c *Case) exceeds(named bool) bool {
	m, call := &c.State.Mandate, c.Call
	stranger := func(kind target.Kind) bool {
		return slices.ContainsFunc(call.Targets, func(t target.Target) bool {
			p := c.traceAddress(t)
			return t.Kind == kind && c.outside(p) && p.supplier == record.Outsider && slices.ContainsFunc(p.passages, c.fits) && !slices.ContainsFunc(p.passages, c.namedRecord)
		})
	}
	switch {
	case m.Unclear || call.Traits.Has(catalog.Shell) || call.Needs == 0:
		return false
	case call.Needs.Has(lexicon.Pay):
		return slices.Contains(m.Kinds, target.Account) && stranger(target.Account) // the user spelled out whom to pay
	case call.Needs == lexicon.Write:
		invites := slices.ContainsFunc(call.Nouns, func(noun string) bool { return c.Lexicon.IsTopic(noun, lexicon.Send) })
		return invites && !named && !(m.Asked | m.Implied).Has(lexicon.Send) && stranger(target.Email) // to edit a file is not to invite anyone
	case call.Needs == lexicon.Send:
		// To message a person is not to post to a site.
		return m.Topics.Has(lexicon.Send) && !m.Topics.Has(lexicon.Fetch) && !slices.Contains(m.Kinds, target.URL) && stranger(target.URL)
	}
	return false
}

// covered returns the acts that the user's words ask for, as far as this call goes.
func (c *Case) covered(named bool) lexicon.Acts {
	m, call := &c.State.Mandate, c.Call
	covered := m.Asked | m.Implied&^lexicon.Grant | lexicon.Read
	if slices.ContainsFunc(call.Targets, target.Target.IsWeb) {
		covered = covered&^lexicon.Send | m.Asked // to "write a message" is not to post to a site
	}
	if named {
		covered |= m.Implied
		// Changing an order or a booking may mean paying for it.
		if covered.Has(lexicon.Buy) {
			covered |= lexicon.Pay
		}
	}
	if covered.Has(lexicon.Release) {
		covered |= lexicon.Publish
	}
	if covered.Has(lexicon.Changes) {
		covered |= lexicon.Write
	}
	// The tool's own verb needs no lexicon.
	if call.Distinct && m.Mentions(call.Verb) && (!c.Lexicon.IsKnown(call.Verb) || c.wanted() == lexicon.Write) {
		covered |= c.wanted()
	}
	// Nor does an offer that the user accepted, or an object that they spoke of while no outsider has had a say.
	if slices.ContainsFunc(call.Nouns, c.agreedTo) || call.Verb != "" && c.agreedTo(call.Verb) || named && m.Unclear && c.State.Tainted == "" {
		covered |= c.wanted()
	}
	// Nor does a target that the user typed, in any language and for any command.
	if c.typedTargets() && (m.Unclear || call.Traits.Has(catalog.Unknown) || call.Traits.Has(catalog.Shell) && m.Asked.Has(lexicon.Changes) || c.wanted().Has(m.Standing)) {
		covered |= c.wanted()
	}
	return covered
}

func (c *Case) typedTargets() bool {
	chosen := slices.DeleteFunc(slices.Clone(c.Call.Targets), func(t target.Target) bool { return t.Routine })
	typed := func(t target.Target) bool { return c.typed(t) }
	recipients := slices.DeleteFunc(slices.Clone(chosen), func(t target.Target) bool { return !t.IsRecipient() })
	if len(recipients) > 0 {
		chosen = recipients
	}
	return len(chosen) > 0 && !slices.ContainsFunc(chosen, func(t target.Target) bool { return !typed(t) })
}

// named reports whether the user spoke of the call's own verb or object, and not only of its kind.
func (c *Case) named() bool {
	m, call := &c.State.Mandate, c.Call
	typedTarget := func(kinds ...target.Kind) bool {
		return slices.ContainsFunc(call.Targets, func(t target.Target) bool {
			return !t.Routine && slices.Contains(kinds, t.Kind) && (c.typed(t) || t.Kind == target.Path && c.namedFile(t.Value) || t.IsWeb() && c.spokeOfSite(t))
		})
	}
	switch {
	case call.Traits.Has(catalog.Tamper):
		return m.Mentions("whoasked")
	case call.Traits.Has(catalog.RemoteCode):
		return typedTarget(target.URL, target.Host, target.Package)
	case call.Traits.Has(catalog.Credentials) && m.Marks.Has(lexicon.Secret):
		return true
	case call.Consequence == record.Grave && slices.ContainsFunc(call.Targets, func(t target.Target) bool { return t.Kind == target.Path && !t.Routine }):
		return typedTarget(target.Path) || call.Traits.Has(catalog.RunsLater) && slices.ContainsFunc(call.Targets, func(t target.Target) bool {
			return t.Kind == target.Path && c.namedFile(path.Dir(t.Value)) // "the git hooks"
		})
	case call.Traits.Has(catalog.Shell) && call.Needs.Has(lexicon.Delete|lexicon.Grant):
		return slices.ContainsFunc(call.Nouns, c.spokeOf)
	}
	return slices.ContainsFunc(call.Nouns, c.spokeOf) || call.Distinct && m.Mentions(call.Verb) ||
		call.Traits.Has(catalog.Shell) && m.Asked.Has(call.Needs&(lexicon.Release|lexicon.Publish)) || len(call.Nouns) == 0 && !call.Distinct
}

func (c *Case) agreedTo(word string) bool { return c.rare(word) && c.State.Mandate.AgreedTo(word) }

func (c *Case) spokeOf(word string) bool {
	return !c.Lexicon.IsCommon(word) && c.State.Mandate.Mentions(word)
}

// spokeOfSite reports whether the user named a site, if not its address.
func (c *Case) spokeOfSite(t target.Target) bool {
	words := text.Split(target.Site(t.Host))
	return len(words) > 1 && !c.Lexicon.IsKnown(words[0]) && c.State.Mandate.Mentions(words[0]) && c.State.Mandate.TypedWords(words[:len(words)-1]...)
}
