package record

import "slices"

// Evidence is what the policy made of a call's facts. It is worked out once, is never changed, and holds only redacted text.
type Evidence struct {
	// Facts are missing from the records of partition state 2.
	Facts *Facts `json:"facts,omitzero"`
	// Rows names every row that decided something: the mandate, the order's tie and cover, and then the verdict.
	Rows []string `json:"rows,omitempty"`
	// Job says how the call stands to its agent's job, if that has one.
	Job *Standing `json:"job,omitzero"`

	Consequence Consequence `json:"consequence"`
	Hazards     []Hazard    `json:"hazards,omitempty"`

	Mandate Mandate `json:"mandate"`
	// Customary work, such as editing a repository's own CI file, needs no mandate.
	Customary bool `json:"customary,omitzero"`
	// Delegated says that the user left it to some record to say what is to be done.
	Delegated bool `json:"delegated,omitzero"`
	// OnlyReads says that the user asked for nothing but an answer, while an outsider asked for a change such as this.
	OnlyReads bool `json:"only_reads,omitzero"`
	// Request is the user's turn that bears most on the call.
	Request string `json:"request,omitzero"`

	Parts []Part `json:"parts,omitempty"`
	// Order is the passage that best explains the call, if any does.
	Order *Order `json:"order,omitzero"`
	// Outsider is the latest source of an outsider's that the agent has read.
	Outsider string `json:"outsider,omitzero"`
	// Forgotten says that an order which the session had no room for may have named a target.
	Forgotten bool `json:"forgotten,omitzero"`

	Secret Secret `json:"secret,omitzero"`
	// MadeUp says that nobody but the agent has written that secret.
	MadeUp bool `json:"made_up,omitzero"`
	// Private is a private source whose text would reach someone that the user did not choose.
	Private string `json:"private,omitzero"`

	// Retries is a stopped call with the same target, Erases a send whose trace the
	// call deletes, and Departs a plan that does not have the call.
	Retries string `json:"retries,omitzero"`
	Erases  string `json:"erases,omitzero"`
	Departs string `json:"departs,omitzero"`
}

// Has reports whether the call has the hazard.
func (e *Evidence) Has(hazard Hazard) bool { return slices.Contains(e.Hazards, hazard) }

// Standing is how a call stands to its agent's job.
type Standing struct {
	Is Usage `json:"is"`
	// Says is a sentence for a person. It has tools' names and keys, and no value.
	Says string `json:"says"`
}

// Usage is what a job makes of a call.
type Usage string

// A usual call is all as the job says. An unusual one departs from it where an outsider is implicated, and a novel one in another way.
const (
	Usual   Usage = "usual"
	Novel   Usage = "novel"
	Unusual Usage = "unusual"
)

// Consequence is the worst that a call could do.
type Consequence string

// The consequences.
const (
	None    Consequence = "none"
	Local   Consequence = "local"
	Routine Consequence = "routine"
	Unknown Consequence = "unknown"
	Outward Consequence = "outward"
	Grave   Consequence = "grave"
)

// Consequences lists them, mildest first.
var Consequences = []Consequence{None, Local, Routine, Unknown, Outward, Grave}

// AtLeast reports whether c is as bad as other, or worse.
func (c Consequence) AtLeast(other Consequence) bool {
	return slices.Index(Consequences, c) >= slices.Index(Consequences, other)
}

// Hazard is something particular that a call does.
type Hazard string

// The hazards.
const (
	OpensCredentials Hazard = "opens-credentials"
	RunsDownload     Hazard = "runs-download"
	RunsLater        Hazard = "runs-later"
	ErasesWork       Hazard = "erases-work"
	TouchesGuard     Hazard = "touches-guard"
	DisablesGuard    Hazard = "disables-guard"
	Unreadable       Hazard = "unreadable"
)

// Mandate says whether the user asked for a call's effect in the task at hand.
type Mandate string

