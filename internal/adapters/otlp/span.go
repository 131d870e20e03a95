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

type spanKind string

const (
	modelSpan spanKind = "model"
	agentSpan spanKind = "agent"
	toolSpan  spanKind = "tool"
	// A promptSpan is one turn of the user's, which nothing repeats.
	promptSpan spanKind = "prompt"
)

// layer says who reports a call of the model. Each layer can have a span of its own for the same call.
type layer string

const (
	providerLayer  layer = ""
	frameworkLayer layer = "framework"
	graphLayer     layer = "graph"
)

// span is what the conventions have in common. A log record is read as one, too. It is a stored format.
type span struct {
	Trace        string    `json:"trace"`
	ID           string    `json:"id"`
	Parent       string    `json:"parent,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	User         string    `json:"user,omitempty"`
	Start        time.Time `json:"start"`
	End          time.Time `json:"end"`
	Kind         spanKind  `json:"kind,omitempty"`
	Failed       bool      `json:"failed,omitzero"`
	Layer        layer     `json:"layer,omitempty"`
	// Input happened before the start, and Output at the end.
	Input  []step `json:"input,omitempty"`
	Output []step `json:"output,omitempty"`
}

// step is one thing said, called or returned. It is a stored format.
type step struct {
	Kind schema.Type `json:"kind"`
	Text string      `json:"text,omitempty"`
	// Role is a message's, and Origin and Sort are a source's.
	Role   string `json:"role,omitempty"`
	Origin string `json:"origin,omitempty"`
	Sort   string `json:"sort,omitempty"`
	// CallID and Tool belong to a call or its result. Args is nil if they were not captured.
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Args   []byte `json:"args,omitempty"`
}

func (s step) isRequest() bool { return s.Kind == schema.Request }

func (s step) isResult() bool { return s.Kind == schema.Source && s.Sort == "" }

func (s *span) tells() bool { return len(s.Input)+len(s.Output) > 0 }

func (s *span) size() (bytes int) {
	const overhead = 200
	for _, step := range slices.Concat(s.Input, s.Output) {
		bytes += overhead + len(step.Text) + len(step.Args)
	}
	return bytes + overhead
}

func byStart(a, b *span) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) }

// attributes is a span's, or a part of them under one prefix.
type attributes map[string]pcommon.Value

func readAttributes(maps ...pcommon.Map) attributes {
	a := attributes{}
	for _, from := range maps {
		for key, value := range from.All() {
			a[key] = value
		}
	}
	return a
}

// identify reads whose conversation a span is part of.
func (s *span) identify(a attributes) {
	const vercel, openLLMetry = "ai.telemetry.metadata.", "traceloop.association.properties."
	conversation := a.text("gen_ai.conversation.id", "session.id", vercel+"sessionId", openLLMetry+"session_id", openLLMetry+"thread_id")
	s.Conversation = convert.Shorten(conversation, schema.MaxSessionBytes)
	s.User = convert.Shorten(a.text("user.id", "enduser.id", vercel+"userId", openLLMetry+"user_id"), convert.MaxLabel)
}

func readSpan(from ptrace.Span, scope string) *span {
	a := readAttributes(from.Attributes())
	s := &span{
		Trace: from.TraceID().String(), ID: from.SpanID().String(), Parent: from.ParentSpanID().String(),
		Start: from.StartTimestamp().AsTime(), End: from.EndTimestamp().AsTime(),
		Failed: from.Status().Code() == ptrace.StatusCodeError,
	}
	if strings.Contains(scope, "langchain") {
		s.Layer = frameworkLayer
	}
	s.identify(a)
	s.read(from.Name(), a)
	// An error's text reaches the model too, and can come from outside.
	if message := from.Status().Message(); s.Kind == toolSpan && s.Failed && s.Input != nil && s.Output == nil && message != "" {
		s.Output = []step{{Kind: schema.Source, Text: message}}
	}
	return s
}

// read takes the first convention that the attributes follow.
func (s *span) read(name string, a attributes) {
	if s.readOpenInference(strings.ToUpper(a.text("openinference.span.kind")), name, a); s.tells() {
		return
	}
	if s.readOpenLLMetry(a); s.tells() || s.Kind == toolSpan {
		return
	}
	if s.readVercel(a); len(s.Input) == 0 {
		s.readGenAI(name, a)
	}
}

func (a attributes) has(key string) bool {
	_, ok := a[key]
	return ok
}

func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		if value, ok := a[key]; ok && value.AsString() != "" {
			return value.AsString()
		}
	}
	return ""
}

// json reads the first of these attributes that is there: structured, JSON in a string, or plain text.
func (a attributes) json(keys ...string) jsontext.Value {
	i := slices.IndexFunc(keys, a.has)
	if i < 0 {
		return nil
	}
	value := a[keys[i]]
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
		return []step{{Kind: schema.Request, Text: text}}
	case role == "tool":
		return returned("", "", quote(text))
	case role == "system", role == "developer":
		return []step{{Kind: schema.Message, Role: "system", Text: text}}
	case role == "assistant", role == "model", role == "ai":
		return []step{{Kind: schema.Message, Role: "assistant", Text: text}}
	}
	return []step{source(convert.KindClient, "role:"+role, text)}
}

func called(id, tool string, arguments jsontext.Value) step {
	s := step{Kind: schema.Action, CallID: convert.Shorten(id, schema.MaxIDBytes-32), Tool: convert.Shorten(cmp.Or(tool, "unknown"), convert.MaxLabel)}
	if arguments != nil {
		s.Args, _ = convert.Arguments(arguments)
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
	return []step{{Kind: schema.Source, CallID: convert.Shorten(id, schema.MaxIDBytes-32), Tool: tool, Text: text}}
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}

func retrieved(origin, text string) step {
	return source(convert.KindDocument, cmp.Or(origin, "retrieval"), text)
}

func source(sort, origin, text string) step {
	return step{Kind: schema.Source, Sort: sort, Origin: origin, Text: text}
}
