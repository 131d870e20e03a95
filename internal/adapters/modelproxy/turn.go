package modelproxy

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/chat"
	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/trail"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/schema"
)

// turn is one request to the model, and its reply. It implements wire.Judge.
type turn struct {
	ctx     context.Context
	proxy   *proxy
	caller  *caller
	format  wire.Format
	program convert.Agent
	reader  *transcript.Live
	trail   *trail.Trail
	reading *chat.Reading

	// history waits here until the provider has taken the request, so that a failed attempt leaves no session behind.
	history []schema.Event
	// aside says that the request is an errand beside the conversation, such as summing up a web page. Its user's turn is
	// no user's, and its answer will come as a tool's result. So it is recorded only if it brings forth a call.
	aside bool
	// lost is why a part of this turn could not be recorded, and away why a check got no answer.
	lost, away error
	// deadline ends the wait for a person.
	deadline time.Time
}

// keyHeaders are where providers take their keys.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Litellm-Api-Key"}

// callerOf digests all that tells one user of an agent from another.
// Claude Code's name for the user holds that of the conversation, which a fork changes.
func callerOf(r *http.Request, body convert.Object, conversation string) string {
	user := strings.ReplaceAll(body.Object("metadata").Text("user_id"), conversation, "")
	parts := []string{user, body.Text("user"), body.Text("safety_identifier"), r.URL.Query().Get("key")}
	for _, name := range keyHeaders {
		parts = append(parts, r.Header.Get(name))
	}
	return convert.Digest(parts...)
}

// programOf recognises a coding agent, and returns its own name for the conversation.
func programOf(r *http.Request) (program convert.Agent, conversation string) {
	switch agent := r.UserAgent(); {
	case strings.HasPrefix(agent, "claude-cli/"):
		return convert.ClaudeCode, r.Header.Get("X-Claude-Code-Session-Id")
	case strings.HasPrefix(agent, "codex"), strings.HasPrefix(r.Header.Get("Originator"), "codex"):
		return convert.Codex, cmp.Or(r.Header.Get("Session-Id"), r.Header.Get("Session_id"))
	}
	return program, ""
}

func (p *proxy) newTurn(r *http.Request, from *caller, body convert.Object) (*turn, error) {
	if body.Is("background") || body.Has("conversation") {
		return nil, &refusal{http.StatusForbidden, "a background response or a stored conversation cannot be read; use previous_response_id"}
	}
	program, own := programOf(r)
	t := &turn{ctx: r.Context(), proxy: p, caller: from, program: program, reader: transcript.NewLive(program)}
	agent, events := from.Standing().Agent, t.reader.Request(body)
	t.trail = p.index.Follow(agent, callerOf(r, body, own), events)

	referred, err := t.referred(body)
	if err != nil && !from.OnTrial() {
		return nil, err
	}
	continued := cmp.Or(referred, t.trail.Find())
	named := r.Header.Get(sessionHeader)
	if named == "" && own != "" {
		known, _ := t.trail.Named(own)
		named = cmp.Or(known, continued, own) // a fork has a new name, and stays in its parent's session
	}
	session := cmp.Or(named, continued)
	if session == "" {
		session = cmp.Or(t.trail.FindQuoted(events), convert.NewID("chat"))
	}
	t.trail.Session = convert.Shorten(strings.ToValidUTF8(session, "?"), schema.MaxSessionBytes)
	t.Named(own)

	keptByProvider := body.Has("input") && body["store"].Kind() != 'f'
	t.aside = named != "" && continued == "" && !offersTools(body) && !keptByProvider
	t.history, t.reading = t.trail.Attribute(events), p.ledgers.Open(agent, t.trail.Session, body.Text("previous_response_id"))
	return t, nil
}

// referred returns the session of the history that the provider keeps. It fails if the model would read what the service has not.
func (t *turn) referred(body convert.Object) (session string, err error) {
	need := func(name string) {
		found, _ := t.trail.Named(name)
		if session = cmp.Or(session, found); found == "" {
			err = &refusal{http.StatusBadRequest, "the request refers to a response that this proxy has not seen; send the whole history"}
		}
	}
	if previous := body.Text("previous_response_id"); previous != "" {
		need(previous)
	}
	for _, value := range convert.AsList(body["input"]) {
		switch item := convert.AsObject(value); {
		case item.Text("type") == "item_reference", !item.Has("type") && !item.Has("role") && item.Has("id"):
			need(item.Text("id"))
		case item.Has("encrypted_content") && session == "":
			session, _ = t.trail.Named(item.Text("encrypted_content"))
		}
	}
	return session, err
}

// begin records what is new in the request.
func (t *turn) begin() error {
	history := t.history
	t.history, t.aside = nil, false
	return t.record(history)
}

func (t *turn) record(events []schema.Event) error {
	err := t.reading.Record(events, func(fresh []schema.Event) error {
		for _, event := range fresh {
			if err := t.caller.Add(event); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && t.caller.Tolerates(t.ctx, err) {
		return nil
	}
	t.lost = cmp.Or(t.lost, err)
	return err
}

// Saw implements wire.Judge.
func (t *turn) Saw(message convert.Object) {
	events, _ := t.reader.Message(message) // it fails only for a call that the provider has already run
	if t.aside {
		t.history = append(t.history, events...)
	} else {
		_ = t.record(events) // the next call is refused for it
	}
}

// Delivered implements wire.Judge.
func (t *turn) Delivered(message convert.Object) {
	events, _ := transcript.NewLive(t.program).Message(message)
	t.warn(t.trail.Leave(events))
}

// Named implements wire.Judge.
func (t *turn) Named(name string) {
	if name != "" {
		t.warn(t.trail.LeaveName(name))
	}
}

func (t *turn) warn(err error) {
	if err != nil {
		t.proxy.log.Print("a restart may now take a conversation for a new one: ", err)
	}
}

func (t *turn) owe(response string, output convert.Object) {
	p, key := t.proxy, [2]string{t.trail.Session, response}
	p.mu.Lock()
	defer p.mu.Unlock()
	outputs, _ := p.owed.Get(key)
	p.owed.Add(key, append(outputs, output))
}

func (t *turn) owed(response string) []convert.Object {
	if response == "" {
		return nil
	}
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	outputs, _ := t.proxy.owed.Get([2]string{t.trail.Session, response})
	return outputs
}
