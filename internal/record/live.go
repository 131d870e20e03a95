package record

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// These types describe what is in force now. They come from the workers, not from the store.

// HeldCall is a call that waits for approval, as a person sees it: redacted, but whole at every capture level.
type HeldCall struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Session string `json:"session"`
	Action  string `json:"action"`
	User    string `json:"user,omitzero"`
	// Parent is the session that delegated to this one.
	Parent  *SessionName `json:"parent,omitzero"`
	Request string       `json:"request"`
	// Earlier is what was said before Request, oldest first. Only a call that waits has it.
	Earlier []Turn          `json:"earlier,omitempty"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args,omitzero"`
	Digest  string          `json:"digest,omitzero"`
	Effects []schema.Effect `json:"effects"`
	Targets []Target        `json:"targets"`
	AskedBy schema.AskedBy  `json:"asked_by"`
	Reason  string          `json:"reason"`
	// Job says how the call stands to its agent's job.
	Job *Standing `json:"job,omitzero"`
	// Findings say why the call was held.
	Findings []schema.Finding `json:"findings"`
	Created  time.Time        `json:"created"`
	Expires  time.Time        `json:"expires"`
	// Question is set until the reviewer has answered, and only the reviewer is given it. Review is the answer.
	Question *Question `json:"question,omitzero"`
	Review   *Review   `json:"review,omitzero"`
	// Outcome is empty while the call waits.
	Outcome schema.Outcome `json:"outcome,omitzero"`
	By      string         `json:"by,omitzero"`
	// Usable says that it is approved, and that the agent may still confirm it.
	Usable bool `json:"usable,omitzero"`

	// The API adds these. Confirmation is how /v1/confirm answered, and Revoked a revocation in force that covers the call.
	Fate         Fate   `json:"fate,omitzero"`
	Confirmation string `json:"confirmation,omitzero"`
	Revoked      string `json:"revoked,omitzero"`
	// Reported is what the host has said of the call.
	Reported schema.Outcome `json:"reported,omitzero"`
	// Incident is the one that a denial as an attack opened, and Status says in words where the call stands.
	Incident string `json:"incident,omitzero"`
	Status   string `json:"status,omitzero"`
}

// SessionName names a session.
type SessionName struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
}

// Turn is something that the user or the assistant said, shortened if it is long.
type Turn struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// The roles of a turn.
const UserTurn, AssistantTurn = "user", "assistant"

// Incident is one session with a paging finding, until someone closes it.
type Incident struct {
	ID       string          `json:"id"`
	Agent    string          `json:"agent"`
	Session  string          `json:"session"`
	Opened   time.Time       `json:"opened"`
	Severity schema.Severity `json:"severity"`
	// Rule, Tool and Target are those of the finding that opened it.
	Rule        string   `json:"rule"`
	Tool        string   `json:"tool,omitzero"`
	Target      string   `json:"target,omitzero"`
	Findings    int      `json:"findings"`
	Revocations []string `json:"revocations,omitempty"`
	// Rules are those of all its paging findings, and Calls the ids of some of their actions, the first one first.
	Rules []string `json:"rules,omitempty"`
	Calls []string `json:"calls,omitempty"`

	// The API adds these. Worst is the first call that paged and has the worst fate; Fate and Call repeat its fate and id.
	// Version changes whenever the incident gets graver, or becomes another.
	Worst   *Hit    `json:"worst,omitzero"`
	Version string  `json:"version,omitzero"`
	Fate    Fate    `json:"fate,omitzero"`
	Call    string  `json:"call,omitzero"`
	Closed  *Closed `json:"closed,omitzero"`
}

// WorstCall is the call that Fate is about or, while that is not known, the one that opened the incident.
func (i Incident) WorstCall() Hit {
	return *cmp.Or(i.Worst, &Hit{Tool: i.Tool, Targets: []Target{{Value: i.Target}}})
}

// Closed says how an incident ended.
type Closed struct {
	At         time.Time `json:"at"`
	By         string    `json:"by"`
	FalseAlarm bool      `json:"false_alarm"`
	Note       string    `json:"note,omitzero"`
}

// Partitions is part of the stored format: another count would move sessions.
const Partitions = 16

// Status is the pipeline's health, as one process sees it.
type Status struct {
	Workers      int `json:"workers"`
	Partitions   int `json:"partitions"`
	Sessions     int `json:"sessions"`
	SessionBytes int `json:"session_bytes"`
	// Stuck counts this process's partitions that have events waiting and do not get on.
	Stuck int `json:"stuck_partitions"`
	// Lag counts the stream messages that this process's partitions have yet to read.
	Lag          uint64             `json:"lag"`
	EventsBytes  uint64             `json:"events_bytes"`
	JournalBytes uint64             `json:"journal_bytes"`
	Followers    map[string]Backlog `json:"followers"`
}

// Backlog is how far a follower is behind the journal.
type Backlog struct {
	Commits uint64  `json:"commits"`
	Seconds float64 `json:"seconds"`
}

// RevocationChange is the answer to revoking or restoring.
type RevocationChange struct {
	Revocation
	// Already says that the kill switch was on before.
	Already bool `json:"already,omitzero"`
	// Still has the ids of the revocations that go on stopping all that a restored one did.
	Still []string `json:"still,omitempty"`
}
