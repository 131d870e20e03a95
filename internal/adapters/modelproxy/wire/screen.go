package wire

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// hosted are the calls that the provider runs itself. They have run by the time that we see them.
var hosted = []string{
	"server_tool_use", "mcp_tool_use",
	"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call",
}

// callKeys hold calls in the APIs of OpenAI, Google, Amazon and Cohere. They are in lower case, without underscores.
var callKeys = []string{"toolcalls", "toolcall", "functioncall", "functioncalls", "tooluse"}

// echoes repeat parts of the request, or hold data that can have any shape.
var echoes = []string{"tools", "tool_choice", "metadata", "instructions", "usage", "format", "input"}

// isCallType reports whether a block or item of this type is a call for the client to run.
func isCallType(kind string) bool {
	named := strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "tool_use") || kind == "mcp_approval_request"
	return named && !slices.Contains(hosted, kind)
}

// isCallPiece reports whether an event or a delta of this type, such as response.function_call_arguments.delta, is part of a call.
func isCallPiece(kind string) bool {
	name, isEvent := strings.CutPrefix(kind, "response.")
	tool, part, ofCall := strings.Cut(name, "_call")
	return kind == "input_json_delta" || isEvent && ofCall && isCallType(tool+"_call") && !strings.HasPrefix(part, "_output")
}

// HoldsCall reports whether JSON values have anything in the shape of a call, up to where they stop being JSON.
func HoldsCall(data []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(convert.TrimBOM(data)), convert.Lenient)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if container, length := decoder.StackIndex(decoder.StackDepth()); container != '{' || length%2 == 0 {
			continue
		}
		switch key, next := strings.ToLower(token.String()), decoder.PeekKind(); {
		case slices.Contains(echoes, key):
			_ = decoder.SkipValue() // the next read fails too
		case key == "type" && next == '"':
			if kind, err := decoder.ReadToken(); err == nil && (isCallType(kind.String()) || isCallPiece(kind.String())) {
				return true
			}
		case (next == '{' || next == '[') && slices.Contains(callKeys, strings.ReplaceAll(key, "_", "")):
			if value, err := decoder.ReadValue(); err != nil || len(bytes.Trim(value, "{}[] \t\r\n")) > 0 {
				return true
			}
		}
	}
}

func screen(o object) error {
	if HoldsCall(encode(o)) {
		return ErrUnreadCall
	}
	return nil
}

// Other is the format of a stream that is not expected to hold any call.
type Other struct{}

func (Other) whole(reply object) (object, error) { return nil, screen(reply) }
func (Other) next(e event, out *stream) error    { return out.pass(e) }
func (Other) unfinished() bool                   { return false }
func (Other) failure(message string) event       { return event{name: "error", data: ErrorBody(message)} }
