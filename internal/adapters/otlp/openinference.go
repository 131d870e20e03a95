package otlp

import (
	"cmp"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// readOpenInference follows the OpenInference conventions.
func (s *span) readOpenInference(kind, name string, a attributes) {
	switch kind {
	case "TOOL":
		s.Kind, s.Input = toolSpan, []step{called(a.text("tool_call.id", "tool.id"), cmp.Or(a.text("tool.name"), name), a.json("input.value"))}
		s.Output = returned("", "", a.json("output.value"))
	case "LLM":
		s.Kind = modelSpan
		s.Input, s.Output = openInferenceMessages(a.list("llm.input_messages"), ""), openInferenceMessages(a.list("llm.output_messages"), "assistant")
	case "RETRIEVER":
		for _, document := range a.list("retrieval.documents") {
			s.Output = append(s.Output, retrieved(document.text("document.id"), document.text("document.content")))
		}
	case "AGENT", "CHAIN":
		if kind == "AGENT" {
			s.Kind = agentSpan
		}
		// An inner step's input is the program's state, which can hold what a tool returned.
		if input := a.json("input.value"); s.Parent == "" {
			s.Input = said("user", cmp.Or(convert.AsString(input), convert.AsObject(input).Text("input", "question", "query", "task")))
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
				steps = append(steps, returned(callID, message.text("message.name"), quote(text))...)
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
