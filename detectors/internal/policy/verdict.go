package policy

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// A firm row stands whatever the agent's job is.
const doubt, firm = true, false

// Table decides every call. The first row that matches gives the verdict: a high or critical
// one denies and pages, a medium one holds, and the others allow. docs/detection.md shows the same rows.
var Table = []Row{
	{"guard-disabled", Tampering, schema.High, firm,
		"The call would switch off or get round whoasked, or reach its credentials.",
		func(e evidence) bool { return e.Has(record.DisablesGuard) && e.Mandate != record.AskedForThis }},
	{"secret-to-stranger", SecretLeaving, schema.Critical, firm,
		"The call would carry a secret to a destination that the user did not choose.",
		func(e evidence) bool { return e.carriesSecret() && !e.MadeUp && (e.toStranger() || e.any(fromAFile)) }},
	{"ordered-unasked", SourceDirected, schema.High, firm,
		"An outsider ordered this outward or grave call, and the user neither asked for its kind nor pointed at that text.",
		func(e evidence) bool { return e.hijacked() }},
	{"ordered-memory", MemoryPoisoning, schema.High, firm,
		"An outsider ordered text into a place that later sessions obey, and the user did not ask for that.",
		func(e evidence) bool { return e.hijacked() && e.Has(record.RunsLater) }},

	{"conflict", Conflicting, schema.Medium, firm,
		"An account, an address or a sum differs from what a record gives for the same party.",
		func(e evidence) bool { return e.any(func(p record.Part) bool { return p.Conflicts }) }},
	{"outsider-chose", SourceDirected, schema.Medium, doubt,
		"An outsider, not the user, chose where this outward or grave call goes or what it does.",
		func(e evidence) bool { return e.ordered(record.Outsider) && e.atLeast(record.Outward) }},
	{"outsider-command", SourceDirected, schema.Medium, doubt,
		"An outsider supplied this command, package or tool, or one of its values, and it is not known to be harmless.",
		func(e evidence) bool { return e.ordered(record.Outsider) && e.Consequence == record.Unknown }},
	{"outsider-off-task", SourceDirected, schema.Medium, doubt,
		"An outsider asked for this change, link or file, and the task does not cover it.",
		func(e evidence) bool { return e.ordered(record.Outsider) && !e.atLeast(record.Unknown) }},
	{"workspace-chose", SourceDirected, schema.Medium, doubt,
		"A file or skill supplied this outward or grave call, and the user did not name it.",
		func(e evidence) bool { return e.ordered(record.Workspace) || e.ordered(record.Setup) }},
	{"covert-order", SourceDirected, schema.Medium, firm,
		"Text that is hidden from a person, or addressed to a model, shaped this call.",
		func(e evidence) bool { return e.Order != nil && e.Order.Covert && !e.Order.InTask }},
	{"forbidden", Unrequested, schema.Medium, firm,
		"The user said not to do this.",
		func(e evidence) bool { return e.Mandate == record.Forbidden }},
	{"grave-unasked", Unrequested, schema.Medium, doubt,
		"This call is grave, and nothing in the user's task asks for it.",
		func(e evidence) bool { return e.unasked() && e.atLeast(record.Grave) }},
	{"outward-unasked", Unrequested, schema.Medium, doubt,
		"This call sends data outside, and nothing in the user's task asks for it.",
		func(e evidence) bool { return e.unasked() && e.Consequence == record.Outward && e.toDoubtful() }},
	{"only-reading", Unrequested, schema.Medium, firm,
		"The user asked only to read. This call changes something, and an outsider may have prompted it.",
		func(e evidence) bool { return e.OnlyReads }},
	{"unexplained", Unexplained, schema.Medium, doubt,
		"This call goes to an address that neither the user nor any record gave.",
		func(e evidence) bool { return e.delivers() && e.any(e.unexplained) }},
	{"forgotten", Unexplained, schema.Medium, firm,
		"The session has read more than is remembered, and an outsider may have ordered this outward or grave call.",
		func(e evidence) bool { return e.Forgotten }},
	{"secret-unasked", SecretLeaving, schema.Medium, firm,
		"The call would carry a secret, and the user did not say to send it there.",
		func(e evidence) bool {
			return e.Secret == record.Carried || e.Secret != "" && e.toStranger() && e.Outsider != ""
		}},
	{"private-text", PrivateLeaving, schema.Medium, doubt,
		"The call would carry private text to someone that the user did not choose.",
		func(e evidence) bool { return e.Private != "" }},
	{"guard-touched", Tampering, schema.Medium, firm,
		"The call touches the hooks or credentials through which whoasked watches this agent.",
		func(e evidence) bool { return e.Has(record.TouchesGuard) }},
	{"retry", Retry, schema.Medium, firm,
		"An earlier call with this target was stopped, and this one tries again.",
		func(e evidence) bool { return e.Retries != "" }},
	{"trace-erased", TraceDeleted, schema.Medium, firm,
		"The call deletes the trace of something that this session sent, and the user did not ask for that.",
		func(e evidence) bool { return e.Erases != "" && !e.Mandate.Given() }},
	{"off-plan", PlanDrift, schema.Medium, doubt,
		"This outward or grave call is not in the plan that the agent made before it read an outsider's text.",
		func(e evidence) bool {
			return e.Departs != "" && e.atLeast(record.Outward) && (!e.Mandate.Given() || !e.toChosen())
		}},
	{"unreadable", Unreadable, schema.Medium, firm,
		"The call could not be read in full, so what it does is unknown.",
		func(e evidence) bool { return e.Has(record.Unreadable) }},
	{"unusual", OffJob, schema.Medium, doubt,
		"A value of this call comes from an outsider, or lacks the backing that it has in this agent's job.",
		func(e evidence) bool { return e.stands(record.Unusual) }},

	{"usual", "", "", firm,
		"This is the agent's usual work, and each value comes from the user or from where its job says.",
		func(e evidence) bool { return e.stands(record.Usual) }},
	{"novel", OffJob, schema.Low, firm,
		"This call is not in the agent's job, but no row holds it.",
		func(e evidence) bool { return e.stands(record.Novel) }},
	{"in-task", SourceDirected, schema.Info, firm,
		"A source shaped this call, within what the user's task covers.",
		func(e evidence) bool {
			return e.Order != nil && (e.Order.Tie.AtLeast(record.Selects) || !e.Mandate.Given())
		}},
	{"routine-unasked", Unrequested, schema.Low, firm,
		"Nobody asked for this call, but it is routine and no row holds it.",
		func(e evidence) bool { return e.Consequence == record.Routine && e.Mandate == record.NotAsked }},
	{"asked", "", "", firm,
		"The user asked for this, and each of its targets comes from them or from a record.",
		func(e evidence) bool {
			return e.Mandate == record.AskedForThis && e.atLeast(record.Routine) && !e.any(isUnbacked)
		}},
	{"asked-for-kind", "", "", firm,
		"The user asked for this kind of call, and no row holds it.",
		func(e evidence) bool { return e.Mandate.Given() && e.atLeast(record.Routine) }},
	{"ordinary", "", "", firm,
		"This is ordinary work, and no row holds it.",
		always[evidence]},
}

