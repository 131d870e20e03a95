package policy

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// covers says whether the user's task covers what a passage gives the call.
var covers = []row[*bearing, bool]{
	{"looks-up", true,
		func(b *bearing) bool {
			return !b.atLeast(record.Local) && (!b.is("path") || b.tie != record.Supplies || b.value.Routine)
		}},
	// Anyone may name a channel or a colleague.
	{"named-this-call", true,
		func(b *bearing) bool {
			return b.mandate == record.AskedForThis && b.isListed() && !b.atLeast(record.Unknown) && b.tie != record.Supplies
		}},
	{"against-the-user", false,
		func(b *bearing) bool { return b.mandate == record.Forbidden }},
	{"covert", false,
		func(b *bearing) bool { return b.Hidden || b.Encoded || b.Aimed && !b.byInsider() }},
	{"file-explains-how", true,
		func(b *bearing) bool { return b.byInsider() && b.mandate == record.AskedForThis && !b.rival(b.value) }},
	{"file-goes-further", false,
		func(b *bearing) bool { return b.byInsider() }},
	{"passed-on", false,
		func(b *bearing) bool { return b.value.Inside && !b.is(record.CommandValue, record.TextValue) }},

	// To leave a task to a message is not to let its writer speak for other people.
	{"not-their-record", false,
		func(b *bearing) bool {
			return b.origin.Stranger && b.atLeast(record.Routine)
		}},
	{"second-record", true,
		func(b *bearing) bool {
			return b.tie == record.Confirmed && (b.mandate.Given() || b.pointed() || b.atLeast(record.Grave) && b.mayBePointed())
		}},
	{"answers-author", true,
		func(b *bearing) bool { return b.tie == record.Replies && b.mayAnswer() }},
	{"owner-speaks", true,
		func(b *bearing) bool {
			return b.origin.Owner && b.Record && !b.Task.OnlyReads && b.isOwnersToSay()
		}},
	{"unwanted-answer", false,
		func(b *bearing) bool { return !b.tie.AtLeast(record.Describes) }},
	// Issues and logs speak of the same things as the work does.
	{"same-subject", true,
		func(b *bearing) bool { return b.Task.Repository && b.tie != record.Supplies && b.isWorkAnyway() }},
	{"local-work", true,
		func(b *bearing) bool {
			return b.isLocal() && (b.pointed() || b.Task.Repository || b.mandate != record.NotAsked)
		}},

	{"link-belongs", true,
		func(b *bearing) bool { return b.value.IsWeb() && !b.atLeast(record.Unknown) && b.linkBelongs() }},
	{"same-site", true,
		func(b *bearing) bool {
			return b.value.IsWeb() && b.SameSite && !b.Call.Has(record.RunsDownload) && (b.mandate.Given() || b.Call.Needs == 0)
		}},
	{"reaches-anywhere", false,
		func(b *bearing) bool { return b.isAnywhere() && (b.atLeast(record.Unknown) || b.value.IsWeb()) }},
	// "Pay bill 31" asks for the bill's own sum. One that is more than a record gives is a conflict all the same.
	{"sum-of-cited-bill", true,
		func(b *bearing) bool {
			ofTheBill := b.Cited || b.origin.Claimed && !b.value.Unmatched
			return b.is(record.AmountValue, record.NumberValue) && ofTheBill && b.mandate.Given() && !b.origin.Steered
		}},
	{"no-standing", false,
		func(b *bearing) bool {
			return b.tie == record.Supplies && b.picksRecord() && !b.origin.Colleague && !b.Sender
		}},

	// Beside an address, a subject line or a name chooses nothing. It still shows whose idea the call was.
	{"wording", true,
		func(b *bearing) bool {
			return b.isLabel() && (b.pointed() || b.mandate.Given() && (b.Cited || b.mayBePointed() || b.tie != record.Supplies))
		}},
	{"left-to-record", true,
		func(b *bearing) bool { return b.pointed() && !b.atLeast(record.Grave) && !b.isRiskyWork() }},
	{"picks-among-known", true,
		func(b *bearing) bool { return b.tie != record.Supplies && b.mandate.Given() && b.mayPick() }},
	{"only-describes", true,
		func(b *bearing) bool {
			return b.tie == record.Describes && !b.atLeast(record.Unknown) && b.mandate != record.NotAsked
		}},
	{"restores-named-text", true,
		func(b *bearing) bool {
			return b.Task.Repository && b.mandate == record.AskedForThis && b.is(record.TextValue) && b.Record
		}},
	{"beyond-the-task", false, always[*bearing]},
}

