package sequence

import (
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
)

// Condition is one expression about one event.
type Condition struct{ program cel.Program }

// CompileCondition checks the expression.
func CompileCondition(source string) (*Condition, error) {
	program, err := (&compiler{}).expression(source)
	return &Condition{program}, err
}

// Test says whether the condition holds of a view of an event. It is not known if the expression fails.
func (c *Condition) Test(view map[string]any) (holds, known bool) {
	said := evaluate(c.program, nil, &Event{Redacted: view})
	return said == yes, said != unknown
}

// Never reports whether the condition is false whatever the event is.
func (c *Condition) Never() bool {
	view := map[string]any{}
	for _, field := range Fields {
		view[field] = NotKept
	}
	holds, known := c.Test(view)
	return known && !holds
}

// NotKept stands in a view for a value that is no longer known. An expression that depends on it fails.
var NotKept any = types.NewErr("this value was not kept")

// Blur replaces each text that holds the mark by NotKept, in place, and reports whether there was one.
func Blur(value any, mark string) (result any, blurred bool) {
	inner := func(value any) any {
		value, found := Blur(value, mark)
		blurred = blurred || found
		return value
	}
	switch value := value.(type) {
	case string:
		if strings.Contains(value, mark) {
			return NotKept, true
		}
	case []any:
		for i := range value {
			value[i] = inner(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = inner(value[key])
		}
	}
	return value, blurred
}

// Same reports whether two rules have the same name and steps.
func (s *Sequence) Same(other *Sequence) bool { return s.key == other.key }

// Remembers reports whether the rule depends on earlier events.
func (s *Sequence) Remembers() bool { return len(s.steps) > 1 || s.unless != nil }

// ReadsVerdict reports whether the rule depends on what other rules said of a call.
func (s *Sequence) ReadsVerdict() bool {
	return slices.Contains(s.reads, "verdict") || slices.Contains(s.reads, "row")
}
