package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// moment is when, in a turn, a hook is called.
type moment int

const (
	other moment = iota
	prompted
	beforeTool
	afterTool
	toolFailed
	answered
)

type hookEvent struct {
	name string
	moment
}

// Program is one coding agent's dialect.
type Program struct {
	Name   string
	events []hookEvent
	// folder is in the home folder, unless folderVariable names another.
	folder, folderVariable, file string
	timeoutUnit                  time.Duration
	// flat says that hooks are listed directly under their event, with no group around them.
	flat bool
	// promptModes are the permission modes in which "ask" is sure to reach a person.
	promptModes []string
	deny        func(reason string) any
	// Note is what the user must still know after installing.
	Note string
}

func permission(decision, reason string) any {
	return map[string]any{"hookSpecificOutput": map[string]string{
		"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
	}}
}

func denyPermission(reason string) any { return permission("deny", reason) }

var (
	claudeCode = &Program{
		Name: "claude-code", folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR", file: "settings.json", timeoutUnit: time.Second,
		events: []hookEvent{
			{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"PostToolUseFailure", toolFailed}, {"Stop", answered},
		},
		promptModes: []string{"default", "acceptEdits", "plan"}, deny: denyPermission,
	}
	codex = &Program{
		Name: "codex", folder: ".codex", folderVariable: "CODEX_HOME", file: "hooks.json", timeoutUnit: time.Second,
		events: []hookEvent{{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"Stop", answered}},
		deny:   denyPermission, Note: "Codex skips new hooks until you trust them: type /hooks in Codex.",
	}
	gemini = &Program{
		Name: "gemini", folder: ".gemini", file: "settings.json", timeoutUnit: time.Millisecond,
		events: []hookEvent{{"BeforeAgent", prompted}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool}, {"AfterAgent", answered}},
		deny:   func(reason string) any { return map[string]string{"decision": "deny", "reason": reason} },
	}
	cursor = &Program{
		Name: "cursor", folder: ".cursor", file: "hooks.json", timeoutUnit: time.Second, flat: true,
		events: []hookEvent{
			{"beforeSubmitPrompt", prompted}, {"preToolUse", beforeTool}, {"postToolUse", afterTool}, {"postToolUseFailure", toolFailed},
			{"afterAgentResponse", answered},
		},
		deny: func(reason string) any {
			return map[string]string{"permission": "deny", "agent_message": reason, "user_message": reason}
		},
	}
)

// Programs are the agents whose hooks are understood.
var Programs = []*Program{claudeCode, codex, gemini, cursor}

// momentOf knows every program's names, since Cursor also calls hooks by those of Claude Code.
func momentOf(event string) moment {
	for _, p := range Programs {
		if i := slices.IndexFunc(p.events, func(e hookEvent) bool { return strings.EqualFold(e.name, event) }); i >= 0 {
			return p.events[i].moment
		}
	}
	return other
}

// pass is the answer that changes nothing. For most that is silence: their "allow" would skip the user's own prompt.
func (p *Program) pass(at moment) any {
	switch {
	case p != cursor:
		return nil
	case at == beforeTool:
		return map[string]string{"permission": "allow"}
	case at == prompted:
		return map[string]bool{"continue": true}
	}
	return struct{}{}
}

// SettingsFile is the user's own, which holds for all projects.
func (p *Program) SettingsFile() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(p.folderVariable), filepath.Join(home, p.folder)), p.file), err
}
