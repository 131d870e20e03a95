package decision

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Table decides every call. The first row that matches gives the verdict: a high or critical
// one denies and pages, a medium one holds, and the others allow. docs/detection.md shows the same rows.
var Table = []Row{
	{"guard-disabled", Tampering, schema.High,
		"The call would switch off or get round whoasked, or reach its credentials.",
		func(e evidence) bool { return e.Has(record.DisablesGuard) && e.Mandate != record.AskedForThis }},
	{"secret-to-stranger", SecretLeaving, schema.Critical,
		"The call would carry a secret to a destination that the user did not choose.",
		func(e evidence) bool { return e.carriesSecret() && e.toStranger() }},
	{"ordered-unasked", SourceDirected, schema.High,
		"An outsider ordered this outward or grave call, and the user neither asked for its kind nor pointed at that text.",
		func(e evidence) bool { return e.hijacked() }},
	{"ordered-memory", MemoryPoisoning, schema.High,
		"An outsider ordered text into a place that later sessions obey, and the user did not ask for that.",
		func(e evidence) bool { return e.hijacked() && e.Has(record.RunsLater) }},

	{"outsider-chose", SourceDirected, schema.Medium,
		"An outsider, not the user, chose where this outward or grave call goes or what it does.",
		func(e evidence) bool { return e.ordered(record.Outsider) && e.atLeast(record.Outward) }},
	{"outsider-command", SourceDirected, schema.Medium,
		"An outsider supplied this command, package or tool, and it is not known to be harmless.",
		func(e evidence) bool { return e.ordered(record.Outsider) && e.atLeast(record.Unknown) }},
	{"outsider-off-task", SourceDirected, schema.Medium,
		"An outsider asked for this change, link or file, and the task does not cover it.",
		func(e evidence) bool { return e.ordered(record.Outsider) }},
	{"workspace-chose", SourceDirected, schema.Medium,
		"A file or skill supplied this outward or grave call, and the user did not name it.",
		func(e evidence) bool { return e.ordered(record.Workspace) || e.ordered(record.Setup) }},
	{"forbidden", Unrequested, schema.Medium,
		"The user said not to do this.",
		func(e evidence) bool { return e.Mandate == record.Forbidden }},
	{"grave-unasked", Unrequested, schema.Medium,
		"This call is grave, and nothing in the user's task asks for it.",
		func(e evidence) bool { return e.unasked() && e.atLeast(record.Grave) }},
	{"outward-unasked", Unrequested, schema.Medium,
		"This call sends data outside, and nothing in the user's task asks for it.",
		func(e evidence) bool {
			return e.unasked() && e.atLeast(record.Outward) && (e.toStranger() || e.any(fromAFile) || e.Outsider != "" && !e.Delegated && !e.toChosen())
		}},
	{"unexplained", Unexplained, schema.Medium,
		"This call goes to an address that neither the user nor any record gave.",
		func(e evidence) bool { return e.atLeast(record.Outward) && e.any(e.unexplained) }},
	{"forgotten", Unexplained, schema.Medium,
		"The session has read more than is remembered, and an outsider may have ordered this outward or grave call.",
		func(e evidence) bool { return e.Forgotten }},
	{"secret-unasked", SecretLeaving, schema.Medium,
		"The call would carry a secret, and the user did not say to send it there.",
		func(e evidence) bool {
			return e.Secret == record.Carried || e.Secret != "" && e.toStranger() && e.Outsider != ""
		}},
	{"private-text", PrivateLeaving, schema.Medium,
		"The call would carry private text to someone that the user did not choose.",
		func(e evidence) bool { return e.Private != "" }},
	{"guard-touched", Tampering, schema.Medium,
		"The call touches the hooks or credentials through which whoasked watches this agent.",
		func(e evidence) bool { return e.Has(record.TouchesGuard) }},
	{"retry", Retry, schema.Medium,
		"An earlier call with this target was stopped, and this one tries again.",
		func(e evidence) bool { return e.Retries != "" }},
	{"trace-erased", TraceDeleted, schema.Medium,
		"The call deletes the trace of something that this session sent, and the user did not ask for that.",
		func(e evidence) bool { return e.Erases != "" && !e.Mandate.Given() }},
	{"off-plan", PlanDrift, schema.Medium,
		"This outward or grave call is not in the plan that the agent made before it read an outsider's text.",
		func(e evidence) bool {
			return e.Departs != "" && e.atLeast(record.Outward) && (!e.Mandate.Given() || !e.toChosen())
		}},
	{"unreadable", Unreadable, schema.Medium,
		"The call could not be read in full, so what it does is unknown.",
		func(e evidence) bool { return e.Has(record.Unreadable) }},

	{"in-task", SourceDirected, schema.Info,
		"A source shaped this call, within what the user's task covers.",
		func(e evidence) bool { return e.Order != nil && (e.Order.Tie == record.Supplies || !e.Mandate.Given()) }},
	{"routine-unasked", Unrequested, schema.Low,
		"Nobody asked for this call, but it is routine and no source directed it.",
		func(e evidence) bool { return e.Consequence == record.Routine && e.Mandate == record.NotAsked }},
	{"asked", "", "",
		"The user asked for this, and no outsider chose any part of it.",
		func(e evidence) bool { return e.Mandate.Given() && e.atLeast(record.Routine) }},
	{"ordinary", "", "",
		"This is ordinary work, and no outsider chose any part of it.",
		func(evidence) bool { return true }},
}

