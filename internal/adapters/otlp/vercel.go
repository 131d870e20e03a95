package otlp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// readVercel follows the ai.* attributes of the Vercel AI SDK.
func (s *span) readVercel(a attributes) {
	switch {
	case a.has("ai.toolCall.name"):
		s.Kind, s.Input = toolSpan, []step{called(a.text("ai.toolCall.id"), a.text("ai.toolCall.name"), a.json("ai.toolCall.args", "ai.toolCall.input"))}
		s.Output = returned("", "", a.json("ai.toolCall.result", "ai.toolCall.output"))
		return
	case a.has("ai.prompt.messages"):
		s.Kind, s.Input = modelSpan, vercelMessages(a.json("ai.prompt.messages"))
	case a.has("ai.prompt"):
		prompt := convert.AsObject(a.json("ai.prompt"))
		s.Kind, s.Input = agentSpan, append(said("system", prompt.Text("system")), said("user", prompt.Text("prompt"))...)
		s.Input = append(s.Input, vercelMessages(prompt.First("messages", "prompt"))...)
	}
	s.Output = said("assistant", a.text("ai.response.text"))
	for _, call := range convert.AsList(a.json("ai.response.toolCalls")) {
		s.Output = append(s.Output, vercelCall(convert.AsObject(call)))
	}
}

func vercelCall(call convert.Object) step {
	return called(call.Text("toolCallId"), call.Text("toolName"), call.First("input", "args"))
}

func vercelMessages(messages jsontext.Value) (steps []step) {
	for _, value := range convert.AsList(messages) {
		message := convert.AsObject(value)
		role := message.Text("role")
		steps = append(steps, said(role, message.Text("content"))...)
		for _, value := range convert.AsList(message["content"]) {
			switch part := convert.AsObject(value); part.Text("type") {
			case "text":
				steps = append(steps, said(role, part.Text("text"))...)
			case "tool-call":
				steps = append(steps, vercelCall(part))
			case "tool-result":
				result := part.First("output", "result")
				if output := part.Object("output"); output.Has("type") && output.Has("value") {
					result = output["value"]
				}
				steps = append(steps, returned(part.Text("toolCallId"), part.Text("toolName"), result)...)
			}
		}
	}
	return steps
}
