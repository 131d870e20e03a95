package hook

import (
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

var claudeCode = &Program{
	Agent: convert.ClaudeCode,
	events: []hookEvent{
		{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"PostToolUseFailure", toolFailed}, {"Stop", answered},
	},
	folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR", file: "settings.json",
	entry:  groupedEntry(time.Second),
	result: resultText,
	deny:   permission("deny"),
	ask:    permission("ask"), promptModes: []string{"default", "acceptEdits", "plan"},
}

func permission(decision string) func(reason string) any {
	return func(reason string) any {
		return map[string]any{"hookSpecificOutput": map[string]string{
			"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
		}}
	}
}

// groupedEntry is Claude Code's layout of a hook, which others have taken over with their own unit of time.
func groupedEntry(unit time.Duration) func(string, time.Duration, bool) any {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}
	return func(command string, timeout time.Duration, gates bool) any {
		if gates {
			command += " || exit 2"
		}
		return map[string][]hook{"hooks": {{"command", command, int64(timeout / unit)}}}
	}
}
