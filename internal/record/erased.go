package record

import (
	"slices"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Erasure is the type of a record that holds a signed tombstone. Its Result is begun or done, and its Size counts the rows.
const Erasure schema.Type = "erasure"

// The keys in a record's Detail of the tombstone itself, and of the id of the last tombstone that changed the record.
const (
	TombstoneKey = "tombstone"
	ErasedKey    = "erased"
)

// listedSessions bounds the answer to an erasure.
const listedSessions = 200

// Erased says what an erasure has taken out, or would.
type Erased struct {
	Erased  bool `json:"erased"`
	Records int  `json:"records"`
	// Sessions are the first of those that have such records. More says that there are others.
	Sessions []ErasedSession `json:"sessions"`
	More     bool            `json:"more,omitzero"`
	// LiveSessions counts those that the workers remember with the value. An erasure ends them.
	LiveSessions int `json:"live_sessions"`
	// Revocations are the ids of those in force that name the value. An erasure keeps them.
	Revocations []string `json:"revocations,omitempty"`
}

// ErasedSession is a session's part in an erasure.
type ErasedSession struct {
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	First   time.Time `json:"first"`
	Records int       `json:"records"`
}

// Count adds a record. They must come oldest first.
func (e *Erased) Count(agent, session string, received time.Time) {
	e.Records++
	switch i := slices.IndexFunc(e.Sessions, func(s ErasedSession) bool { return s.Agent == agent && s.Session == session }); {
	case i >= 0:
		e.Sessions[i].Records++
	case len(e.Sessions) < listedSessions:
		e.Sessions = append(e.Sessions, ErasedSession{agent, session, received, 1})
	default:
		e.More = true
	}
}
