// Package detectors decides who asked for an action: events in, findings out.
// It does no I/O and reads no clock.
package detectors

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// File is one of an operator's YAML files.
type File struct {
	Name string
	Data []byte
}

// Config is what an operator adds to the built-in data.
type Config struct {
	Domains []string
	Files   []File
}

// Engine judges events. It is immutable and safe for concurrent use.
type Engine struct{ digest string }

// New builds an engine.
func New(config Config) (*Engine, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", config))
	return &Engine{digest: hex.EncodeToString(sum[:])}, nil
}

// Digest identifies the built-in data and the Config.
func (e *Engine) Digest() string { return e.digest }

// Session is what is remembered of one session. The zero value is ready.
type Session struct{}

// MarshalJSON returns a snapshot.
func (s *Session) MarshalJSON() ([]byte, error) { return []byte(`{"v":1}`), nil }

// UnmarshalJSON loads a snapshot.
func (s *Session) UnmarshalJSON([]byte) error { return nil }

// Size estimates the bytes that the session takes in memory.
func (s *Session) Size() int { return 0 }

// Call is a classified action.
type Call struct {
	Tool     string
	Effects  []schema.Effect
	Targets  []record.Target
	External bool
}

// Classify says what a call does and to what.
func (e *Engine) Classify(_ *Session, tool string, _ []byte) Call {
	return Call{Tool: tool, Effects: []schema.Effect{schema.EffectExec}}
}

// Secret is a value that redaction hid.
type Secret struct{ Kind, Value, Placeholder string }

// Input is one event with what the gate knows about it.
type Input struct {
	Event, Redacted schema.Event
	Arrived         time.Time
	Gated           bool
	Call            Call
	Granted         bool
	GrantedTargets  bool
	Untrusted       bool
	Parent          []byte
	Secrets         []Secret
	Redact          func(string) string
}

// Assessment is the engine's opinion of one event.
type Assessment struct {
	Ruling   schema.Ruling
	AskedBy  schema.AskedBy
	Reason   string
	Findings []schema.Finding
	Targets  []record.Target
	Via      *record.Via
	Revoke   []record.Scope
	Facts    []byte
}

// Assess judges an event without changing the session.
func (e *Engine) Assess(_ *Session, in Input) Assessment {
	if in.Event.Type != schema.Action {
		return Assessment{}
	}
	return Assessment{Ruling: schema.Hold, AskedBy: schema.AskedBy{Kind: schema.ByNobody}, Reason: "Nothing ties the call to the request."}
}

// Outcome is an event as it was journaled.
type Outcome struct {
	Event   schema.Event
	Arrived time.Time
	Facts   []byte
	Ruling  schema.Ruling
	Gated   bool
}

// Apply adds an event to the session.
func (e *Engine) Apply(*Session, Outcome) {}

// Delegate returns what a child session may inherit.
func (e *Engine) Delegate(*Session) []byte { return []byte("{}") }

// RuleResult is the result of one example of an operator's rule.
type RuleResult struct {
	File, Rule, Example string
	Err                 error
}

// TestRules runs the examples that operators' rules carry.
func (e *Engine) TestRules() []RuleResult { return nil }

// DraftException returns YAML that silences one false alarm.
func DraftException(rule, agent, target, reason string, expires time.Time) string {
	return fmt.Sprintf("exceptions:\n  - rule: %q\n    agent: %q\n    target: %q\n    expires: %s\n    reason: %q\n",
		rule, agent, target, expires.UTC().Format(time.RFC3339), reason)
}

// History notices what is new for an agent, across sessions.
type History struct{}

// Observe learns from a stored record.
func (h *History) Observe(*record.Record) []schema.Finding { return nil }
