package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/gate/question"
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

// session holds only redacted text. Its JSON is part of the snapshot format.
type session struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	User  string `json:"user,omitzero"`
	Cwd   string `json:"cwd,omitzero"`
	Asked string `json:"asked,omitzero"`
	Turns turns  `json:"turns,omitempty"`
	// History is kept only for an agent whose holds are reviewed.
	History question.History `json:"history,omitzero"`
	// Lost holds every call until the next request, since the session's past has expired.
	Lost bool `json:"lost,omitzero"`
	// Forgot is set for good once a part of the session is forgotten.
	Forgot *past `json:"forgot,omitzero"`
	// Impaired holds every call for good, since the detectors failed on one of its events.
	Impaired bool `json:"impaired,omitzero"`
	// Enforced says that a sender has waited for a real verdict, after which none may ask to be observed.
	Enforced bool `json:"enforced,omitzero"`

	Authority authority          `json:"authority"`
	Known     *redact.Known      `json:"known"`
	Detector  *detectors.Session `json:"detector"`

	// seen holds each event's note by its id. It stays encoded: few are read again, and
	// so they cost a snapshot only a copy, and the garbage collector next to nothing.
	seen  map[string]string
	fresh bool // not yet in the partition
}

func newSession(agent, name string, lost bool) *session {
	return &session{
		Agent: agent, Name: name, Lost: lost,
		seen: map[string]string{}, Known: &redact.Known{}, Detector: &detectors.Session{},
	}
}

// change starts a change to this session.
func (s *session) change() *sessionChange {
	return &sessionChange{Agent: s.Agent, Name: s.Name, Starts: s.fresh}
}

// record starts a record of this session.
func (s *session) record(kind schema.Type) *record.Record {
	return &record.Record{Event: schema.Event{Type: kind, Agent: s.Agent, Session: s.Name, User: s.User}}
}

func (s *session) apply(c *sessionChange) {
	s.Impaired = s.Impaired || c.Impaired
	s.Enforced = s.Enforced || c.Enforced
	for _, n := range c.notes {
		s.seen[n.id] = n.encoded
	}
	for _, placeholder := range c.Placeholders {
		s.Known.Add(placeholder)
	}
	if c.Authority != nil {
		s.Authority = *c.Authority
	}
	if c.Event != nil {
		s.Turns = s.Turns.with(c.Event)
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
	return overhead + perEvent*len(s.seen) + s.Turns.size() + s.History.Size() + s.Detector.Size()
}

// clip shortens text that is already redacted.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
