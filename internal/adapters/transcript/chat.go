package transcript

import (
	"cmp"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// chats are whole conversations: the body of an OpenAI or Anthropic request, an OpenAI response, or both.
type chats struct{ *file }

func isChat(o convert.Object) bool {
	if o.Has("call_id") || o.Has("role") {
		return false
	}
	return o.IsList("messages") || o.IsList("input") || o.IsList("output") || o.IsList("choices") ||
		o.Has("input") && o.Has("model") || o.Object("request").Has("messages") || o.Object("request").Has("input")
}

func (chats) finish() {}

func (f chats) read(v value) bool {
	o := v.Object
	if !isChat(o) {
		return false
	}
	session := o.Text("id", "session_id", "conversation_id", "session")
	if session == "" {
		whole := v.data.Clone()
		_ = whole.Canonicalize(convert.Lenient)
		session = "chat-" + convert.Digest(string(whole))
	}
	c := f.converse(session)
	for _, body := range []convert.Object{o.Object("request"), o, o.Object("response")} {
		c.body(body, c.item)
	}
	return true
}

func (c *conversation) body(o convert.Object, read func(item convert.Object)) {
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
		read(item)
	}
}
