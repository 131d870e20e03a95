package hook

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

const maxInput = 256 << 20

// input is what an agent writes to its hook.
type input struct {
	convert.Object
	program *Program
	moment
	session, tool string
	args          []byte
}

func readInput(program *Program, r io.Reader) (in input, err error) {
	in.program = program
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if err != nil {
		return in, err
	}
	if len(data) > maxInput {
		return in, errors.New("the hook's input is larger than 256 MiB")
	}
	if json.Unmarshal(convert.TrimBOM(data), &in.Object, convert.Lenient) != nil || !in.Has("hook_event_name") {
		return in, errors.New("the hook's input must be one JSON object with hook_event_name")
	}
	for _, caller := range Programs {
		if caller.signature != "" && in.Has(caller.signature) {
			in.program = caller
		}
	}
	in.moment = momentOf(in.Text("hook_event_name"))
	in.session = convert.Shorten(in.Text("conversation_id", "session_id"), schema.MaxSessionBytes)
	in.tool = convert.Shorten(in.Text("tool_name"), convert.MaxLabel)
	in.args = in.program.Arguments(in.tool, in.Object["tool_input"])
	return in, nil
}

func (in input) callID() string { return convert.Shorten(in.Text("tool_use_id"), schema.MaxIDBytes) }

// callKey is the same before and after a call, also where the agent gives it no id.
func (in input) callKey() string {
	if id := in.callID(); id != "" {
		return convert.Digest(id)
	}
	return convert.Digest(in.tool, convert.Canonical(in.args))
}

func (in input) fileEvent() schema.Event {
	return schema.Event{Type: schema.Source, Kind: convert.KindDocument, Origin: convert.Shorten("file:"+in.Text("file_path"), convert.MaxLabel), Text: in.Text("content")}
}

func (in input) answerEvents() []schema.Event {
	if text := in.Text("last_assistant_message", "prompt_response", "text"); text != "" {
		return []schema.Event{byModel(text)}
	}
	return nil
}

// resultEvents leaves out the final arguments: these agents let a person edit a call, which is no attack.
func (in input) resultEvents(call openCall) (events []schema.Event) {
	text, outcome := in.result()
	if call.Asked {
		events = append(events, schema.Event{Type: schema.Decision, Action: call.ID, Outcome: schema.Approved, By: userName()})
	}
	if call.ID != "" {
		events = append(events, schema.Event{Type: schema.Decision, Action: call.ID, Outcome: outcome})
	}
	return append(events, schema.Event{Type: schema.Source, Kind: convert.KindResult, Call: call.ID, Origin: convert.Origin(in.tool, in.args), Text: text})
}

// result is the text that the model gets. An error's text reaches it too, and can come from outside.
func (in input) result() (string, schema.Outcome) {
	if in.moment == toolFailed {
		return convert.Flatten(in.First("error", "error_message")), schema.Failed
	}
	return in.program.result(in.tool, in.First("tool_response", "tool_output", "tool_result"))
}

func resultText(tool string, value jsontext.Value) (string, schema.Outcome) {
	return cmp.Or(builtInText(tool, convert.AsObject(value)), convert.MCPText(value)), schema.Executed
}

// builtInText knows which field of an agent's own tools the model is shown. Other tools choose their fields, so all of theirs count.
func builtInText(tool string, response convert.Object) string {
	switch tool {
	case "Bash", "Shell":
		return lines(response.Text("stdout", "output"), response.Text("stderr"))
	case "Read":
		return cmp.Or(response.Object("file").Text("content"), response.Text("content"))
	case "Grep":
		return response.Text("content")
	case "WebFetch":
		return response.Text("result")
	case "Edit", "MultiEdit", "Write":
		return response.Text("filePath")
	}
	return ""
}

func lines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }
