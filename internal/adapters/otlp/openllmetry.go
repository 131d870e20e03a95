package otlp

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// readOpenLLMetry follows what OpenLLMetry writes in place of the GenAI conventions.
func (s *span) readOpenLLMetry(a attributes) {
	if a.text("traceloop.span.kind") == "tool" || a.text("gen_ai.operation.name") == "execute_tool" {
		if a.has("traceloop.entity.input") && !a.has("gen_ai.tool.call.arguments") {
			s.readEntity(a)
		}
		return
	}
	if a.has("traceloop.entity.output") {
		s.readGraphNode(a)
	}
	if input, output := a.list("gen_ai.prompt"), a.list("gen_ai.completion"); len(input)+len(output) > 0 {
		s.Kind, s.Input, s.Output = modelSpan, numberedMessages(input, "user"), numberedMessages(output, "assistant")
	}
}

// readEntity reads a tool as the function that it is. LangChain's is named after its class, and only its result says which it was.
func (s *span) readEntity(a attributes) {
	id, tool, result := a.text("gen_ai.tool.call.id"), a.text("gen_ai.tool.name"), a.json("traceloop.entity.output")
	if message := convert.AsObject(result); message.Has("lc") {
		fields := message.Object("kwargs")
		id, tool, result = cmp.Or(id, fields.Text("tool_call_id")), cmp.Or(tool, fields.Text("name")), fields["content"]
	}
	if a.text("traceloop.span.kind") == "tool" {
		tool = cmp.Or(tool, a.text("traceloop.entity.name"))
	}
	if s.Kind = toolSpan; tool != "" {
		s.Input, s.Output = []step{called(id, tool, entityArguments(a.json("traceloop.entity.input")))}, returned("", "", result)
	}
}

func entityArguments(input jsontext.Value) jsontext.Value {
	call := convert.AsObject(input)
	positional, named := convert.AsList(call["args"]), call.Object("kwargs")
	switch {
	case call.Has("inputs"): // LangChain in Python
		return call["inputs"]
	case call.IsList("args") && len(positional) == 0 && named != nil:
		return call["kwargs"]
	case len(positional) == 1 && len(named) == 0:
		return positional[0]
	}
	return input
}

// numberedMessages reads keys such as gen_ai.prompt.0.content.
func numberedMessages(messages []attributes, defaultRole string) (steps []step) {
	for _, message := range messages {
		role, content := cmp.Or(message.text("role"), defaultRole), message.json("content")
		switch {
		case role == "tool" || role == "function":
			steps = append(steps, returned(message.text("tool_call_id"), "", content)...)
		case content.Kind() == '[' && convert.AsObject(append(convert.AsList(content), nil)[0]).Has("type"):
			steps = append(steps, contentBlocks(role, content)...)
		case message.text("content") != "null":
			steps = append(steps, said(role, message.text("content"))...)
		}
		for _, call := range message.list("tool_calls") {
			steps = append(steps, called(call.text("id"), call.text("name", "function.name"), call.json("arguments", "function.arguments")))
		}
	}
	return steps
}

// contentBlocks classifies each block by itself, since Anthropic's tool results wear the user's role.
func contentBlocks(role string, content jsontext.Value) (steps []step) {
	for _, value := range convert.AsList(content) {
		switch block := convert.AsObject(value); block.Text("type") {
		case "text", "input_text", "output_text":
			steps = append(steps, said(role, block.Text("text"))...)
		case "tool_use":
			steps = append(steps, called(block.Text("id"), block.Text("name"), block["input"]))
		case "tool_result":
			steps = append(steps, returned(block.Text("tool_use_id"), "", block["content"])...)
		}
	}
	return steps
}
