package transcript

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// content reads Anthropic's content blocks, and OpenAI's parts, which are alike.
// Each is classified by itself, since Anthropic's tool results wear the user's role.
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

// partsText returns a content that is a string, or the text of its parts.
func partsText(content jsontext.Value, separator string) string {
	var texts []string
	for _, part := range convert.AsList(content) {
		if text := convert.AsObject(part).Text("text"); text != "" {
			texts = append(texts, text)
		}
	}
	return convert.AsString(content) + strings.Join(texts, separator)
}
