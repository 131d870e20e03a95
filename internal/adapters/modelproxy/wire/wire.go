// Package wire passes a model's reply on, with each tool call kept back until it has been judged.
//
// A call is never replayed from the pieces in which it came. It is put together, judged, and written anew, so
// no client can assemble another call than the judged one. All else is screened for calls that no format expected.
package wire

import (
	"errors"
	"io"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// MaxBytes bounds a request, a whole reply, and what is kept of a streamed one.
const MaxBytes = 64 << 20

// The reasons for which a reply is cut off. None quotes it.
var (
	ErrUnreadCall = errors.New("the reply holds a tool call in a shape that whoasked cannot judge")
	ErrMalformed  = errors.New("the reply is not well-formed JSON, or repeats a key")
	ErrTooLarge   = errors.New("the reply is larger than 64 MiB")
	errCutOff     = errors.New("the reply ended in the middle of a tool call")
)

type object = convert.Object

// Judge is told of a reply in order. Each message is one that the transcript reader knows.
type Judge interface {
	// Saw takes what is not a call for the client: text, or a tool that the provider has run.
	Saw(message convert.Object)
	// Permit returns, for each call, nothing if it may go to the client, or else the words that take its place.
	Permit(calls []Call) (refusals []string)
	// Delivered takes each message before the client has all of it.
	Delivered(message convert.Object)
	// Named takes a name by which a later request can refer to this reply.
	Named(name string)
}

// Call is a message that holds one call.
type Call struct {
	Message convert.Object
	// Readable is false if a client might find other arguments in it than the transcript reader does.
	Readable bool
}

// Format is one API's way of writing a reply. It serves one reply only.
type Format interface {
	// whole returns a reply that came in one piece, as the client may have it.
	whole(reply object) (object, error)
	// next takes one event of a stream, and writes what may go on.
	next(e event, out *stream) error
	// unfinished reports whether a call is kept back.
	unfinished() bool
	// failure is the event by which clients learn that a stream has failed.
	failure(message string) event
}

// Whole returns a reply that is not streamed, as the client may have it.
func Whole(format Format, reply []byte) ([]byte, error) {
	if !isObject(reply) {
		return nil, ErrMalformed
	}
	changed, err := format.whole(convert.AsObject(reply))
	if err != nil {
		return nil, err
	}
	if changed == nil {
		return reply, nil
	}
	return encode(changed), nil
}

// ReadAll reads up to MaxBytes.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return data, err
}

// ErrorBody is an error as the clients of both OpenAI and Anthropic read it.
func ErrorBody(message string) []byte {
	return encode(map[string]any{"type": "error", "error": map[string]string{"type": "whoasked_error", "message": "whoasked: " + message}})
}

// isObject refuses repeated keys, of which clients may take either.
func isObject(value jsontext.Value) bool {
	return value.Kind() == '{' && value.IsValid(jsontext.AllowInvalidUTF8(true))
}

// soundArguments reports whether the gate will see arguments as the object that a client makes of them.
func soundArguments(arguments jsontext.Value) bool {
	args, text := convert.Arguments(arguments)
	return string(args) == text
}

func encode(value any) jsontext.Value {
	data, _ := json.Marshal(value, convert.Lenient, json.Deterministic(true)) // only plain values, and JSON that was valid
	return data
}

// with returns a copy with fields set, or deleted if their value is nil.
func with(o object, fields map[string]any) object {
	changed := make(object, len(o)+len(fields))
	maps.Copy(changed, o)
	for key, value := range fields {
		if value == nil {
			delete(changed, key)
		} else {
			changed[key] = encode(value)
		}
	}
	return changed
}

// fields are those of a new object, or the changes to one.
type fields = map[string]any

func objects(list jsontext.Value) (all []object) {
	for _, value := range convert.AsList(list) {
		all = append(all, convert.AsObject(value))
	}
	return all
}

func assistant(key string, value any) object {
	return with(nil, fields{"role": "assistant", key: value})
}

// places numbers the parts of a reply in the order in which the client gets them, which differs if one overtakes a call.
type places struct {
	given map[string]int
	count int
}

func (p *places) open(upstream string) int {
	if p.given == nil {
		p.given = map[string]int{}
	}
	p.given[upstream] = p.count
	p.count++
	return p.count - 1
}

// move returns the event with the client's number in the named field.
func (p *places) move(e event, field string) event {
	place, known := p.given[e.Text(field)]
	if !known || string(encode(place)) == e.Text(field) {
		return e
	}
	return e.with(fields{field: place})
}
