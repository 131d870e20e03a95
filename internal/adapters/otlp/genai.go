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
	case "execute_tool":
		tool := cmp.Or(a.text("gen_ai.tool.name"), strings.TrimPrefix(name, "execute_tool "))
		s.Kind, s.Input = toolSpan, []step{called(a.text("gen_ai.tool.call.id"), tool, a.json("gen_ai.tool.call.arguments"))}
		s.Output = returned("", "", a.json("gen_ai.tool.call.result"))
		return
	case "retrieval":
		for _, document := range convert.AsList(a.json("gen_ai.retrieval.documents")) {
			fields := convert.AsObject(document)
			s.Output = append(s.Output, retrieved(fields.Text("id"), cmp.Or(fields.Text("content", "text"), convert.Flatten(document))))
		}
		return
	case "invoke_agent", "invoke_workflow":
		s.Kind = agentSpan
	default:
		s.Kind = modelSpan
	}
	s.Input = append(said("system", convert.Flatten(a.json("gen_ai.system_instructions"))), genAIMessages(a.json("gen_ai.input.messages"), "")...)
	s.Output = genAIMessages(a.json("gen_ai.output.messages"), "assistant")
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

// chatMessage reads a message in the shape of OpenAI's chat API, or of LangChain.
func chatMessage(message convert.Object, defaultRole string) []step {
	role := cmp.Or(message.Text("role"), defaultRole)
	if role == "tool" || role == "function" {
		return returned(message.Text("tool_call_id", "id"), message.Text("name"), message["content"])
	}
	steps := said(role, convert.Flatten(message["content"]))
	for _, value := range convert.AsList(message["tool_calls"]) {
		call := convert.AsObject(value)
		function := call
		if call.Has("function") {
			function = call.Object("function")
		}
		steps = append(steps, called(call.Text("id"), function.Text("name"), function.First("arguments", "args")))
	}
	return steps
}
