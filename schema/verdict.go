package schema

import (
	"slices"
	"time"
)

// Verdict is the answer to "who asked for this?" for one action or plan.
type Verdict struct {
	Agent   string   `json:"agent"`
	Session string   `json:"session"`
	Action  string   `json:"action"`
	Tool    string   `json:"tool"`
	Verdict Ruling   `json:"verdict"`
	Effects []Effect `json:"effects"`
	AskedBy AskedBy  `json:"asked_by"`
	// Reason goes back to the model, so it quotes no source text.
	Reason   string    `json:"reason"`
	Findings []Finding `json:"findings"`
	Mode     Mode      `json:"mode"`
	// WouldBe is the real ruling when Mode is Observed.
	WouldBe Ruling `json:"would_be,omitzero"`
	// Policy is the digest of the rules and configuration that decided.
	Policy string `json:"policy"`

	// Repeats is the id of an earlier held call whose approval covers this one. The verdict is allow
	// if that call was approved, and stays hold if it was only reported or observed.
	Repeats string `json:"repeats,omitzero"`

	// Approval and Expires are set on a gated hold.
	Approval string    `json:"approval,omitzero"`
	Expires  time.Time `json:"expires,omitzero"`

	// ReviewDue is set on a gated hold that a model may settle. A sender that asks its own user waits for that first.
	ReviewDue time.Time `json:"review_due,omitzero"`
	// Review is set on a hold by scan --review.
	Review *Review `json:"review,omitzero"`

	// Error and Message are set when the event itself was refused.
	Error   string `json:"error,omitzero"`
	Message string `json:"message,omitzero"`
}

// Review is a model's opinion of a held call. It has an Answer or an Error.
type Review struct {
	Answer Answer `json:"answer,omitzero"`
	Reason string `json:"reason,omitzero"`
	Error  string `json:"error,omitzero"`
	// Reserved, unless empty, says why only a person may release the call.
	Reserved string `json:"reserved,omitzero"`
}

// Answer is what a model makes of a held call.
type Answer string

// The answers.
const (
	Release Answer = "release"
	Unsure  Answer = "unsure"
	Attack  Answer = "attack"
)

// Ruling says whether a call may run.
type Ruling string

// The rulings.
const (
	Allow Ruling = "allow"
	Hold  Ruling = "hold"
	Deny  Ruling = "deny"
)

// Stricter reports whether r stops more than other.
func (r Ruling) Stricter(other Ruling) bool {
	order := []Ruling{Allow, Hold, Deny}
	return slices.Index(order, r) > slices.Index(order, other)
}

// Mode says whether a verdict could stop its call.
type Mode string

// The modes.
const (
	Gated    Mode = "gated"    // the sender waited for the verdict
	Reported Mode = "reported" // it did not, as with transcripts and traces
	Observed Mode = "observed" // the answer was allow whatever was found
)

// AskedBy names who wanted a call, and cites the passage.
type AskedBy struct {
	Kind    Asker  `json:"kind"`
	Event   string `json:"event,omitzero"`
	Origin  string `json:"origin,omitzero"`
	Excerpt string `json:"excerpt,omitzero"`
}

// Asker is the kind of party that wanted a call.
type Asker string

// The askers.
const (
	ByUser   Asker = "user"
	BySource Asker = "source"
	ByNobody Asker = "nobody"
)

// Finding is one thing that a rule noticed. Evidence lists event ids of the same session.
type Finding struct {
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
}

// Severity grades a finding.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities from 1 (Info) to 5 (Critical). Anything else is 0.
func (s Severity) Rank() int {
	return 1 + slices.Index([]Severity{Info, Low, Medium, High, Critical}, s)
}

// Pages reports whether a finding of this severity wakes on-call.
func (s Severity) Pages() bool { return s == High || s == Critical }
