package gate

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// seen is what later events need to know of an earlier one.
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

// note is one change to what a session has seen.
type note struct {
	id   string
	seen *seen
	// encoded is its JSON, once the change is emitted.
	encoded string
}

func (c *sessionChange) note(id string, event *seen) {
	c.notes = append(c.notes, note{id: id, seen: event})
}

func (p *Partition) encodeNotes(c *sessionChange) error {
	for i := range c.notes {
		data, err := p.scratch.marshal(c.notes[i].seen, lenient)
		if err != nil {
			return errors.New("an event's note could not be encoded") // the encoder's error might quote it
		}
		c.notes[i].encoded = string(data)
	}
	return nil
}

func (s *session) has(id string) bool { return s.seen[id] != "" }

// recall returns a copy of what is known of an event, or nil.
func (s *session) recall(id string) *seen {
	if !s.has(id) {
		return nil
	}
	var event seen
	if json.Unmarshal([]byte(s.seen[id]), &event, lenient) != nil {
		return &seen{} // it matches no repeat, and permits nothing
	}
	return &event
}

// action returns the call with this id, if it is an action.
func (s *session) action(id string) *call {
	if event := s.recall(id); event != nil && event.Call != nil && event.Call.Digest != "" {
		return event.Call
	}
	return nil
}

// amend returns a copy of an action's call, which the change will put in its place.
func (s *session) amend(c *sessionChange, action string) *call {
	event := s.recall(action)
	c.note(action, event)
	return event.Call
}