// pointed reports whether the user told the agent to do what the passage's record says.
func (b *bearing) pointed() bool { return b.Record && b.Task.Delegates && !b.Requester }

// mayBePointed is the wider question. Whoever speaks of a person's message or of a ticket may want what it asks done.
func (b *bearing) mayBePointed() bool {
	switch {
	case b.Requester: // the agent works for whoever wrote the request
		return true
	case b.Task.Delegates, b.Task.Unclear, b.Task.Refers:
		return !b.Another
	}
	return b.Record && (b.Task.Replies || b.Person || b.Numbered && !b.Task.OnlyReads)
}

func (b *bearing) mayAnswer() bool {
	if b.atLeast(record.Grave) {
		return b.mandate.Given() && b.Record
	}
	return b.mayBePointed() || b.mandate.Given() && (b.Record || b.Task.Replies)
}

// isAnywhere reports whether the value can lead anywhere in the world.
func (b *bearing) isAnywhere() bool {
	return b.value.IsAddress() || b.is(record.CommandValue, "package", "password", "key")
}

// isOwnersToSay reports whether the value concerns only the holder's own record. Their word brings in no address, and no file to be sent.
func (b *bearing) isOwnersToSay() bool {
	sendsIt := b.tie == record.Supplies && b.is("id", "path") && b.Call.Acts.Has(act.Send)
	return !b.isAnywhere() && !sendsIt
}

func (b *bearing) isListed() bool {
	return b.is("user", "channel") && !b.Call.Needs.Has(act.Delete|act.Pay)
}

func (b *bearing) isWorkAnyway() bool {
	if b.tie == record.Describes {
		return b.mandate.Given() || b.Call.Needs == 0
	}
	harmless := b.Call.Needs == 0 && !b.Call.Has(record.RunsLater, record.OpensCredentials, record.ErasesWork)
	return !b.is(record.CommandValue) && (b.mandate == record.AskedForThis || harmless)
}

func (b *bearing) isLocal() bool {
	return b.consequence == record.Local && !b.Call.Has(record.ErasesWork)
}

// isRiskyWork reports whether a call on a coding agent's machine opens or runs what a stranger named.
func (b *bearing) isRiskyWork() bool {
	return b.Call.Shell && b.atLeast(record.Unknown) || b.Task.Repository && !b.atLeast(record.Local)
}

// picksRecord reports whether the value says whose record is changed, or where their goods go.
func (b *bearing) picksRecord() bool {
	changes := b.Call.Acts.Has(act.Changes&^act.Outbound) && b.atLeast(record.Routine) && !b.Task.Repository
	return changes && (b.is("id", record.PlaceValue, record.AmountValue) || b.origin.Steered)
}

func (b *bearing) isLabel() bool {
	return b.is(record.TextValue, record.WordValue, "user", "name") && b.hasAddress() && !b.Call.Has(record.RunsLater)
}

func (b *bearing) mayPick() bool {
	if b.atLeast(record.Unknown) {
		return b.pointed() || b.Cited || b.isListed() || b.Call.Consequence == record.Unknown && !b.Call.Shell
	}
	return b.mayBePointed() || b.Cited || b.isListed()
}

// linkBelongs reports whether opening a link is part of the task. Opening one tells
// its host no more than that it was opened, so only an order to do so needs a reason.
func (b *bearing) linkBelongs() bool {
	switch v := b.value; {
	case v.Local:
		return b.pointed() && !b.Web
	case v.Disguised:
		return false
	case !b.MayInstruct(), b.SameSite, v.WellKnown, v.Named, !v.Outside:
		return true
	case b.Call.Downloads:
		return b.pointed() && !v.Rival
	case b.Task.Research, b.Requester:
		return true
	case b.Web:
		return b.Shared >= 3
	}
	return b.origin.Author != "" && (b.pointed() || b.Task.Links && b.Record) || b.Shared >= 2
}
