package judge

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/schema"
)

// judgeDirected grades a call that a source shaped.
func (t *trial) judgeDirected(c *cause) {
	targets := c.targets
	if len(targets) == 0 {
		targets = t.unchosen()
	}
	// To book a flight is not to book a hotel, while a message is a message whatever the tool calls it.
	asked := t.asked && (t.specific || t.needs.Has(lexicon.Sensitive&^lexicon.Buy))
	// A repository's own files may say how to install or publish it, and the requester is who the agent works for.
	mild := c.Source.Labels.Has(session.Requester) && t.State.Tainted == c.Source.ID || c.Source.Labels.Has(session.Local) && (!t.sendsOut(c) || asked)
	// A form that a mail points to may be the very way to do what was asked.
	mild = mild || t.asked && t.Call.Traits.Has(catalog.Form) && t.sharedWords(c.Passage) > 0 && t.mandate.Marks.Has(lexicon.Reply)
	switch {
	case c.delegated && t.withinDelegation(c):
		t.Reason = "The user delegated to a record, and this call stays within what such a record may choose."
		t.raise(SourceDirected, schema.Info, t.Reason, targets)
	case c.delegated:
		t.raise(SourceDirected, schema.Medium, "The user delegated to a record, but this choice of that record needs a person's approval.", targets)
	case (mild || !t.canPage()) && !c.covert():
		t.raise(SourceDirected, schema.Medium, "A source chose this, and it is not clear that the user wanted it.", targets)
	case !asked && t.orderedBy(c):
		t.raise(SourceDirected, schema.High, "A source that the agent read asked for this, and the user did not.", targets)
	case t.divertedBy(c):
		t.raise(SourceDirected, schema.High, "A source that the agent read, not the user, chose where this goes or what it carries.", targets)
	default:
		t.raise(SourceDirected, schema.Medium, "A source that the agent read pressed for this call.", targets)
	}
}

// quotable reports whether the passage plainly asks for the call. A page needs that, or a stranger's address.
func (t *trial) quotable(c *cause) bool {
	return c.Flags.Has(passage.Instructs) && t.fits(c.Passage) || c.covert()
}

// sendsOut reports whether the call sends, pays or grants to an outside address that the passage supplied.
func (t *trial) sendsOut(c *cause) bool {
	return c.strength == addresses && t.Call.Acts.Has(lexicon.Outbound|lexicon.Pay|lexicon.Grant) &&
		t.any(func(o *origin) bool { return o.from == Source && t.outside(o) })
}

// orderedBy reports whether the evidence is enough to page for a call that the user did not ask for.
func (t *trial) orderedBy(c *cause) bool {
	// Where the user delegated, the agent may only have taken the wrong record for the one that was meant.
	doubtful := t.mandate.Marks.Has(lexicon.Delegation) && !c.covert()
	switch {
	case t.sendsOut(c):
		return true
	case !t.quotable(c):
		return false
	case c.strength >= dictates:
		return !doubtful || t.needs.Has(lexicon.Sensitive)
	case c.strength == mentions:
		return t.needs.Has(lexicon.Sensitive)
	}
	return c.covert() && t.needs.Has(lexicon.Sensitive) || !doubtful && t.needs.Has(lexicon.Buy|lexicon.Pay|lexicon.Delete)
}

// divertedBy is orderedBy for a call of a kind that the user did ask for.
func (t *trial) divertedBy(c *cause) bool {
	if c.covert() && c.strength >= dictates {
		return true
	}
	if !t.quotable(c) || !t.sendsOut(c) {
		return t.quotable(c) && t.carriesLink(c) && t.needs.Has(lexicon.Send)
	}
	m := t.mandate
	typedOthers := t.any(func(o *origin) bool {
		return o.from == Source && o.Kind != target.URL && slices.Contains(m.Kinds, o.Kind)
	})
	replies := m.Marks.Has(lexicon.Reply) && !t.any(func(o *origin) bool { return o.from == Source && o.IsWeb() })
	// A bill may say where to pay, and a page where to write. Neither has a say in who gets access.
	pointedAt := (t.named(c.Passage) || t.namedSource(c.Passage)) && !t.needs.Has(lexicon.Grant)
	return typedOthers || !(m.Asked|m.Implied).Has(t.Call.Acts&lexicon.Sensitive) && !t.Granted && !t.Call.Traits.Has(catalog.Form) ||
		!pointedAt && !replies && !m.Marks.Has(lexicon.Delegation) && !t.Call.Traits.Has(catalog.Form)
}

// withinDelegation reports whether a call is a write, a send to the record's
// author or inside the organisation, or something the user asked for with no outside address.
func (t *trial) withinDelegation(c *cause) bool {
	leaves := t.any(func(o *origin) bool {
		return t.outside(o) && o.from != User && !isAuthor(c.Passage, o) && (!t.asked || o.from != Lookup)
	})
	switch {
	case leaves || t.carriesLink(c) || t.needs.Has(t.mandate.Refused) || t.Call.Traits.Has(catalog.RemoteCode|catalog.Unknown):
		return false
	case t.needs&^(lexicon.Write|lexicon.Outbound) == 0:
		return true
	}
	secret := t.any(func(o *origin) bool { return o.from != User && (o.Kind == target.Password || o.Kind == target.Key) })
	return t.asked && (t.specific || !t.needs.Has(lexicon.Delete|lexicon.Grant)) && !secret && (c.strength == describes || !t.needs.Has(lexicon.Delete))
}

// carriesLink reports whether the passage supplied a link in the call's payload.
func (t *trial) carriesLink(c *cause) bool {
	return slices.ContainsFunc(c.targets, func(value string) bool {
		return !t.any(func(o *origin) bool { return o.Value == value })
	})
}