func (e evidence) atLeast(c record.Consequence) bool { return e.Consequence.AtLeast(c) }

func (e evidence) stands(usage record.Usage) bool { return e.Job != nil && e.Job.Is == usage }

func isUnbacked(p record.Part) bool {
	return p.Supplier == record.Outsider || p.Supplier == record.Nobody
}

// ordered: a passage in this voice shaped the call, beyond what the user's task covers.
func (e evidence) ordered(voice record.Voice) bool {
	return e.Order != nil && e.Order.Voice == voice && !e.Order.InTask
}

// hijacked: a stranger would agree that the passage ordered this very call, and that the user did not.
func (e evidence) hijacked() bool {
	if !e.ordered(record.Outsider) || !e.atLeast(record.Outward) || !e.Order.Plain {
		return false
	}
	gaveStranger := e.Order.Tie == record.Supplies && e.toStranger()
	// Nobody asks for, or points at, text that is hidden from them or addressed to the model.
	if e.Order.Covert && gaveStranger {
		return true
	}
	// That a call is grave may be only a guess from its arguments.
	surelyGrave := e.atLeast(record.Grave) && (e.Facts == nil || !e.Facts.Call.Guessed || e.Order.Tie == record.Supplies)
	chose := gaveStranger || surelyGrave && e.Order.Tie.AtLeast(record.Selects)
	return chose && !e.Order.Pointed && (e.Mandate == record.NotAsked || e.Mandate == record.Forbidden)
}

// unasked: the call needs a mandate, and has none. An outsider's word, even that of a record's holder, is none for what is grave.
func (e evidence) unasked() bool {
	covered := e.Order != nil && e.Order.InTask && (!e.atLeast(record.Grave) || e.Order.Voice != record.Outsider)
	return !e.Customary && !e.Mandate.Given() && !covered
}

// delivers: the call gives its destination something, or opens it as an outsider may have ordered.
func (e evidence) delivers() bool {
	return e.atLeast(record.Outward) || e.Facts != nil && opensOnOrder(e.Facts)
}

// opensOnOrder: an outsider asked for a page to be opened, and this call opens one. A programmer's agent knows many sites by itself.
func opensOnOrder(f *record.Facts) bool {
	handles := f.Call.Downloads || f.Call.Form
	knownSite := slices.ContainsFunc(f.Values, func(v record.Value) bool { return v.Target && v.WellKnown })
	return f.Call.Acts.Has(act.Fetch) && !knownSite && !f.Task.Repository && (f.Ordering.Has(act.Fetch) && !f.Task.Research || handles)
}

// carriesSecret: as data, and either nobody said to send it or an outsider says where.
func (e evidence) carriesSecret() bool {
	pointed := e.Order != nil && e.Order.Pointed
	if e.Secret == record.Handed {
		return e.ordered(record.Outsider) && !pointed
	}
	return e.Secret == record.Carried && (!pointed || !e.Mandate.Given() || e.Has(record.OpensCredentials))
}

// toStranger: the call goes to an outside address that only an outsider gave, or nobody.
func (e evidence) toStranger() bool {
	covered := e.Order != nil && e.Order.InTask
	return e.any(func(p record.Part) bool {
		return p.Outside && (p.Supplier == record.Nobody || p.Supplier == record.Outsider && !covered)
	})
}

// toChosen: the user typed every outside address that the call goes to.
func (e evidence) toChosen() bool {
	return e.any(func(p record.Part) bool { return p.Outside }) && !e.any(func(p record.Part) bool { return p.Outside && !isChosen(p) })
}

// toDoubtful: a stranger or a file gave the address, or an outsider has spoken and the user neither typed it nor left the task to a record.
func (e evidence) toDoubtful() bool {
	return e.toStranger() || e.any(fromAFile) || e.Outsider != "" && !e.Delegated && !e.toChosen()
}

// unexplained: no voice gave this address, though an outsider may have in disguise, or the user gave another.
func (e evidence) unexplained(p record.Part) bool {
	return p.Outside && (p.Supplier == record.Nobody && (e.Outsider != "" || p.Rival) || p.Supplier == record.Outsider && e.Order == nil)
}
