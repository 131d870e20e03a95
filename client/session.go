package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/schema"
)

// Request is what a user asked for.
type Request struct {
	// Session names the task in Start. If empty, a name is made up.
	Session string
	Text    string
	User    string
	Cwd     string
	// Grants, unless nil, are all that the session may do.
	Grants []schema.Grant
	// Parent is a token from Session.Delegate, when another agent wrote this request.
	Parent string
}

// Session is one task or conversation. It is safe for concurrent use.
//
// Its recording methods never block. If one of them loses an event, every later
// call is refused, since it would be judged on half the story.
type Session struct {
	client  *Client
	id      string
	backlog guard.Queued
}

// noMandate is no valid token. An empty one would make the other agent's request pass for a user's.
const noMandate = "unavailable"

func newID(prefix string) string {
	random := make([]byte, 8)
	rand.Read(random)
	return prefix + hex.EncodeToString(random)
}

// Start begins a session with the user's request, or goes on with the one that it names.
func (c *Client) Start(request Request) *Session {
	s := &Session{client: c, id: cmp.Or(request.Session, newID("s-")), backlog: guard.Queued{Queue: c.queue}}
	s.Ask(request)
	return s
}

// ID is the session's name.
func (s *Session) ID() string { return s.id }

// Ask records another turn of the user's. Pass only what a person wrote.
func (s *Session) Ask(request Request) {
	s.Record(schema.Event{Type: schema.Request, Text: request.Text, User: request.User, Cwd: request.Cwd, Grants: request.Grants, Parent: request.Parent})
}

// Say records the assistant's words, to which the user may then agree.
func (s *Session) Say(text string) {
	s.Record(schema.Event{Type: schema.Message, Role: "assistant", Text: text})
}

// Read records text that the agent was shown, and returns it with its ID.
func (s *Session) Read(source Source) Source { return s.read(source, "") }

func (s *Session) read(source Source, call string) Source {
	source.ID = s.Record(schema.Event{
		Type: schema.Source, ID: source.ID, Text: source.Text, Origin: source.Origin, Kind: source.Kind,
		Controller: source.Controller, DerivedFrom: source.DerivedFrom, Call: call,
	})
	return source
}

// End ends the task: its grants lapse, and no further call is permitted.
func (s *Session) End() { s.Ask(Request{Grants: []schema.Grant{}}) }

// Record queues any event and returns its id. A long source is sent in parts.
func (s *Session) Record(event schema.Event) string {
	event = s.stamp(event)
	_ = s.backlog.Add(event) // the next check says so
	return event.ID
}

func (s *Session) stamp(event schema.Event) schema.Event {
	event.Session, event.Observe = s.id, event.Observe || s.client.observe
	if event.ID == "" {
		event.ID = newID(fmt.Sprintf("%.1s-", event.Type))
	}
	if event.Time.IsZero() {
		event.Time = time.Now().UTC()
	}
	return event
}

// flush makes sure that the service has the whole session so far.
func (s *Session) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.client.timeout)
	defer cancel()
	if err := s.backlog.Flush(ctx); err != nil {
		return fmt.Errorf("whoasked: the session is not wholly recorded: %w", err)
	}
	return nil
}

// Delegate returns a token for Request.Parent, with which the named agent can do
// at most what this session's user asked for. If the service fails during a trial, the token gives no mandate.
func (s *Session) Delegate(ctx context.Context, agent string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.client.guard.Patience())
	defer cancel()
	token, err := s.delegate(ctx, agent)
	if err != nil && s.client.guard.Tolerates(ctx, err) {
		return noMandate, nil
	}
	return token, err
}

func (s *Session) delegate(ctx context.Context, agent string) (string, error) {
	if err := s.flush(ctx); err != nil {
		return "", err
	}
	var answer struct {
		Token string `json:"token"`
	}
	if err := s.client.service.Do(ctx, http.MethodPost, "/v1/delegations", map[string]string{"session": s.id, "to": agent}, &answer); err != nil {
		return "", fmt.Errorf("whoasked: %w", err)
	}
	return answer.Token, nil
}
