package otlp

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// readGenAI follows the OpenTelemetry GenAI conventions.
func (s *span) readGenAI(name string, a attributes) {
	switch a.text("gen_ai.operation.name") {
	case "":
		return
	case "execute_tool":
		tool := cmp.Or(a.text("gen_ai.tool.name"), strings.TrimPrefix(name, "execute_tool "))
		s.kind, s.input = toolSpan, []step{called(a.text("gen_ai.tool.call.id"), tool, a.json("gen_ai.tool.call.arguments"))}
		s.output = returned("", "", a.json("gen_ai.tool.call.result"))
		return
	case "retrieval":
		for _, document := range convert.AsList(a.json("gen_ai.retrieval.documents")) {
			fields := convert.AsObject(document)
			s.output = append(s.output, retrieved(fields.Text("id"), cmp.Or(fields.Text("content", "text"), convert.Flatten(document))))
		}
		return
	case "invoke_agent", "invoke_workflow":
		s.kind = agentSpan
	default:
		s.kind = modelSpan
	}
	s.input = append(said("system", convert.Flatten(a.json("gen_ai.system_instructions"))), genAIMessages(a.json("gen_ai.input.messages"), "")...)
	s.output = genAIMessages(a.json("gen_ai.output.messages"), "assistant")
}

func genAIMessages(messages jsontext.Value, defaultRole string) (steps []step) {
	for _, value := range convert.AsList(messages) {
		message := convert.AsObject(value)
		role := cmp.Or(message.Text("role"), defaultRole)
		steps = append(steps, said(role, message.Text("content"))...)
		// Each part is classified by itself, since some providers' tool results wear the user's role.
		for _, value := range convert.AsList(message["parts"]) {
			switch part := convert.AsObject(value); part.Text("type") {
			case "text":
				steps = append(steps, said(role, part.Text("content", "text"))...)
			case "tool_call", "server_tool_call":
				steps = append(steps, called(part.Text("id"), part.Text("name"), part.First("arguments", "server_tool_call")))
			case "tool_call_response", "server_tool_call_response":
				steps = append(steps, returned(part.Text("id"), part.Text("name"), part.First("response", "result", "server_tool_call_response"))...)
			}
		}
	}
	return steps
}

// readOpenInference follows the OpenInference conventions.
func (s *span) readOpenInference(kind, name string, a attributes) {
	switch kind {
	case "TOOL":
		s.kind, s.input = toolSpan, []step{called(a.text("tool_call.id", "tool.id"), cmp.Or(a.text("tool.name"), name), a.json("input.value"))}
		s.output = returned("", "", a.json("output.value"))
	case "LLM":
		s.kind = modelSpan
		s.input, s.output = openInferenceMessages(a.list("llm.input_messages"), ""), openInferenceMessages(a.list("llm.output_messages"), "assistant")
	case "RETRIEVER":
		for _, document := range a.list("retrieval.documents") {
			s.output = append(s.output, retrieved(document.text("document.id"), document.text("document.content")))
		}
	case "AGENT", "CHAIN":
		if kind == "AGENT" {
			s.kind = agentSpan
		}
		// An inner step's input is the program's state, which can hold what a tool returned.
		if input := a.json("input.value"); s.parent == "" {
			s.input = said("user", cmp.Or(convert.AsString(input), convert.AsObject(input).Text("input", "question", "query", "task")))
		}
	}
}

func openInferenceMessages(messages []attributes, defaultRole string) (steps []step) {
	for _, message := range messages {
		role, callID := cmp.Or(message.text("message.role"), defaultRole), message.text("message.tool_call_id")
		texts := []string{message.text("message.content")}
		for _, part := range message.list("message.contents") {
			texts = append(texts, part.text("message_content.text"))
		}
		for _, text := range texts {
			if role == "tool" || role == "function" || callID != "" {
				quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
				steps = append(steps, returned(callID, message.text("message.name"), quoted)...)
			} else {
				steps = append(steps, said(role, text)...)
			}
		}
		for _, call := range message.list("message.tool_calls") {
			steps = append(steps, called(call.text("tool_call.id"), call.text("tool_call.function.name"), call.json("tool_call.function.arguments")))
		}
	}
	return steps
}
