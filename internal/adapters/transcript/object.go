package transcript

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// object is a JSON object whose fields change type from one version of a format
// to the next. A field of an unexpected type reads as empty.
type object map[string]jsontext.Value

func decode[T any](value jsontext.Value, kind jsontext.Kind) (decoded T) {
	if value.Kind() == kind {
		_ = json.Unmarshal(value, &decoded, lenient) // the framer has checked the syntax
	}
	return decoded
}

func asObject(value jsontext.Value) object         { return decode[object](value, '{') }
func asList(value jsontext.Value) []jsontext.Value { return decode[[]jsontext.Value](value, '[') }
func asString(value jsontext.Value) string         { return decode[string](value, '"') }

func (o object) has(key string) bool      { return len(o[key]) > 0 && o[key].Kind() != 'n' }
func (o object) is(key string) bool       { return o[key].Kind() == 't' }
func (o object) isList(key string) bool   { return o[key].Kind() == '[' }
func (o object) object(key string) object { return asObject(o[key]) }

// first returns the value of the first key that has one.
func (o object) first(keys ...string) jsontext.Value {
	for _, key := range keys {
		if o.has(key) {
			return o[key]
		}
	}
	return nil
}

// text returns the first string or number among keys.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		if o[key].Kind() == '0' {
			return string(o[key])
		}
		if text := asString(o[key]); text != "" {
			return text
		}
	}
	return ""
}

func (o object) time(key string) time.Time {
	at, _ := time.Parse(time.RFC3339, o.text(key))
	return at.UTC()
}

// flatten returns the text that a model saw in a content value: a string, a list
// of parts, or structured data, which stays JSON.
func flatten(value jsontext.Value) string { return flattenAt(value, 0) }

func flattenAt(value jsontext.Value, depth int) string {
	const deepestPart = 6
	switch kind := value.Kind(); {
	case kind == '"':
		return asString(value)
	case len(value) == 0, kind == 'n':
		return ""
	case depth > deepestPart:
	case kind == '[':
		list := asList(value)
		if len(list) > 0 && list[0].Kind() != '"' && !asObject(list[0]).has("type") {
			break
		}
		var texts []string
		for _, part := range list {
			if text := flattenAt(part, depth+1); text != "" {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "\n")
	case kind == '{':
		switch part := asObject(value); part.text("type") {
		case "text", "input_text", "output_text":
			if inner := part.first("text", "data", "content", "file"); inner != nil {
				return flattenAt(inner, depth+1)
			}
		case "image", "input_image", "image_url", "input_audio", "computer_screenshot", "base64":
			return ""
		case "document":
			return flattenAt(part["source"], depth+1)
		case "content", "search_result", "web_fetch_result":
			return flattenAt(part["content"], depth+1)
		case "web_search_result":
			return part.text("title") + "\n" + part.text("url")
		}
	}
	return compact(value)
}

func compact(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Compact(lenient)
	return string(value)
}

// digest is 64 bits of a hash of texts, in hex.
func digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		_, _ = io.WriteString(hash, text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// shorten keeps a name within limit bytes, and different from other names.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return strings.ToValidUTF8(name[:limit-17], "") + "~" + digest(name)
}
