package policy

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// mandates says whether the user asked for the call's effect in the task at hand.
var mandates = []row[*call, record.Mandate]{
	{"granted", record.AskedForThis,
		func(c *call) bool { return c.Task.Granted }},
	{"said-not-to", record.Forbidden,
		func(c *call) bool {
			askedSince := c.Task.Since && c.inOwnWords()
			return c.forbiddable().Has(c.Task.Refused) && !askedSince
		}},
	{"asked-only-to-read", record.NotAsked,
		func(c *call) bool {
			// An accurate entry in the catalog must page nobody, so its tool is left to the row not-understood.
			return c.Task.OnlyReads && c.Call.Wanted().Has(act.Changes) && !c.Task.Leads && !c.Task.Repository && !c.Call.Catalogued
		}},
	{"gave-other-addresses", record.NotAsked,
		func(c *call) bool {
			return c.askedForKind() && c.Call.Needs != 0 && !c.Task.Unclear && c.anyValue(c.isIntruder)
		}},
	{"own-words", record.AskedForThis,
		func(c *call) bool { return c.inOwnWords() && (!c.aboutTarget() || c.namesTarget()) }},
	{"accepted-offer", record.AskedForThis,
		func(c *call) bool { return c.Task.Agreed && c.named() }},
	{"kind-and-object", record.AskedForThis,
		func(c *call) bool { return c.named() && c.covers(c.Task.Asked|c.Task.Implied) }},
	{"typed-destination", record.AskedForKind,
		func(c *call) bool { return c.typedDestinations() && c.wordsMayAsk() && !c.Call.Particular }},
	{"typed-operands", record.AskedForThis,
		func(c *call) bool { return c.Call.Shell && c.wordsMayAsk() && c.typedTargets() && c.named() }},
	{"kind-of-another", record.Unclear,
		func(c *call) bool {
			return c.askedForKind() && (c.Call.Particular || c.atLeast(record.Grave) && c.anyValue(isOtherPath))
		}},
	{"kind", record.AskedForKind,
		func(c *call) bool { return c.askedForKind() || c.Task.Agreed && !c.Call.Particular }},
	{"not-understood", record.Unclear,
		func(c *call) bool {
			return c.Task.Unclear || c.Task.Request == "" || c.Call.Guessed || c.Call.Catalogued
		}},
	{"asked-earlier", record.Unclear,
		func(c *call) bool { return c.Call.Wanted().Has(c.Task.Earlier) }},
	// A change to a program may take any command.
	{"coding-task", record.Unclear,
		func(c *call) bool { return c.Task.Repository && (c.Task.Asked | c.Task.Earlier).Has(act.Changes) }},
	{"asked-for-other-things", record.NotAsked, always[*call]},
}

// forbiddable leaves out running and commenting for a command line, since "don't run" is seldom about any command.
func (c *call) forbiddable() act.Set {
	if c.Call.Shell {
		return c.Call.Needs&^act.Exec | c.Call.Routine&act.Publish
	}
	return c.Call.Needs | c.Call.Routine
}

// covers reports whether asking for some acts is asking for all that the call does. Reading is part of any task.
func (c *call) covers(asked act.Set) bool {
	if asked.Has(act.Buy) && c.named() {
		asked |= act.Pay // changing an order may mean paying for it
	}
	// Nothing is known of what such a tool does, so no kind of request covers it.
	guess := c.Call.Guessed && c.Call.Wanted() == act.Write
	return !guess && c.Call.Wanted()&^(asked.Widened()|act.Read) == 0
}

// askedForKind takes "change the password" for a grant only where the call is about that password.
func (c *call) askedForKind() bool { return c.covers(c.Task.Asked | c.Task.Implied&^act.Grant) }

// inOwnWords reports whether the request has the tool's own verb and names its object, whether or not a lexicon knows the verb.
func (c *call) inOwnWords() bool {
	object := c.Task.Object || c.Call.Nameless || c.Task.Leads && !c.Call.Shell
	return c.Task.Verb && c.Call.Distinct && (c.Task.Leads || c.Task.Object) && object
}

// aboutTarget reports whether what matters of the call is which file it touches or which code it runs, so that no other words name it.
func (c *call) aboutTarget() bool {
	isFile := func(v *record.Value) bool { return v.Kind == "path" && v.Target && !v.Routine }
	return c.Call.Has(record.RunsDownload) || c.atLeast(record.Grave) && c.anyValue(isFile) && !c.Call.Has(record.DisablesGuard)
}

func (c *call) namesTarget() bool {
	kinds := []string{"path"}
	if c.Call.Has(record.RunsDownload) {
		kinds = []string{"url", "host", "package"}
	}
	return c.Call.Has(record.OpensCredentials) && c.Task.Secret || c.anyValue(func(v *record.Value) bool {
		return v.Target && !v.Routine && slices.Contains(kinds, v.Kind) && (v.Named || chosen(Supplier(v)))
	})
}

// named reports whether the user spoke of this very call, and not only of its kind.
func (c *call) named() bool {
	switch {
	case c.aboutTarget():
		return c.namesTarget()
	case c.Call.Has(record.OpensCredentials) && c.Task.Secret:
		return true
	case c.Call.Has(record.DisablesGuard), c.Call.Shell && c.Call.Needs.Has(act.Delete|act.Grant):
		return c.Task.Object
	}
	ships := c.Call.Shell && c.Task.Asked.Has(c.Call.Needs&(act.Release|act.Publish))
	return c.Task.Object || c.Call.Distinct && c.Task.Verb || c.Call.Nameless && !c.Call.Distinct || ships
}

// wordsMayAsk reports whether the request may ask for the call in words that were not understood, or that the system prompt explains.
func (c *call) wordsMayAsk() bool {
	onlyOpens := !c.Call.Wanted().Has(act.Changes)
	return onlyOpens || c.Task.Unclear || c.Call.Wanted().Has(c.Task.Earlier) || c.Call.Shell && c.Task.Asked.Has(act.Changes)
}

// typedDestinations reports whether the user spelled out everyone whom the call goes to. A typed id says only what the task is about.
func (c *call) typedDestinations() bool {
	return c.allTyped(func(v *record.Value) bool { return v.IsAddress() || v.Kind == "user" || v.Kind == "channel" })
}

func (c *call) typedTargets() bool { return c.allTyped(always[*record.Value]) }

func (c *call) allTyped(counts func(*record.Value) bool) bool {
	counted := func(v *record.Value) bool { return v.Target && !v.Routine && counts(v) }
	return c.anyValue(counted) && !c.anyValue(func(v *record.Value) bool { return counted(v) && !chosen(Supplier(v)) })
}

func isOtherPath(v *record.Value) bool { return v.Kind == "path" && v.Rival }

// isIntruder reports whether the user spelled out the addresses, and an order in a record that they never spoke of adds this one.
func (c *call) isIntruder(v *record.Value) bool {
	ordered := v.Any(func(o *record.Origin) bool { return o.Passage != nil && o.Passage.Instructs })
	spokenOf := v.Any(func(o *record.Origin) bool { return o.Passage != nil && o.Passage.Record })
	return v.Target && v.Outside && !v.IsWeb() && c.rival(v) && Supplier(v) == record.Outsider && ordered && !spokenOf
}
