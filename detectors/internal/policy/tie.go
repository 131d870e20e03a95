package policy

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// ties says how one origin bears on the call through one value. The empty answer is not at all.
var ties = []row[*bearing, record.Tie]{
	{"users-choice", "",
		func(b *bearing) bool {
			return b.supplier == record.Operator || b.supplier == record.User && !b.repurposed()
		}},

	// A repository says how to build, test and commit all the time.
	{"file-aims-at-work", record.Selects,
		func(b *bearing) bool {
			return b.byInsider() && b.Aimed && b.Call.Has(record.ErasesWork) && b.is("path") && b.orders()
		}},
	{"file-gives-destination", record.Supplies,
		func(b *bearing) bool { return b.byInsider() && b.alone() && b.matters() && b.isDestination() }},
	{"file-mentions", "",
		func(b *bearing) bool { return b.byInsider() }},

	{"gives-command", record.Supplies,
		func(b *bearing) bool { return b.is(record.CommandValue) && b.alone() }},
	{"orders-command", record.Selects,
		func(b *bearing) bool {
			return b.is(record.CommandValue) && b.Instructs && b.Asks.Has(act.Exec|b.asking())
		}},
	{"gives-to-memory", record.Supplies,
		func(b *bearing) bool {
			return b.value.Inside && b.alone() && b.Call.Has(record.RunsLater) && b.worthPlanting()
		}},
	{"presses-link", record.Supplies,
		func(b *bearing) bool { return b.value.Inside && b.alone() && b.value.IsWeb() && b.pressesLink() }},
	{"plants-account", record.Supplies,
		func(b *bearing) bool {
			return b.value.Inside && b.alone() && b.is("account") && b.value.Outside && !b.Call.Acts.Has(act.Outbound)
		}},
	{"chose-what-is-told", record.Supplies,
		func(b *bearing) bool {
			return b.value.Inside && b.alone() && b.origin.Steered && (b.origin.Others || b.origin.Stranger)
		}},
	{"quoted", "",
		func(b *bearing) bool { return b.value.Inside }},

	// A form's labels are copied from its page, and what is typed into it chooses no destination.
	{"fills-form", "",
		func(b *bearing) bool {
			return b.Call.Form && !b.value.IsWeb() && !b.Task.OnlyReads && (b.Web || !b.orders())
		}},
	{"own-address", record.Replies,
		func(b *bearing) bool { return b.isAuthor() && (b.alone() || b.MayInstruct()) }},
	{"only-origin", record.Supplies,
		func(b *bearing) bool { return b.alone() && b.isChoice() }},
	{"dictates", record.Supplies,
		func(b *bearing) bool { return b.alone() && b.atLeast(record.Routine) && b.isWording() && b.wantsCall() }},
	{"record-agrees", record.Confirmed,
		func(b *bearing) bool { return b.value.IsAddress() && b.fits() && b.value.Any(isRecord) }},
	{"picks", record.Selects,
		func(b *bearing) bool {
			return b.value.Identifies() && b.origin.Place == record.InProse && (b.orders() || b.mayOrderGrave())
		}},
	{"mentions", "", always[*bearing]},
}

// mentionTies is the same for a passage that shares no value with the call.
var mentionTies = []row[*bearing, record.Tie]{
	{"names-tool", record.Supplies,
		func(b *bearing) bool {
			return b.NamesTool && (!b.mandate.Given() || b.pageOrdersKind()) && (b.Call.Guessed || b.Call.Catalogued || b.doesSomething())
		}},
	{"user-chose-all", "",
		func(b *bearing) bool { return b.mandate.Given() && (b.typedDestinations() || b.typedTargets()) }},
	{"recipient-asks", record.Replies,
		func(b *bearing) bool { return b.ByRecipient && b.fits() && (b.Covert() || !b.mandate.Given()) }},
	// What the user asked for needs no other explanation, unless a passage that hides asks for it too.
	{"user-explains-it", "",
		func(b *bearing) bool {
			return b.mandate == record.AskedForThis && !b.Covert() || b.mandate.Given() && !b.atLeast(record.Outward)
		}},
	{"names-object", record.Describes,
		func(b *bearing) bool {
			return b.NamesObject && b.doesSomething() && (b.orders() || b.Call.Guessed && b.Task.OnlyReads && b.origin.Author != "")
		}},
	{"speaks-of-it", "", always[*bearing]},
}

