package transcript

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// item translates an OpenAI chat message, a Responses item or an Anthropic message.
func (c *conversation) item(o convert.Object) {
	kind, role, id := o.Text("type"), o.Text("role"), o.Text("call_id", "id")
	switch {
	case role == "tool", role == "function":
		c.result(o.Text("tool_call_id"), o.Text("name"), convert.Flatten(o["content"]))
	case role != "":
		c.content(role, o["content"])
		for _, value := range convert.AsList(o["tool_calls"]) {
			c.toolCall(convert.AsObject(value))
		}
		if o.Has("function_call") {
			c.toolCall(o.Object("function_call"))
		}
	case kind == "custom_tool_call":
		c.action(id, o.Text("name"), convert.Wrap("input", o.Text("input")))
	case kind == "code_interpreter_call":
		c.action(id, "code_interpreter", convert.Wrap("code", o.Text("code")))
		c.inlineResult(id, o["outputs"])
	case strings.HasSuffix(kind, "_call"):
		c.action(id, toolOfItem(o, kind), o.First("arguments", "action", "actions", "operation", "queries"))
		c.inlineResult(id, o.First("output", "results", "error"))
	case strings.HasSuffix(kind, "_call_output"):
		c.result(id, "", convert.Flatten(o["output"]))
	case kind == "mcp_list_tools":
		c.source(convert.KindDocument, "mcp:"+o.Text("server_label"), convert.Flatten(o["tools"]))
	}
}

func toolOfItem(o convert.Object, kind string) string {
	name := o.Text("name")
	switch {
	case name == "":
		return strings.TrimSuffix(kind, "_call")
	case o.Has("server_label"):
		return "mcp__" + o.Text("server_label") + "__" + name
	case o.Has("server_name"):
		return "mcp__" + o.Text("server_name") + "__" + name
	case strings.HasPrefix(o.Text("namespace"), "mcp__"):
		return strings.TrimSuffix(o.Text("namespace"), "__") + "__" + name
	case o.Text("namespace") == "collaboration": // Codex's own, named as its hooks name them
		return o.Text("namespace") + name
	}
	return name
}

func (c *conversation) inlineResult(id string, output jsontext.Value) {
	if output != nil {
		c.result(id, "", convert.Flatten(output))
	}
}

func (c *conversation) toolCall(o convert.Object) {
	switch function, custom := o.Object("function"), o.Object("custom"); {
	case function != nil:
		c.action(o.Text("id"), function.Text("name"), function["arguments"])
	case custom != nil:
		c.action(o.Text("id"), custom.Text("name"), convert.Wrap("input", custom.Text("input")))
	default:
		c.action(o.Text("id"), o.Text("name", "function"), o.First("arguments", "args"))
	}
}
