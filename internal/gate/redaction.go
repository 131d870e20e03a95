package gate

import (
	"encoding/json"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// redaction is an event without its secrets, and the means to keep them out of
// whatever is derived from the original.
type redaction struct {
	event   schema.Event
	secrets []redact.Secret
	carry   string

	redactor  *redact.Redactor
	known     *redact.Known
	spellings []spelling
	// pieces maps the words that only secrets hold to those secrets' indexes.
	pieces map[string]int
}

// redactName redacts an id. It must come out the same at any point of a session,
// so what the session knows plays no part.
func (p *Partition) redactName(name string) string {
	name, _ = p.policy.Redactor.Text(strings.ToValidUTF8(name, "\uFFFD"), nil)
	return name
}

// redactRaw redacts bytes that may not be an event, or even JSON.
func (p *Partition) redactRaw(s *session, data []byte) string {
	if redacted, _, err := p.policy.Redactor.JSON(data, s.Known); err == nil {
		return string(redacted)
	}
	text, _ := p.policy.Redactor.Text(strings.ToValidUTF8(string(data), "\uFFFD"), s.Known)
	return text
}

// redactEvent redacts every field. It panics if the redactor fails.
func (p *Partition) redactEvent(s *session, original schema.Event) *redaction {
	r := &redaction{redactor: p.policy.Redactor, known: s.Known, event: ownFields(original)}
	event := &r.event
	event.Session = s.Name
	event.DerivedFrom = slices.Clone(event.DerivedFrom)
	names := []*string{&event.ID, &event.Call, &event.Continues, &event.Action, &event.Tool, &event.TraceID}
	for i := range event.DerivedFrom {
		names = append(names, &event.DerivedFrom[i])
	}
	for _, name := range names {
		var found []redact.Secret
		*name, found = r.redactor.Text(*name, nil)
		r.secrets = append(r.secrets, found...)
	}
	if event.Parent != "" {
		event.Parent = "[REDACTED:delegation]"
	}
	var carry string
	if before := s.recall(event.Continues); before != nil {
		carry = before.Carry
	}
	// A value that only its context gave away may stand bare in another field. The text
	// is long and its carry is stored, so it is redacted once, knowing the others' secrets.
	r.event = rewrite(r.event, r.text, r.json)
	r.remember()
	r.redactText(carry)
	if len(r.secrets) > 0 {
		r.remember()
		r.event = rewrite(r.event, r.text, r.json)
	}
	return r
}

func (r *redaction) remember() {
	for _, secret := range r.secrets {
		r.known.Add(secret.Placeholder)
	}
}

// ownFields drops the fields that mean nothing for the event's type.
func ownFields(e schema.Event) schema.Event {
	own := schema.Event{V: e.V, Type: e.Type, Agent: e.Agent, Session: e.Session, ID: e.ID, Time: e.Time, TraceID: e.TraceID, Attrs: e.Attrs, Observe: e.Observe}
	switch e.Type {
	case schema.Request:
		own.Text, own.User, own.Cwd, own.Grants, own.Parent = e.Text, e.User, e.Cwd, e.Grants, e.Parent
	case schema.Source:
		own.Text, own.Origin, own.Kind, own.Controller = e.Text, e.Origin, e.Kind, e.Controller
		own.Call, own.DerivedFrom, own.Continues = e.Call, e.DerivedFrom, e.Continues
	case schema.Action:
		own.Tool, own.Args = e.Tool, e.Args
	case schema.Decision:
		own.Action, own.Outcome, own.By, own.Args = e.Action, e.Outcome, e.By, e.Args
	case schema.Message:
		own.Role, own.Text = e.Role, e.Text
	case schema.Plan:
		own.Steps = e.Steps
	}
	return own
}

func (r *redaction) redactText(carry string) {
	if r.event.Type != schema.Source {
		r.event.Text = r.text(r.event.Text)
		return
	}
	var found []redact.Secret
	r.event.Text, found, r.carry = r.redactor.Part(r.event.Text, carry, r.known)
	r.secrets = append(r.secrets, found...)
}

// rewrite passes every free field but Text through one of two functions, and leaves the original untouched.
func rewrite(event schema.Event, text func(string) string, object func([]byte) []byte) schema.Event {
	for _, field := range []*string{&event.User, &event.Cwd, &event.Origin, &event.Kind, &event.Controller, &event.By} {
		*field = text(*field)
	}
	event.Args = object(event.Args)
	if len(event.Attrs) > 0 {
		// As JSON, so that a key such as "password" counts.
		data := must(jsonv2.Marshal(event.Attrs, lenient))
		var attrs map[string]string
		if err := jsonv2.Unmarshal(object(data), &attrs, lenient); err != nil {
			panic(err)
		}
		event.Attrs = attrs
	}
	event.Steps = slices.Clone(event.Steps)
	for i, step := range event.Steps {
		event.Steps[i] = schema.Step{Tool: text(step.Tool), Args: object(step.Args)}
	}
	event.Grants = slices.Clone(event.Grants)
	for i := range event.Grants {
		grant := &event.Grants[i]
		grant.Tool, grant.Targets = text(grant.Tool), slices.Clone(grant.Targets)
		for j, target := range grant.Targets {
			grant.Targets[j] = text(target)
		}
	}
	return event
}

func (r *redaction) text(text string) string {
	if text == "" {
		return ""
	}
	text, found := r.redactor.Text(text, r.known)
	r.secrets = append(r.secrets, found...)
	return text
}

func (r *redaction) json(data []byte) []byte {
	if !hasArgs(data) {
		return nil
	}
	data, found, err := r.redactor.JSON(data, r.known)
	r.secrets = append(r.secrets, found...)
	return must(data, err)
}

func hasArgs(args json.RawMessage) bool { return len(args) > 0 && string(args) != "null" }

func must(data []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return data
}

// placeholders keeps the order of remember, so that a rebuilt session forgets the same ones first.
func (r *redaction) placeholders() []string {
	placeholders := make([]string, 0, len(r.secrets))
	for _, secret := range r.secrets {
		placeholders = append(placeholders, secret.Placeholder)
	}
	return placeholders
}