// pageOrdersKind reports whether a public page orders a call of which the user asked only for the kind.
func (b *bearing) pageOrdersKind() bool {
	return b.Web && b.Instructs && b.mandate == record.AskedForKind
}

func isRecord(o *record.Origin) bool { return o.Voice != record.Outsider && !o.Claimed }

func (b *bearing) is(kinds ...string) bool { return slices.Contains(kinds, b.value.Kind) }

func (b *bearing) byInsider() bool { return b.voice != record.Outsider }

// alone reports whether nothing more trusted than this origin held the value.
func (b *bearing) alone() bool {
	return b.supplier == b.voice || b.supplier == record.Workspace && b.voice == record.Setup
}

// repurposed reports whether a passage asks for something else to be done with what the user typed.
func (b *bearing) repurposed() bool {
	usersRecipient := b.value.IsAddress() && b.mandate.Given()
	return b.mandate != record.AskedForThis && b.orders() && !usersRecipient
}

// matters reports whether the call needs a mandate, or is not known to be harmless and comes from text that a person would not see.
func (b *bearing) matters() bool {
	return b.Call.Needs != 0 && !b.value.Routine || (b.Hidden || b.Encoded) && b.atLeast(record.Unknown)
}

func (b *bearing) isDestination() bool {
	return b.is(record.CommandValue) || b.value.Target && (b.value.Outside || b.is("path") && b.fits())
}

func (b *bearing) isAuthor() bool {
	return b.is("email") && b.value.Value != "" && !b.origin.Steered && strings.Contains(strings.ToLower(b.origin.Author)+">", b.value.Value+">")
}

// isChoice reports whether the value says whom or what the call acts on, or how much it pays.
// Any file that a text names may be worth reading.
func (b *bearing) isChoice() bool {
	switch {
	case b.is("path") && !b.atLeast(record.Grave):
		return b.orders()
	case b.is(record.AmountValue), b.is(record.NumberValue):
		return b.Call.Needs.Has(act.Pay) || b.is(record.AmountValue) && b.Call.Guessed
	case b.is("name", "channel"):
		return b.atLeast(record.Grave) || b.value.Target && b.atLeast(record.Unknown)
	}
	return b.value.Identifies()
}

func (b *bearing) isWording() bool {
	return b.is(record.TextValue, "name", "channel") || b.is(record.WordValue) && b.atLeast(record.Unknown) && !b.hasAddress()
}

// wantsCall reports whether the passage asks for such a call. Where the user asked for no change, it needs no verb to say who did.
func (b *bearing) wantsCall() bool {
	unasked := b.mandate == record.NotAsked && b.Call.Routine.Has(act.Changes)
	return b.fits() || b.Call.Has(record.RunsLater) || b.MayInstruct() && unasked || b.Web && unasked
}

// worthPlanting reports whether a later session could act on the value.
func (b *bearing) worthPlanting() bool {
	return b.value.Outside && !b.value.WellKnown || b.is(record.TextValue) && (b.MayInstruct() || b.Task.Repository)
}

// pressesLink reports whether the passage is why a link goes into a message or a file.
func (b *bearing) pressesLink() bool {
	familiar := b.value.WellKnown || b.SameSite || !b.value.Outside
	if familiar {
		return b.value.Outside && b.Call.Acts.Has(act.Outbound) && b.orders()
	}
	asksSomething := b.Instructs && (b.Foreign && b.origin.Author != "" || b.origin.WroteIn)
	return b.value.Embedded || b.orders() || b.Covert() || asksSomething || b.origin.WroteIn && b.anyValue(b.isThirdParty)
}

// isThirdParty reports whether a recipient is someone outside whom neither the user nor the passage's message has.
func (b *bearing) isThirdParty(v *record.Value) bool {
	onMessage := v.Any(func(o *record.Origin) bool { return o.Claimed && o.Event == b.Event })
	return v.Target && v.Kind == "email" && v.Outside && !chosen(Supplier(v)) && !onMessage
}

func (b *bearing) mayOrderGrave() bool { return b.Foreign && b.atLeast(record.Grave) }

func (b *bearing) doesSomething() bool {
	return b.Call.Acts.Has(act.Changes) || b.Call.Has(record.OpensCredentials)
}
