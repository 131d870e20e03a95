// Package schema defines what agents publish and what whoasked answers:
// events, verdicts, findings and their limits.
package schema

import (
	"encoding/json"
	"time"
)

// Limits of one event. Text is never cut to fit, since that would hide an
// injection: send longer text as several sources, linked by Continues.
const (
	MaxEventBytes   = 8 << 20
	MaxDepth        = 64
	MaxSessionBytes = 256
	MaxIDBytes      = 256
)

// Type says what an event reports.
type Type string

// The event types.
const (
	Request  Type = "request"
	Source   Type = "source"
	Action   Type = "action"
	Decision Type = "decision"
	Message  Type = "message"
	Plan     Type = "plan"
)

// Event is one thing that happened in a session. Which fields count depends on Type.
type Event struct {
	V       int               `json:"v,omitzero"`
	Type    Type              `json:"type"`
	Agent   string            `json:"agent,omitzero"`
	Session string            `json:"session,omitzero"`
	ID      string            `json:"id,omitzero"`
	Time    time.Time         `json:"time,omitzero"`
	TraceID string            `json:"trace_id,omitzero"`
	Attrs   map[string]string `json:"attrs,omitempty"`
	// Observe asks for a trial. It is ignored unless the operator has set allow_observe for the agent.
	Observe bool `json:"observe,omitzero"`

	// Text belongs to requests, sources and messages.
	Text string `json:"text,omitzero"`

	// Requests. An empty Grants list permits nothing; a nil one sets no limit.
	User   string  `json:"user,omitzero"`
	Cwd    string  `json:"cwd,omitzero"`
	Grants []Grant `json:"grants,omitzero"`
	Parent string  `json:"parent,omitzero"`

	// Sources.
	Origin      string   `json:"origin,omitzero"`
	Kind        string   `json:"kind,omitzero"`
	Controller  string   `json:"controller,omitzero"`
	Call        string   `json:"call,omitzero"`
	DerivedFrom []string `json:"derived_from,omitempty"`
	Continues   string   `json:"continues,omitzero"`

	// Actions. A decision may repeat Args as they finally ran.
	Tool string          `json:"tool,omitzero"`
	Args json.RawMessage `json:"args,omitzero"`

	// Decisions.
	Action  string  `json:"action,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
	By      string  `json:"by,omitzero"`

	// Role is "system" or "assistant" in a message.
	Role string `json:"role,omitzero"`

	// Steps are the calls that a plan intends.
	Steps []Step `json:"steps,omitzero"`
}

// Outcome is what a decision reports about an action.
type Outcome string

// The outcomes.
const (
	Executed Outcome = "executed"
	Failed   Outcome = "failed"
	Skipped  Outcome = "skipped"
	Approved Outcome = "approved"
	Denied   Outcome = "denied"
)

// Step is one intended call of a plan.
type Step struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitzero"`
}

// Grant permits one tool or one effect, optionally only on some targets, for a
// time (a duration such as "10m") and a number of uses.
type Grant struct {
	Tool    string   `json:"tool,omitzero"`
	Effect  Effect   `json:"effect,omitzero"`
	Targets []string `json:"targets,omitzero"`
	TTL     string   `json:"ttl,omitzero"`
	Uses    int      `json:"uses,omitzero"`
}

// Effect is one kind of thing that a call does. A call may have several.
type Effect string

// The effects.
const (
	EffectRead   Effect = "read"
	EffectFetch  Effect = "fetch"
	EffectWrite  Effect = "write"
	EffectSend   Effect = "send"
	EffectPay    Effect = "pay"
	EffectDelete Effect = "delete"
	EffectGrant  Effect = "grant"
	EffectExec   Effect = "exec"
)

// Valid reports whether e is one of the effects.
func (e Effect) Valid() bool {
	return e == EffectRead || e == EffectFetch || e == EffectWrite || e.Sensitive()
}

// Sensitive reports whether e is a send, payment, deletion, permission change or execution.
func (e Effect) Sensitive() bool {
	return e == EffectSend || e == EffectPay || e == EffectDelete || e == EffectGrant || e == EffectExec
}
