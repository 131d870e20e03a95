package gate

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/record/frames"
	"github.com/whoasked/whoasked/schema"
)

// An event's content is all of it but its version and time: its text fields, its
// arguments, and its lists and flags as JSON. The order is a stored format.
func textFields(e *schema.Event) [19]*string {
	return [...]*string{
		(*string)(&e.Type), &e.Agent, &e.Session, &e.ID, &e.TraceID, &e.Text, &e.User, &e.Cwd, &e.Parent,
		&e.Origin, &e.Kind, &e.Controller, &e.Call, &e.Continues, &e.Tool, &e.Action, (*string)(&e.Outcome), &e.By, &e.Role,
	}
}

// listsOf returns nil for the many events that have none.
func listsOf(e *schema.Event) []byte {
	if len(e.Attrs) == 0 && e.Grants == nil && len(e.DerivedFrom) == 0 && e.Steps == nil && !e.Observe {
		return nil
	}
	lists, _ := json.Marshal(schema.Event{Attrs: e.Attrs, Grants: e.Grants, DerivedFrom: e.DerivedFrom, Steps: e.Steps, Observe: e.Observe}, lenient) // it came from JSON
	return lists
}

func appendContent(data []byte, e *schema.Event, args, lists []byte) []byte {
	const usualNames = 256
	data = slices.Grow(data, usualNames+len(e.Text)+len(args)+len(lists))
	for _, field := range textFields(e) {
		data = frames.Append(data, *field)
	}
	return frames.Append(data, args, lists)
}

func readContent(in *frames.Reader) (*schema.Event, error) {
	e := &schema.Event{}
	for _, field := range textFields(e) {
		*field = in.Text()
	}
	e.Args = append(e.Args, in.Bytes()...)
	kind, lists := e.Type, in.Bytes()
	if len(lists) == 0 {
		return e, in.Err()
	}
	err := json.Unmarshal(lists, e, lenient)
	e.Type = kind
	return e, err
}

// canonical sorts keys and unifies spelling, in which a retry may differ. Integers
// keep every digit, since rounding would make two amounts or accounts one.
func canonical(args []byte) []byte {
	if len(args) == 0 {
		return nil
	}
	if _, whole := firstValues(args, mostValues); !whole {
		return args // sorting them would take too much memory
	}
	value := jsontext.Value(args).Clone()
	if err := value.Canonicalize(lenient, jsontext.CanonicalizeRawInts(false)); err != nil {
		return args
	}
	return value
}

// mostValues is how many names, values and brackets of a call's arguments are judged. Each costs far more than its bytes.
const mostValues = 100_000

// firstValues cuts JSON off after about so many tokens, and closes what is open there.
func firstValues(args []byte, most int) (first []byte, whole bool) {
	if len(args) <= most {
		return args, true
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(args), lenient, jsontext.AllowDuplicateNames(true))
	for tokens := 0; ; tokens++ {
		open, read := in.StackIndex(in.StackDepth())
		if tokens > most && (open == '[' || read%2 == 0) {
			break
		}
		if _, err := in.ReadToken(); err != nil {
			return args, true
		}
	}
	first = slices.Clone(args[:in.InputOffset()])
	for depth := in.StackDepth(); depth > 0; depth-- {
		open, _ := in.StackIndex(depth)
		first = append(first, map[jsontext.Kind]byte{'[': ']', '{': '}'}[open])
	}
	return first, false
}

// callParts is what an approval is bound to.
func callParts(s *session, tool string, canonicalArgs []byte) [][]byte {
	return [][]byte{[]byte(s.Agent), []byte(s.Name), []byte(tool), canonicalArgs}
}