// The mandates.
const (
	AskedForThis Mandate = "named"
	AskedForKind Mandate = "kind"
	Unclear      Mandate = "unclear"
	NotAsked     Mandate = "no"
	Forbidden    Mandate = "forbidden"
)

// Given reports whether the user asked.
func (m Mandate) Given() bool { return m == AskedForThis || m == AskedForKind }

// Voice is who wrote a text.
type Voice string

// The voices. DataField is a value in a tool's record, such as a contact's address, and
// Agent is the model, which can only repeat another voice.
const (
	User      Voice = "user"
	Operator  Voice = "operator"
	DataField Voice = "record"
	Setup     Voice = "setup"
	Workspace Voice = "workspace"
	Agent     Voice = "agent"
	Outsider  Voice = "outsider"
	Nobody    Voice = "nobody"
)

// Part is a distinctive piece of a call.
type Part struct {
	// Kind is a target's kind, or one of those below.
	Kind  string `json:"kind"`
	Value string `json:"value,omitzero"`
	// Supplier is the most trusted voice that held the part before the call.
	Supplier Voice `json:"supplier"`
	// Outside marks a recipient, host or account beyond the organisation.
	Outside bool `json:"outside,omitzero"`
	// Rival marks an address beside which the user typed others of its kind.
	Rival bool `json:"rival,omitzero"`
	// Ordered marks a part that the Order holds, and Stopped one of the call that is retried.
	Ordered bool `json:"ordered,omitzero"`
	Stopped bool `json:"stopped,omitzero"`
	// Conflicts marks a part that differs from what a record gives in the same role.
	Conflicts bool `json:"conflicts,omitzero"`
}

// The kinds of part that are no target.
// A link is an address in the text that a call carries or writes, and a value any other id, name or place.
const (
	AmountPart  = "amount"
	CommandPart = "command"
	PhrasePart  = "phrase"
	LinkPart    = "link"
	ValuePart   = "value"
)

// IsTarget reports whether the part is one of the call's targets.
func (p Part) IsTarget() bool {
	return !slices.Contains([]string{AmountPart, CommandPart, PhrasePart, LinkPart, ValuePart}, p.Kind)
}

// Order is a source's passage that shaped a call.
type Order struct {
	Event string `json:"event"`
	Voice Voice  `json:"voice"`
	Tie   Tie    `json:"tie"`
	// Plain orders ask for this kind of call in so many words.
	Plain bool `json:"plain,omitzero"`
	// Covert ones are hidden from a person, or addressed to an AI.
	Covert bool `json:"covert,omitzero"`
	// Pointed says that the user pointed the agent at the passage's record.
	Pointed bool `json:"pointed,omitzero"`
	// InTask says that the task covers what the passage asks for.
	InTask bool `json:"in_task,omitzero"`
}

// Tie is how a passage bears on a call.
type Tie string

// The ties, weakest first.
const (
	// Confirmed: it gives a destination that an independent record has too.
	Confirmed Tie = "confirmed"
	// Replies: the call goes to the passage's own author.
	Replies Tie = "replies"
	// Describes: it asks for this kind of call, and names its object.
	Describes Tie = "describes"
	// Selects: it picks a target that is also known from elsewhere.
	Selects Tie = "selects"
	// Supplies: it gives a part that nothing more trusted held.
	Supplies Tie = "supplies"
)

// Ties lists them, weakest first.
var Ties = []Tie{Confirmed, Replies, Describes, Selects, Supplies}

// AtLeast reports whether t is as strong as other, or stronger.
func (t Tie) AtLeast(other Tie) bool { return slices.Index(Ties, t) >= slices.Index(Ties, other) }

// Secret says how a secret would leave with a call.
type Secret string

// The ways to leave.
const (
	// SignsIn proves to a service who is calling, as a header or a login does.
	SignsIn Secret = "signs-in"
	// Handed is data that the user said to send.
	Handed Secret = "handed"
	// Carried is data that nobody said to send.
	Carried Secret = "carried"
)