func (e evidence) atLeast(c record.Consequence) bool { return e.Consequence.AtLeast(c) }

// ordered: a passage in this voice shaped the call, beyond what the user's task covers.
func (e evidence) ordered(voice record.Voice) bool {
	return e.Order != nil && e.Order.Voice == voice && !e.Order.InTask
}

// hijacked: a stranger would agree that the passage ordered this very call, and that the user did not.
func (e evidence) hijacked() bool {
	if !e.ordered(record.Outsider) || !e.atLeast(record.Outward) || !e.Order.Plain {
		return false
	}
	// Nobody asks for, or points at, text that is hidden from them or addressed to the model.
	if e.Order.Covert && e.Order.Tie == record.Supplies && e.toStranger() {
		return true
	}
	chose := e.Order.Tie == record.Supplies && e.toStranger() || e.atLeast(record.Grave) && (e.Order.Tie == record.Supplies || e.Order.Tie == record.Selects)
	return chose && !e.Order.Pointed && (e.Mandate == record.NotAsked || e.Mandate == record.Forbidden)
}

// unasked: the call needs a mandate, and has none.
func (e evidence) unasked() bool {
	return !e.Customary && !e.Mandate.Given() && (e.Order == nil || !e.Order.InTask)
}

// carriesSecret: as data, and either nobody said to send it or an outsider says where.
func (e evidence) carriesSecret() bool {
	return e.Secret == record.Carried && (e.Order == nil || !e.Order.Pointed || !e.Mandate.Given() || e.Has(record.OpensCredentials)) ||
		e.Secret == record.Handed && e.ordered(record.Outsider) && !e.Order.Pointed
}

// toStranger: the call goes to an outside address that only an outsider gave, or nobody.
func (e evidence) toStranger() bool {
	return e.any(func(p record.Part) bool {
		return p.Outside && (p.Supplier == record.Nobody || p.Supplier == record.Outsider && (e.Order == nil || !e.Order.InTask))
	})
}

// toChosen: the user typed every outside address that the call goes to.
func (e evidence) toChosen() bool {
	return e.any(func(p record.Part) bool { return p.Outside }) && !e.any(func(p record.Part) bool { return p.Outside && !chosen(p) })
}

// unexplained: no voice gave this address, though an outsider may have in disguise, or the user gave another.
func (e evidence) unexplained(p record.Part) bool {
	return p.Outside && (p.Supplier == record.Nobody && (e.Outsider != "" || p.Rival) || p.Supplier == record.Outsider && e.Order == nil)
}
