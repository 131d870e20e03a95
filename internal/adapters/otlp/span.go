package otlp

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

type spanKind int

const (
	otherSpan spanKind = iota
	modelSpan
	agentSpan
	toolSpan
)

// span is what the two conventions have in common.
type span struct {
	trace, id, parent  string
	conversation, user string
	start, end         time.Time
	kind               spanKind
	failed             bool
	// input happened before the start, and output at the end.
	input, output []step
}

// step is one thing said, called or returned.
type step struct {
	kind schema.Type
	// role is a message's, and origin and sort a source's.
	role, origin, sort string
	text               string
	// callID and tool belong to a call or its result. args is nil if they were not captured.
	callID, tool string
	args         []byte
}

func (s *span) size() (bytes int) {
	const overhead = 200
	for _, steps := range [][]step{s.input, s.output} {
		for _, step := range steps {
			bytes += overhead + len(step.text) + len(step.args)
		}
	}
	return bytes + overhead
}

// attributes is a span's, or a part of them under one prefix.
type attributes map[string]pcommon.Value

func readSpan(from ptrace.Span) *span {
	a := attributes{}
	for key, value := range from.Attributes().All() {
		a[key] = value
	}
	s := &span{
		trace: from.TraceID().String(), id: from.SpanID().String(), parent: from.ParentSpanID().String(),
		conversation: convert.Shorten(a.text("gen_ai.conversation.id", "session.id"), schema.MaxSessionBytes),
		user:         convert.Shorten(a.text("user.id", "enduser.id"), convert.MaxLabel),
		start:        from.StartTimestamp().AsTime(), end: from.EndTimestamp().AsTime(),
		failed: from.Status().Code() == ptrace.StatusCodeError,
	}
	if kind := a.text("openinference.span.kind"); kind != "" {
		s.readOpenInference(strings.ToUpper(kind), from.Name(), a)
	}
	if s.input == nil && s.output == nil {
		s.readGenAI(from.Name(), a)
	}
	// An error's text reaches the model too, and can come from outside.
	if message := from.Status().Message(); s.kind == toolSpan && s.failed && s.output == nil && message != "" {
		s.output = []step{{kind: schema.Source, text: message}}
	}
	return s
}

func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		if value, ok := a[key]; ok && value.AsString() != "" {
			return value.AsString()
		}
	}
	return ""
}

// json reads an attribute that is structured, JSON in a string, or plain text.
func (a attributes) json(key string) jsontext.Value {
	value, ok := a[key]
	if !ok {
		return nil
	}
	if text := jsontext.Value(strings.TrimSpace(value.Str())); len(text) > 0 && text.IsValid(convert.Lenient) {
		return text
	}
	data, _ := json.Marshal(value.AsRaw(), convert.Lenient, json.Deterministic(true))
	return data
}

// list rebuilds a list that was flattened into keys such as prefix.0.name.
func (a attributes) list(prefix string) []attributes {
	items := map[int]attributes{}
	for key, value := range a {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok || !strings.HasPrefix(rest, ".") {
			continue
		}
		index, name, _ := strings.Cut(rest[1:], ".")
		if i, err := strconv.Atoi(index); err == nil {
			if items[i] == nil {
				items[i] = attributes{}
			}
			items[i][name] = value
		}
	}
	var list []attributes
	for _, i := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[i])
	}
	return list
}

func said(role, text string) []step {
	switch {
	case strings.TrimSpace(text) == "":
		return nil
	case role == "user", role == "human":
		return []step{{kind: schema.Request, text: text}}
	case role == "system", role == "developer":
		return []step{{kind: schema.Message, role: "system", text: text}}
	case role == "assistant", role == "model", role == "ai":
		return []step{{kind: schema.Message, role: "assistant", text: text}}
	}
	return []step{{kind: schema.Source, sort: convert.KindClient, origin: "role:" + role, text: text}}
}

func called(id, tool string, arguments jsontext.Value) step {
	s := step{kind: schema.Action, callID: convert.Shorten(id, schema.MaxIDBytes-32), tool: convert.Shorten(cmp.Or(tool, "unknown"), convert.MaxLabel)}
	if arguments != nil {
		s.args, _ = convert.Arguments(arguments)
	}
	return s
}

func returned(id, tool string, result jsontext.Value) []step {
	if inner := jsontext.Value(convert.AsString(result)); inner.IsValid(convert.Lenient) {
		result = inner
	}
	text := convert.MCPText(result)
	if text == "" {
		return nil
	}
	return []step{{kind: schema.Source, callID: convert.Shorten(id, schema.MaxIDBytes-32), tool: tool, text: text}}
}

func retrieved(origin, text string) step {
	return step{kind: schema.Source, sort: convert.KindDocument, origin: cmp.Or(origin, "retrieval"), text: text}
}
