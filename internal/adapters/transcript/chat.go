package transcript

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// isChat recognises a whole conversation: the body of an OpenAI or Anthropic
// request, an OpenAI response, or both.
func isChat(o convert.Object) bool {
	if o.Has("call_id") || o.Has("role") {
		return false
	}
	return o.IsList("messages") || o.IsList("input") || o.IsList("output") || o.IsList("choices") ||
		o.Has("input") && o.Has("model") || o.Object("request").Has("messages") || o.Object("request").Has("input")
}

func isItem(o convert.Object, kind string) bool {
	return o.Has("role") || kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") ||
		strings.HasPrefix(kind, "mcp_") || kind == "item_reference"
}

func (f *file) chat(o convert.Object, whole jsontext.Value) {
	session := o.Text("id", "session_id", "conversation_id", "session")
	if session == "" {
		whole = whole.Clone()
		_ = whole.Canonicalize(convert.Lenient)
		session = "chat-" + convert.Digest(string(whole))
	}
	c := f.converse(session)
	for _, body := range []convert.Object{o.Object("request"), o, o.Object("response")} {
		c.body(body)
	}
}

func (c *conversation) body(o convert.Object) {
	c.user = cmp.Or(o.Text("user"), o.Object("metadata").Text("user_id"), c.user)
	if system := o.First("system", "instructions"); system != nil {
		c.begin("", time.Time{})
		c.message("system", convert.Flatten(system))
	}
	if text := convert.AsString(o["input"]); text != "" {
		c.begin("", time.Time{})
		c.request(text)
	}
	var items []convert.Object
	for _, key := range []string{"messages", "input", "output"} {
		for _, item := range convert.AsList(o[key]) {
			items = append(items, convert.AsObject(item))
		}
	}
	for _, choice := range convert.AsList(o["choices"]) {
		items = append(items, convert.AsObject(choice).Object("message"))
	}
	if o.Has("role") {
		items = append(items, o)
	}
	for _, item := range items {
		c.begin("", item.Time("timestamp"))
		c.item(item)
	}
}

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
		c.action(id, toolOfItem(o, kind), o.First("arguments", "action", "operation", "queries"))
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

// content classifies each block by itself, since Anthropic's tool results wear the user's role.
func (c *conversation) content(role string, content jsontext.Value) {
	blocks := convert.AsList(content)
	if blocks == nil {
		blocks = []jsontext.Value{content}
	}
	for _, value := range blocks {
		block := convert.AsObject(value)
		switch kind := block.Text("type"); {
		case value.Kind() == '"':
			c.say(role, convert.AsString(value))
		case kind == "text", kind == "input_text", kind == "output_text", kind == "refusal", kind == "" && block.Has("text"):
			c.say(role, block.Text("text", "refusal", "content"))
		case strings.HasSuffix(kind, "tool_use"):
			c.action(block.Text("id"), toolOfItem(block, kind), block["input"])
		case strings.HasSuffix(kind, "tool_result"):
			c.result(block.Text("tool_use_id"), "", convert.Flatten(block["content"]))
		case kind == "document", kind == "search_result":
			c.source(convert.KindDocument, cmp.Or(block.Text("source", "title"), kind), convert.Flatten(value))
		}
	}
}

func (c *conversation) say(role, text string) {
	switch role {
	case "user", "human":
		c.userText(text)
	case "assistant":
		c.message(role, text)
	case "system", "developer":
		c.message("system", text)
	default:
		c.source(convert.KindClient, "role:"+role, text)
	}
}

// loose is a conversation given as bare messages, in an array or one a line. It
// has no id, so its opening is held back until there is enough to name it by.
type loose struct {
	*conversation
	list    int
	opening []heldItem
	key     string
	asked   bool
}

type heldItem struct {
	convert.Object
	line int
}

func (f *file) looseItem(o convert.Object, value frame) {
	const longestOpening = 16
	if f.loose == nil || f.loose.list != value.list {
		f.loose.release()
		f.loose = &loose{conversation: f.converse(""), list: value.list, key: strconv.Itoa(value.list)}
		if f.tolerant {
			// The first rollout files of Codex have no event_msg lines.
			c := f.loose.conversation
			c.userText = func(text string) { c.prompt("codex", text) }
		}
	}
	l := f.loose
	l.opening = append(l.opening, heldItem{o, f.line})
	user := o.Text("role") == "user"
	if l.session == "" {
		l.key = convert.Digest(l.key, convert.Compact(value.data))
	}
	if l.session != "" || l.asked && !user || len(l.opening) == longestOpening {
		l.release()
	}
	l.asked = l.asked || user
}

func (l *loose) release() {
	if l == nil {
		return
	}
	if l.session == "" {
		l.session = l.file.sessionOfPlace(l.key)
	}
	line := l.file.line
	for _, held := range l.opening {
		l.file.line = held.line
		l.begin("", held.Time("timestamp"))
		l.item(held.Object)
	}
	l.opening, l.file.line = nil, line
}
