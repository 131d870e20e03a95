package gate

import (
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
	"github.com/whoasked/whoasked/schema"
)

// seen is what later events need to know of an earlier one.
type seen struct {
	Content string
	Carry   string
	Source  *record.Cause
	Call    *call
}

// call is what has become of an action so far, or just the verdict of a plan.
type call struct {
	Verdict     schema.Verdict     `json:"verdict"`
	Targets     []record.Target    `json:"targets,omitempty"`
	Partial     bool               `json:"partial,omitzero"`
	Consequence record.Consequence `json:"consequence,omitzero"`
	// Digest binds the call to its agent, session, tool and original arguments. A plan has none.
	Digest   string    `json:"digest,omitzero"`
	Checked  time.Time `json:"checked,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Task     int       `json:"task,omitzero"`
	// Shares are the ancestors' grants of which running the call takes a use.
	Shares []Share `json:"shares,omitempty"`
	// Charges are what the call takes from the agent's budgets while it is Counted. Once the host says that it Ran, that is for good.
	Charges []budget.Charge `json:"charges,omitempty"`
	Counted bool            `json:"counted,omitzero"`
	Ran     bool            `json:"ran,omitzero"`
	// Revoked says that a revocation was the cause of the denial.
	Revoked bool `json:"revoked,omitzero"`
	// Trial says that the verdict is observed only because the sender asked for that.
	Trial bool `json:"trial,omitzero"`

	Decided      schema.Outcome `json:"decided,omitzero"`
	HostApproved bool           `json:"host_approved,omitzero"`
	Confirmed    bool           `json:"confirmed,omitzero"`
	// ByModel says that Decided is the reviewer's word.
	ByModel bool `json:"by_model,omitzero"`
	// Refused is why the last confirmation failed.
	Refused string `json:"refused,omitzero"`
}

func (c *call) usage() usage {
	return usage{tool: c.Verdict.Tool, effects: c.Verdict.Effects, targets: c.Targets, partial: c.Partial, consequence: c.Consequence}
}

// note is one change to what a session has seen.
type note struct {
	id   string
	seen *seen
	// encoded is set when the change is emitted.
	encoded string
}

func (c *sessionChange) note(id string, event *seen) {
	c.notes = append(c.notes, note{id: id, seen: event})
}

// encodeNotes writes a stored format: the content and the carry, then a call's JSON or nothing, then a source's fields if it is one.
func (c *sessionChange) encodeNotes() (err error) {
	for i, n := range c.notes {
		var call []byte
		if n.seen.Call != nil {
			if call, err = json.Marshal(n.seen.Call, lenient); err != nil {
				return errors.New("a verdict could not be encoded") // the encoder's error might quote it
			}
		}
		data := frames.Append(frames.Append(nil, n.seen.Content, n.seen.Carry), call)
		if source := n.seen.Source; source != nil {
			data = frames.Append(data, source.Digest, source.Tool, source.Controller, strconv.FormatBool(source.Trusted), strconv.FormatBool(source.Private))
		}
		c.notes[i].encoded = string(data)
	}
	return nil
}

func (s *session) has(id string) bool { return s.seen[id] != "" }

// recall returns a copy of what is known of an event, or nil.
func (s *session) recall(id string) *seen {
	if id == "" || !s.has(id) {
		return nil
	}
	in := frames.Read([]byte(s.seen[id]))
	event := &seen{Content: in.Text(), Carry: in.Text()}
	if call := in.Bytes(); len(call) > 0 && json.Unmarshal(call, &event.Call, lenient) != nil {
		return &seen{} // it matches no repeat, and permits nothing
	}
	if in.More() {
		event.Source = &record.Cause{Digest: in.Text(), Via: record.Via{Tool: in.Text(), Controller: in.Text(), Trusted: in.Text() == "true", Private: in.Text() == "true"}}
	}
	return event
}

// causeOf identifies the source and the passage that a verdict cites, if it cites one.
func (s *session) causeOf(by schema.AskedBy) *record.Cause {
	cited := s.recall(by.Event)
	if cited == nil || cited.Source == nil {
		return nil
	}
	cited.Source.Passage = record.PassageDigest(by.Excerpt)
	return cited.Source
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
