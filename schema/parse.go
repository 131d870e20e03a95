package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Error says why an event is refused. It names the field and never repeats its
// value. Field can hold an object key that the sender chose.
type Error struct {
	Field   string
	Problem string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Problem
	}
	return e.Field + ": " + e.Problem
}

// Text that was cut inside a character is common in tool results. It becomes
// U+FFFD, since refusing the event would hide the rest of it from the detectors.
var lenient = jsontext.AllowInvalidUTF8(true)

// Parse reads and validates one event. Unknown fields are ignored and duplicate
// keys are refused. Every error is an *Error, and comes with the fields that could be read.
func Parse(data []byte) (Event, error) { return ParseInSession(data, "") }

// ParseInSession is Parse for an event whose session is already known, from a
// NATS subject. The event may then leave it out, but may not name another.
func ParseInSession(data []byte, session string) (Event, error) {
	if len(data) > MaxEventBytes {
		return Event{}, &Error{Problem: "the event is larger than 8 MiB; send long text as several sources linked by \"continues\""}
	}
	if tooDeep(data) {
		return Event{}, &Error{Problem: fmt.Sprintf("the event is nested deeper than %d levels", MaxDepth)}
	}
	// Text is read through a pointer to tell an empty text from a missing one.
	var in struct {
		Event
		Text *string `json:"text"`
	}
	err := json.Unmarshal(data, &in, lenient)
	event := in.Event
	if in.Text != nil {
		event.Text = *in.Text
	}
	switch {
	case err != nil:
		return event, explain(err)
	case event.Session == "":
		event.Session = session
	case session != "" && event.Session != session:
		return event, &Error{"session", "differs from the session in the subject"}
	}
	if err := event.Validate(); err != nil {
		return event, err
	}
	if in.Text == nil && event.hasText() {
		return event, &Error{"text", "is required in a " + string(event.Type)}
	}
	return event, nil
}

// Encode writes the event as one line of JSON that Parse accepts, without the newline.
func (e Event) Encode() ([]byte, error) {
	out := struct {
		Event
		Text *string `json:"text,omitzero"`
	}{Event: e}
	if e.hasText() {
		out.Text = &e.Text
	}
	data, err := json.Marshal(&out, lenient, json.Deterministic(true))
	if err != nil {
		return nil, explain(err)
	}
	return data, nil
}

func (e Event) hasText() bool { return e.Type == Request || e.Type == Source || e.Type == Message }

func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient, jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= MaxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// explain rewords a decoder's error, whose own text may quote the input.
func explain(err error) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return &Error{fieldAt(syntax.JSONPointer), "appears twice"}
		case errors.Is(err, io.ErrUnexpectedEOF):
			return &Error{Problem: "not valid JSON: it ends too early"}
		}
		return &Error{Problem: fmt.Sprintf("not valid JSON at byte %d", syntax.ByteOffset)}
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		return &Error{fieldAt(semantic.JSONPointer), "must be " + describe(semantic.GoType)}
	}
	return &Error{Problem: "an event must be one JSON object"}
}

func fieldAt(pointer jsontext.Pointer) string {
	var names []string
	for name := range pointer.Tokens() {
		names = append(names, name)
	}
	return strings.Join(names, ".")
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "an RFC 3339 time such as 2026-01-31T12:00:00Z"
	case t == nil:
		return "valid JSON"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int:
		return "a whole number"
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return "an object"
}
