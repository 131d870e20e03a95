package hook

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

var cursor = &Program{
	Agent: convert.Cursor,
	events: []hookEvent{
		{"beforeSubmitPrompt", prompted}, {"preToolUse", beforeTool}, {"postToolUse", afterTool}, {"postToolUseFailure", toolFailed},
		{"beforeReadFile", fileRead}, {"afterAgentResponse", answered},
	},
	file: "hooks.json", version: 1,
	managed: map[string]string{
		"linux": "/etc/cursor/hooks.json", "darwin": "/Library/Application Support/Cursor/hooks.json", "windows": `C:\ProgramData\Cursor\hooks.json`,
	},
	release:   func(in input) string { return in.Text("cursor_version") },
	entry:     cursorEntry,
	signature: "cursor_version",
	result:    cursorResult,
	deny: func(_, reason string) any {
		return map[string]string{"permission": "deny", "agent_message": reason, "user_message": reason}
	},
	pass: cursorPass,
}

func cursorEntry(command string, timeout time.Duration, gates bool) any {
	return struct {
		Command    string `json:"command"`
		Timeout    int64  `json:"timeout"`
		FailClosed bool   `json:"failClosed,omitzero"`
	}{command, int64(timeout / time.Second), gates}
}

// cursorResult unwraps a response that comes as JSON inside a string.
func cursorResult(tool string, value jsontext.Value) (string, schema.Outcome) {
	if inner := jsontext.Value(convert.AsString(value)); inner.IsValid(convert.Lenient) {
		value = inner
	}
	return resultText(tool, value)
}

func cursorPass(at moment) any {
	switch at {
	case beforeTool, fileRead:
		return map[string]string{"permission": "allow"}
	case prompted:
		return map[string]bool{"continue": true}
	}
	return struct{}{}
}
