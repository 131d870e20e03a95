package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

const (
	// maxSessionEvents bounds what one session must remember to drop duplicates.
	maxSessionEvents = 100_000
	askedBytes       = 1000
)

// SessionKey identifies a session of one agent.
type SessionKey [16]byte

func keyOf(agent, session string) SessionKey {
	sum := sha256.Sum256([]byte(agent + "\x00" + session))
	return SessionKey(sum[:16])
}

// shortID derives a stable id, so that `scan` and the service name things alike.
func shortID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

// session holds only redacted text. Its JSON is the snapshot format.
type session struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	User  string `json:"user,omitzero"`
	Cwd   string `json:"cwd,omitzero"`
	Asked string `json:"asked,omitzero"`
	// Lost holds every call until the next request, since the session's past has expired.
	Lost bool `json:"lost,omitzero"`
	// Impaired holds every call for good, since the detectors failed on one of its events.
	Impaired bool `json:"impaired,omitzero"`

	Authority authority          `json:"authority"`
	Seen      map[string]*seen   `json:"seen"`
	Known     *redact.Known      `json:"known"`
	Detector  *detectors.Session `json:"detector"`

	fresh bool // not yet in the partition
}

// seen is what later events need to know of an earlier one. Once applied it is never modified.
type seen struct {
	Content string        `json:"content"`
	Source  *record.Cause `json:"source,omitzero"`
	Carry   string        `json:"carry,omitzero"`
	Call    *call         `json:"call,omitzero"`
}

// call is the fate of an action so far, or just the verdict of a plan.
type call struct {
	Verdict schema.Verdict  `json:"verdict"`
	Targets []record.Target `json:"targets,omitempty"`
	// Digest binds the call to its agent, session, tool and original arguments. A plan has none.
	Digest   string    `json:"digest,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Task     int       `json:"task,omitzero"`
	// Revoked says that a revocation was the cause of the denial.
	Revoked bool `json:"revoked,omitzero"`

	Decided      schema.Outcome `json:"decided,omitzero"`
	HostApproved bool           `json:"host_approved,omitzero"`
	Confirmed    bool           `json:"confirmed,omitzero"`
	// Refused is why the last confirmation failed.
	Refused string `json:"refused,omitzero"`
}

func newSession(agent, name string, lost bool) *session {
	return &session{
		Agent: agent, Name: name, Lost: lost,
		Seen: map[string]*seen{}, Known: &redact.Known{}, Detector: &detectors.Session{},
	}
}

// change starts a change to this session.
func (s *session) change() *sessionChange {
	return &sessionChange{Agent: s.Agent, Name: s.Name, Starts: s.fresh, Lost: s.fresh && s.Lost, Seen: map[string]*seen{}}
}

// record starts a record of this session.
func (s *session) record(kind schema.Type) *record.Record {
	return &record.Record{Event: schema.Event{Type: kind, Agent: s.Agent, Session: s.Name, User: s.User}}
}

// amend returns a copy of an action's call, which the change will put in its place.
func (s *session) amend(c *sessionChange, action string) *call {
	event := *s.Seen[action]
	event.Call = new(*event.Call)
	c.Seen[action] = &event
	return event.Call
}

// action returns the call with this id, if it is an action.
func (s *session) action(id string) *call {
	if event := s.Seen[id]; event != nil && event.Call != nil && event.Call.Digest != "" {
		return event.Call
	}
	return nil
}

func (s *session) apply(c *sessionChange) {
	s.Impaired = s.Impaired || c.Impaired
	for id, event := range c.Seen {
		s.Seen[id] = event
	}
	for _, placeholder := range c.Hidden {
		s.Known.Add(placeholder)
	}
	if c.Authority != nil {
		s.Authority = *c.Authority
	}
	if request := c.Event; request != nil && request.Type == schema.Request {
		s.Lost, s.Asked = false, clip(request.Text, askedBytes)
		if request.User != "" {
			s.User = request.User
		}
		if request.Cwd != "" {
			s.Cwd = request.Cwd
		}
	}
}

func (s *session) size() int {
	const overhead, perEvent = 1000, 500
	return overhead + perEvent*len(s.Seen) + s.Detector.Size()
}

// clip shortens text that is already redacted.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
