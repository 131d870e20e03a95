// Package convert is what the adapters share in reading other programs' JSON and prompts.
package convert

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient reads what JSON forbids and programs write all the same.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Object is a JSON object whose fields change type from one version of a format
// to the next. A field of an unexpected type reads as empty.
type Object map[string]jsontext.Value

// AsObject returns an object's fields, which share its bytes.
func AsObject(value jsontext.Value) Object {
	items := itemsOf(value, '{')
	if items == nil {
		return nil
	}
	o := make(Object, len(items)/2)
	for i := 0; i+1 < len(items); i += 2 {
		o[AsString(items[i])] = items[i+1]
	}
	return o
}

// AsList returns a list's values, which share its bytes.
func AsList(value jsontext.Value) []jsontext.Value { return itemsOf(value, '[') }

func AsString(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	var short [128]byte
	text, _ := jsontext.AppendUnquote(short[:0], bytes.TrimSpace(value)) // invalid UTF-8 becomes U+FFFD
	return string(text)
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// itemsOf returns the names and values in a container. It copies none, since a tool's result lies several levels deep.
func itemsOf(value jsontext.Value, kind jsontext.Kind) []jsontext.Value {
	if value.Kind() != kind {
		return nil
	}
	decoder, items := decoders.Get().(*jsontext.Decoder), make([]jsontext.Value, 0, 16)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(value), Lenient)
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err != nil {
			break
		}
		end := int(decoder.InputOffset())
		items = append(items, value[end-len(item):end:end])
	}
	return items
}

func (o Object) Has(key string) bool      { return len(o[key]) > 0 && o[key].Kind() != 'n' }
func (o Object) Is(key string) bool       { return o[key].Kind() == 't' }
func (o Object) IsList(key string) bool   { return o[key].Kind() == '[' }
func (o Object) Object(key string) Object { return AsObject(o[key]) }

// First returns the value of the first key that has one.
func (o Object) First(keys ...string) jsontext.Value {
	for _, key := range keys {
		if o.Has(key) {
			return o[key]
		}
	}
	return nil
}

// Text returns the first string or number among keys.
func (o Object) Text(keys ...string) string {
	for _, key := range keys {
		if o[key].Kind() == '0' {
			return string(o[key])
		}
		if text := AsString(o[key]); text != "" {
			return text
		}
	}
	return ""
}

func (o Object) Time(key string) time.Time {
	at, _ := time.Parse(time.RFC3339, o.Text(key))
	return at.UTC()
}

// Flatten returns the text that a model saw in a content value: a string, a list
// of parts, or structured data, which stays JSON.
func Flatten(value jsontext.Value) string { return flattenAt(value, 0) }

func flattenAt(value jsontext.Value, depth int) string {
	const deepestPart = 6
	switch kind := value.Kind(); {
	case kind == '"':
		return AsString(value)
	case len(value) == 0, kind == 'n':
		return ""
	case depth > deepestPart:
	case kind == '[':
		list := AsList(value)
		if len(list) > 0 && list[0].Kind() != '"' && !AsObject(list[0]).Has("type") {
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
		switch part := AsObject(value); part.Text("type") {
		case "text", "input_text", "output_text":
			if inner := part.First("text", "data", "content", "file"); inner != nil {
				return flattenAt(inner, depth+1)
			}
		case "resource":
			if resource := part.Object("resource"); resource != nil {
				return strings.TrimSpace(resource.Text("uri") + "\n" + resource.Text("text"))
			}
		case "image", "input_image", "image_url", "audio", "input_audio", "computer_screenshot", "base64":
			return ""
		case "document":
			return flattenAt(part["source"], depth+1)
		case "content", "search_result", "web_fetch_result":
			return flattenAt(part["content"], depth+1)
		case "web_search_result":
			return part.Text("title") + "\n" + part.Text("url")
		}
	}
	return Compact(value)
}

func Compact(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Compact(Lenient)
	return string(value)
}

// Digest is 64 bits of a hash of texts, in hex.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		_, _ = io.WriteString(hash, text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Shorten keeps a name within limit bytes, and different from other names.
func Shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return strings.ToValidUTF8(name[:limit-17], "") + "~" + Digest(name)
}

// TrimBOM drops the byte-order marks that Windows programs write.
func TrimBOM(data []byte) []byte { return bytes.TrimLeft(data, "\uFEFF") }
