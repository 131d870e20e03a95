package otlp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// untraced begins the name that stands in for the trace of a log record that has none.
const untraced = "log-"

// ReadLogs is ReadTraces for log records. Each is read as a child of the span in which it was written.
func ReadLogs(logs plog.Logs, maxPayload int) *Export {
	e := &Export{maxPayload: maxPayload}
	calls := map[string]*span{}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, raw := range scope.LogRecords().All() {
				s, oneMessage := readLog(raw, resource.Resource().Attributes())
				if !s.tells() {
					e.Ignored++
				} else if !e.count(s) {
					continue
				} else if call := calls[s.Trace+s.Parent]; oneMessage && call != nil {
					call.extend(s)
				} else if e.spans = append(e.spans, s); oneMessage {
					calls[s.Trace+s.Parent] = s
				}
			}
		}
	}
	return e
}

// extend adds the next message of the same call of the model.
func (s *span) extend(next *span) {
	s.ID, s.End = convert.Digest(s.ID, next.ID), next.End
	s.Input, s.Output = append(s.Input, next.Input...), append(s.Output, next.Output...)
}

func readLog(from plog.LogRecord, resource pcommon.Map) (s *span, oneMessage bool) {
	a := readAttributes(resource, from.Attributes())
	a["body"] = from.Body()
	at := cmp.Or(from.Timestamp(), from.ObservedTimestamp()).AsTime()
	s = &span{Trace: from.TraceID().String(), Parent: from.SpanID().String(), Start: at, End: at}
	s.identify(a)
	// Claude Code's event.name lacks the prefix that its body has.
	name := cmp.Or(a.text("event.name"), from.EventName())
	if body := from.Body().Str(); strings.HasSuffix(body, "."+name) {
		name = body
	}
	program, event, _ := strings.Cut(name, ".")
	agent, isAgent := codingAgents[program]
	switch {
	case isAgent:
		s.readCodingAgent(agent, event, a)
	case program == "gen_ai" && (event == "choice" || strings.HasSuffix(event, ".message")):
		// Outside a span, nothing says which messages belong together.
		if oneMessage = s.Parent != ""; oneMessage {
			s.readMessageEvent(strings.TrimSuffix(event, ".message"), a.json("body"))
		}
	default:
		s.readGenAI("", a)
	}
	// A record has no id, and is the same record when it is sent again.
	told := []string{name, s.Parent, s.Start.Format(time.RFC3339Nano)}
	for _, step := range slices.Concat(s.Input, s.Output) {
		told = append(told, step.Text, step.CallID, step.Tool, string(step.Args))
	}
	s.ID = convert.Digest(told...)
	if s.Trace == "" {
		s.Trace, s.Parent = untraced+convert.Digest(cmp.Or(s.Conversation, s.ID)), ""
	}
	return s, oneMessage
}

// readMessageEvent follows the earlier GenAI conventions, in which each message is an event.
func (s *span) readMessageEvent(role string, body jsontext.Value) {
	s.Kind = modelSpan
	if role == "choice" {
		s.Output = chatMessage(convert.AsObject(body).Object("message"), "assistant")
	} else {
		s.Input = chatMessage(convert.AsObject(body), role)
	}
}

// codingAgents has the prefixes of the events that coding agents log.
var codingAgents = map[string]convert.Agent{"claude_code": convert.ClaudeCode, "codex": convert.Codex}

func (s *span) readCodingAgent(agent convert.Agent, event string, a attributes) {
	// The agent's traces begin and end at other places than its conversation.
	s.Trace, s.Conversation = "", cmp.Or(s.Conversation, convert.Shorten(a.text("conversation.id"), schema.MaxSessionBytes))
	if at, err := time.Parse(time.RFC3339, a.text("event.timestamp")); err == nil {
		s.Start, s.End = at.UTC(), at.UTC()
	}
	switch event {
	case "user_prompt":
		if prompt := a.text("prompt"); prompt != "<REDACTED>" && prompt != "[REDACTED]" {
			typed, inserted, kind := agent.SplitPrompt(prompt)
			s.Kind, s.Input = promptSpan, said("user", typed)
			if inserted != "" {
				s.Input = append(s.Input, source(kind, agent.Origin(kind), inserted))
			}
		}
	case "tool_result":
		tool := a.text("tool_name")
		if agent.Name == convert.Codex.Name && tool == "exec" {
			return // it runs the model's JavaScript, and each call in that is logged by itself
		}
		arguments := a.json("arguments", "tool_input", "tool_parameters")
		s.Kind, s.Input = toolSpan, []step{called(a.text("call_id", "tool_use_id"), tool, arguments)}
		s.Output, s.Failed = returned("", "", a.json("output", "error")), a.text("success") == "false"
	}
}
