package gate

import (
	"encoding/json"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// hidden is an event without its secrets, and the means to keep them out of
// whatever is derived from the original.
type hidden struct {
	event   schema.Event
	secrets []redact.Secret
	carry   string

	redactor *redact.Redactor
	known    *redact.Known
	replacer *strings.Replacer
}

// hideName redacts an id. It must come out the same at any point of a session,
// so what the session knows plays no part.
func (p *Partition) hideName(name string) string {
	name, _ = p.policy.Redactor.Text(strings.ToValidUTF8(name, "\uFFFD"), nil)
	return name
}

// hideRaw redacts bytes that may not be an event, or even JSON.
func (p *Partition) hideRaw(s *session, data []byte) string {
	if redacted, _, err := p.policy.Redactor.JSON(data, s.Known); err == nil {
		return string(redacted)
	}
	text, _ := p.policy.Redactor.Text(strings.ToValidUTF8(string(data), "\uFFFD"), s.Known)
	return text
}

// hide redacts every field. It panics if the redactor fails.
func (p *Partition) hide(s *session, original schema.Event) *hidden {
	h := &hidden{redactor: p.policy.Redactor, known: s.Known, event: ownFields(original)}
	event := &h.event
	event.Session = s.Name
	event.DerivedFrom = slices.Clone(event.DerivedFrom)
	names := []*string{&event.ID, &event.Call, &event.Continues, &event.Action, &event.Tool, &event.TraceID}
	for i := range event.DerivedFrom {
		names = append(names, &event.DerivedFrom[i])
	}
	for _, name := range names {
		var found []redact.Secret
		*name, found = h.redactor.Text(*name, nil)
		h.secrets = append(h.secrets, found...)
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
	h.event = rewrite(h.event, h.text, h.json)
	h.remember()
	h.hideText(carry)
	if len(h.secrets) > 0 {
		h.remember()
		h.event = rewrite(h.event, h.text, h.json)
	}
	return h
}

func (h *hidden) remember() {
	for _, secret := range h.secrets {
		h.known.Add(secret.Placeholder)
	}
}

// ownFields drops the fields that mean nothing for the event's type.
func ownFields(e schema.Event) schema.Event {
	own := schema.Event{V: e.V, Type: e.Type, Agent: e.Agent, Session: e.Session, ID: e.ID, Time: e.Time, TraceID: e.TraceID, Attrs: e.Attrs}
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

func (h *hidden) hideText(carry string) {
	if h.event.Type != schema.Source {
		h.event.Text = h.text(h.event.Text)
		return
	}
	var found []redact.Secret
	h.event.Text, found, h.carry = h.redactor.Part(h.event.Text, carry, h.known)
	h.secrets = append(h.secrets, found...)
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

func (h *hidden) text(text string) string {
	if text == "" {
		return ""
	}
	text, found := h.redactor.Text(text, h.known)
	h.secrets = append(h.secrets, found...)
	return text
}

func (h *hidden) json(data []byte) []byte {
	if !hasArgs(data) {
		return nil
	}
	data, found, err := h.redactor.JSON(data, h.known)
	h.secrets = append(h.secrets, found...)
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
func (h *hidden) placeholders() []string {
	var placeholders []string
	for _, secret := range h.secrets {
		placeholders = append(placeholders, secret.Placeholder)
	}
	return placeholders
}

// scrub redacts text that the detectors took from the original event, where a
// secret may have lost its context or its case.
func (h *hidden) scrub(text string) string {
	if len(h.secrets) > 0 && h.replacer == nil {
		const shortest = 4 // anything shorter would match inside ordinary words
		secrets := slices.Clone(h.secrets)
		slices.SortStableFunc(secrets, func(a, b redact.Secret) int { return len(b.Value) - len(a.Value) })
		var pairs []string
		for _, secret := range secrets {
			if len(secret.Value) >= shortest {
				// A placeholder maps to itself, so that no value is sought inside one.
				pairs = append(pairs, secret.Placeholder, secret.Placeholder, secret.Value, secret.Placeholder,
					strings.ToLower(secret.Value), secret.Placeholder, strings.ToUpper(secret.Value), secret.Placeholder)
			}
		}
		h.replacer = strings.NewReplacer(pairs...)
	}
	if h.replacer != nil {
		text = h.replacer.Replace(text)
	}
	text, _ = h.redactor.Text(text, h.known)
	return text
}

func (h *hidden) scrubFindings(findings []schema.Finding) []schema.Finding {
	for i := range findings {
		findings[i].Summary = h.scrub(findings[i].Summary)
	}
	return findings
}

func (h *hidden) scrubTargets(targets []record.Target) []record.Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Value = h.scrub(targets[i].Value)
	}
	return targets
}
