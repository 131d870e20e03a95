package gate

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/frames"
	"github.com/whoasked/whoasked/schema"
)

// appendContent adds what makes two events the same one. A retry may differ in its time and in the order of keys.
func appendContent(data []byte, e *schema.Event, canonicalArgs []byte) []byte {
	data = frames.Append(data, string(e.Type), e.Agent, e.Session, e.ID, e.TraceID, e.Text, e.User, e.Cwd, e.Parent,
		e.Origin, e.Kind, e.Controller, e.Call, e.Continues, e.Tool, e.Action, string(e.Outcome), e.By, e.Role)
	var lists []byte
	if len(e.Attrs) > 0 || e.Grants != nil || len(e.DerivedFrom) > 0 || e.Steps != nil {
		lists, _ = json.Marshal(schema.Event{Attrs: e.Attrs, Grants: e.Grants, DerivedFrom: e.DerivedFrom, Steps: e.Steps}, lenient) // it was just decoded
	}
	return frames.Append(data, canonicalArgs, canonical(lists))
}

// canonical sorts keys and unifies spelling. Integers keep every digit, since
// rounding would make two amounts or accounts one.
func canonical(args []byte) []byte {
	if len(args) == 0 {
		return nil
	}
	value := jsontext.Value(args).Clone()
	if err := value.Canonicalize(lenient, jsontext.CanonicalizeRawInts(false)); err != nil {
		return args
	}
	return value
}

// callParts is what an approval is bound to.
func callParts(s *session, tool string, canonicalArgs []byte) [][]byte {
	return [][]byte{[]byte(s.Agent), []byte(s.Name), []byte(tool), canonicalArgs}
}
