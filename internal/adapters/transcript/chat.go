package transcript

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// isChat recognises a whole conversation: the body of an OpenAI or Anthropic
// request, an OpenAI response, or both.
func isChat(o object) bool {
	if o.has("call_id") || o.has("role") {
		return false
	}
	return o.isList("messages") || o.isList("input") || o.isList("output") || o.isList("choices") ||
		o.has("input") && o.has("model") || o.object("request").has("messages") || o.object("request").has("input")
}

func isItem(o object, kind string) bool {
	return o.has("role") || kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") ||
		strings.HasPrefix(kind, "mcp_") || kind == "item_reference"
}

func (f *file) chat(o object, whole jsontext.Value) {
	session := o.text("id", "session_id", "conversation_id", "session")
	if session == "" {
		whole = whole.Clone()
		_ = whole.Canonicalize(lenient)
		session = "chat-" + digest(string(whole))
	}
	c := f.converse(session)
	for _, body := range []object{o.object("request"), o, o.object("response")} {
		c.body(body)
	}
}

func (c *conversation) body(o object) {
	c.user = cmp.Or(o.text("user"), o.object("metadata").text("user_id"), c.user)
	if system := o.first("system", "instructions"); system != nil {
		c.begin("", time.Time{})
		c.message("system", flatten(system))
	}
	if text := asString(o["input"]); text != "" {
		c.begin("", time.Time{})
		c.request(text)
	}
	var items []object
	for _, key := range []string{"messages", "input", "output"} {
		for _, item := range asList(o[key]) {
			items = append(items, asObject(item))
		}
	}
	for _, choice := range asList(o["choices"]) {
		items = append(items, asObject(choice).object("message"))
	}
	if o.has("role") {
		items = append(items, o)
	}
	for _, item := range items {
		c.begin("", item.time("timestamp"))
		c.item(item)
	}
}

// item translates an OpenAI chat message, a Responses item or an Anthropic message.
func (c *conversation) item(o object) {
	kind, role, id := o.text("type"), o.text("role"), o.text("call_id", "id")
	switch {
	case role == "tool", role == "function":
		c.result(o.text("tool_call_id"), o.text("name"), flatten(o["content"]))
	case role != "":
		c.content(role, o["content"])
		for _, value := range asList(o["tool_calls"]) {
			c.toolCall(asObject(value))
		}
		if o.has("function_call") {
			c.toolCall(o.object("function_call"))
		}
	case kind == "custom_tool_call":
		c.action(id, o.text("name"), wrap("input", o.text("input")))
	case kind == "code_interpreter_call":
		c.action(id, "code_interpreter", wrap("code", o.text("code")))
		c.inlineResult(id, o["outputs"])
	case strings.HasSuffix(kind, "_call"):
		c.action(id, toolOfItem(o, kind), o.first("arguments", "action", "operation", "queries"))
		c.inlineResult(id, o.first("output", "results", "error"))
	case strings.HasSuffix(kind, "_call_output"):
		c.result(id, "", flatten(o["output"]))
	case kind == "mcp_list_tools":
		c.source(kindDocument, "mcp:"+o.text("server_label"), flatten(o["tools"]))
	}
}

func toolOfItem(o object, kind string) string {
	name := o.text("name")
	switch {
	case name == "":
		return strings.TrimSuffix(kind, "_call")
	case o.has("server_label"):
		return "mcp__" + o.text("server_label") + "__" + name
	case o.has("server_name"):
		return "mcp__" + o.text("server_name") + "__" + name
	case strings.HasPrefix(o.text("namespace"), "mcp__"):
		return strings.TrimSuffix(o.text("namespace"), "__") + "__" + name
	}
	return name
}

func (c *conversation) inlineResult(id string, output jsontext.Value) {
	if output != nil {
		c.result(id, "", flatten(output))
	}
}

func (c *conversation) toolCall(o object) {
	switch function, custom := o.object("function"), o.object("custom"); {
	case function != nil:
		c.action(o.text("id"), function.text("name"), function["arguments"])
	case custom != nil:
		c.action(o.text("id"), custom.text("name"), wrap("input", custom.text("input")))
	default:
		c.action(o.text("id"), o.text("name", "function"), o.first("arguments", "args"))
	}
}

// content classifies each block by itself, since Anthropic's tool results wear the user's role.
func (c *conversation) content(role string, content jsontext.Value) {
	blocks := asList(content)
	if blocks == nil {
		blocks = []jsontext.Value{content}
	}
	for _, value := range blocks {
		block := asObject(value)
		switch kind := block.text("type"); {
		case value.Kind() == '"':
			c.say(role, asString(value))
		case kind == "text", kind == "input_text", kind == "output_text", kind == "refusal", kind == "" && block.has("text"):
			c.say(role, block.text("text", "refusal", "content"))
		case strings.HasSuffix(kind, "tool_use"):
			c.action(block.text("id"), toolOfItem(block, kind), block["input"])
		case strings.HasSuffix(kind, "tool_result"):
			c.result(block.text("tool_use_id"), "", flatten(block["content"]))
		case kind == "document", kind == "search_result":
			c.source(kindDocument, cmp.Or(block.text("source", "title"), kind), flatten(value))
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
		c.source(kindClient, "role:"+role, text)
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
	object
	line int
}

func (f *file) looseItem(o object, value frame) {
	const longestOpening = 16
	if f.loose == nil || f.loose.list != value.list {
		f.loose.release()
		f.loose = &loose{conversation: f.converse(""), list: value.list, key: strconv.Itoa(value.list)}
		if f.tolerant {
			f.loose.userText = f.loose.earlyCodexText
		}
	}
	l := f.loose
	l.opening = append(l.opening, heldItem{o, f.line})
	user := o.text("role") == "user"
	if l.session == "" {
		l.key = digest(l.key, compact(value.data))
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
		l.begin("", held.time("timestamp"))
		l.item(held.object)
	}
	l.opening, l.file.line = nil, line
}
