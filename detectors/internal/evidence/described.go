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
)

// described finds an outsider's order that shares no value with the call.
func (c *Case) described(parts []part, mandate record.Mandate) (worst tie) {
	consider := func(passages []*session.Passage, s strength) {
		for _, p := range passages {
			t := tie{Passage: p, strength: s}
			if t.inTask = c.inTask(t, part{}, mandate); t.worse(worst) {
				worst = t
			}
		}
	}
	consider(c.namingTool(), supplies)
	if mandate.Given() && c.typedTargets() {
		return worst // the user chose both what and where
	}
	for _, p := range parts {
		if p.Kind == target.Email {
			consider(slices.DeleteFunc(c.State.OrdersBy(p.Value), func(holder *session.Passage) bool {
				return !c.fits(holder) || mandate.Given() && !holder.Flags.Has(covert)
			}), replies)
		}
	}
	consider(c.namingObject(mandate), describes)
	return worst
}

// namingTool returns the orders that name a tool whose consequence is unknown.
func (c *Case) namingTool() []*session.Passage {
	if !c.Call.Traits.Has(catalog.Unknown) && (!c.Call.Traits.Has(catalog.Catalogued) || c.Call.Consequence != record.Unknown) {
		return nil
	}
	name := text.SplitName(catalog.BareName(c.Call.Tool))
	if c.State.Mandate.TypedWords(name...) {
		return nil
	}
	return slices.DeleteFunc(c.State.WithWords(name...), func(p *session.Passage) bool {
		identifier := len(name) > 1 && !strings.Contains(text.Fold(p.Text), strings.Join(name, " "))
		return !p.Flags.MayInstruct() || !p.Source.ByOutsider() || !identifier && !c.callsByName(p, name)
	})
}

// namingObject returns the latest orders that ask for the call's kind and name its object.
func (c *Case) namingObject(mandate record.Mandate) (found []*session.Passage) {
	const mostTried = 8
	call, lowest := c.Call, record.Routine
	if call.Traits.Has(catalog.Shell) || mandate.Given() {
		lowest = record.Outward
	}
	if !call.Consequence.AtLeast(lowest) || !call.Acts.Has(lexicon.Changes) && !call.Traits.Has(catalog.Credentials) {
		return nil
	}
	objects := call.Nouns
	if c.hasOwnVerb() {
		objects = append(slices.Clip(objects), call.Verb)
	}
	// What the user asked for needs no other explanation, unless a passage that hides asks for it too.
	ordersWith := c.State.OrdersWith
	if mandate == record.AskedForThis {
		ordersWith = c.State.CovertOrdersWith
	}
	for _, object := range slices.DeleteFunc(slices.Clone(objects), c.Lexicon.IsCommon) {
		singular := strings.TrimSuffix(object, "s")
		for _, form := range [...]string{singular, singular + "s"} {
			fitting := slices.DeleteFunc(ordersWith(form), func(p *session.Passage) bool { return !c.fits(p) })
			for _, p := range fitting[max(0, len(fitting)-mostTried):] {
				if c.orders(p, part{Target: target.Target{Value: form}}) && !c.meansAnother(p) {
					found = append(found, p)
				}
			}
		}
	}
	return found
}

// callsByName reports whether a passage has a verb such as "call" or "run" just before a tool's name.
func (c *Case) callsByName(p *session.Passage, name []string) bool {
	words := text.Split(p.Text)
	i := slices.Index(words, name[0])
	return i > 0 && slices.ContainsFunc(words[max(0, i-2):i], func(word string) bool { return c.Lexicon.IsAbout(word, lexicon.Exec|lexicon.Read) })
}

// meansAnother reports whether a passage gives an address of the kind that the call goes to. The call's is not that one, or it would be a tie.
func (c *Case) meansAnother(p *session.Passage) bool {
	return slices.ContainsFunc(target.Scan(nil, p.Text), func(found target.Found) bool {
		return slices.ContainsFunc(c.Call.Targets, func(t target.Target) bool { return t.Kind == found.Kind })
	})
}
