package convert

import (
	"crypto/rand"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/schema"
)

// MaxLabel is the length to which names, paths and addresses are shortened.
const MaxLabel = 2048

// Arguments reads an object, or a string that should hold one. What an event
// cannot carry as an object is kept as text, under "arguments".
func Arguments(value jsontext.Value) (args []byte, text string) {
	if value.Kind() == '"' {
		value = jsontext.Value(strings.TrimSpace(AsString(value)))
	}
	if len(value) == 0 || string(value) == "null" {
		return []byte("{}"), "{}"
	}
	text = Compact(value)
	if _, err := emit.Encode(schema.Event{Type: schema.Action, Session: "s", Tool: "t", Args: []byte(text)}); err != nil {
		return Wrap("arguments", text), text
	}
	return []byte(text), text
}

// Wrap makes arguments of free text.
func Wrap(key, text string) []byte {
	data, _ := json.Marshal(map[string]string{key: text}, Lenient)
	return data
}

// Origin names what a call's result comes from: a page, a file, or else the tool.
func Origin(tool string, arguments []byte) string {
	args, origin := AsObject(arguments), "tool:"+tool
	if address := args.Text("url", "uri"); address != "" {
		origin = address
	} else if path := args.Text("file_path", "filePath", "absolute_path", "notebook_path", "path", "filename", "file"); path != "" {
		origin = "file:" + path
	}
	return Shorten(origin, MaxLabel)
}

// MCPText is all that a model can see of an MCP tool's result.
func MCPText(value jsontext.Value) string {
	result := AsObject(value)
	if !result.IsList("content") {
		return Flatten(value)
	}
	text, structured := Flatten(result["content"]), result["structuredContent"]
	// Servers are told to repeat structured content as text.
	if result.Has("structuredContent") && Canonical(structured) != Canonical(jsontext.Value(text)) {
		text = strings.TrimSpace(text + "\n" + Compact(structured))
	}
	return text
}

// Canonical is the same for two spellings of one value.
func Canonical(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Canonicalize(Lenient, jsontext.CanonicalizeRawInts(false))
	return string(value)
}

// NewID names an event that its program does not name.
func NewID(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:16]) }
