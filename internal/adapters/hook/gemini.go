package hook

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

var gemini = &Program{
	Agent:  convert.Gemini,
	events: []hookEvent{{"BeforeAgent", prompted}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool}, {"AfterAgent", answered}},
	folder: ".gemini", file: "settings.json",
	entry:  groupedEntry(time.Millisecond),
	result: geminiResult,
	deny:   func(reason string) any { return map[string]string{"decision": "deny", "reason": reason} },
}

func geminiResult(tool string, value jsontext.Value) (string, schema.Outcome) {
	switch response := convert.AsObject(value); {
	case response.Has("error"):
		return lines(convert.Flatten(response["llmContent"]), response.Object("error").Text("message")), schema.Failed
	case response.Has("llmContent"):
		return convert.Flatten(response["llmContent"]), schema.Executed
	}
	return resultText(tool, value)
}
