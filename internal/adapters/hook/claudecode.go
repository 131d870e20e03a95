package hook

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

var claudeCode = &Program{
	Agent: convert.ClaudeCode, executable: "claude", Tested: []string{"2"},
	events: []hookEvent{
		{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PreSkillShellCommand", beforeTool}, {"PostToolUse", afterTool},
		{"PostToolUseFailure", toolFailed}, {"PostToolBatch", toolsEnded}, {"Stop", answered}, {"SessionEnd", sessionEnded},
	},
	file: "settings.json",
	managed: map[string]string{
		"linux":   "/etc/claude-code/managed-settings.json",
		"darwin":  "/Library/Application Support/ClaudeCode/managed-settings.json",
		"windows": `C:\Program Files\ClaudeCode\managed-settings.json`,
	},
	entry:       groupedEntry,
	switchedOff: claudeCodeSwitches,
	release:     claudeCodeRelease,
	followed:    true,
	schedulers:  []string{"CronCreate", "ScheduleWakeup"},
	joinsPipe:   true,
	result:      resultText,
	deny:        permission("deny"),
	ask:         permission("ask"), promptModes: []string{"default", "acceptEdits", "plan", "auto"},
}

func permission(decision string) func(event, reason string) any {
	return func(event, reason string) any {
		return map[string]any{"hookSpecificOutput": map[string]string{
			"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason,
		}}
	}
}

// status is what the agents show while the hook runs. They show nothing that it prints until it has ended.
const status = "whoasked is checking this call. If it waits, see: whoasked approvals"

// groupedEntry is Claude Code's layout of a hook, which Codex has taken over.
func groupedEntry(command string, timeout time.Duration, gates bool) any {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
		Status  string `json:"statusMessage,omitzero"`
	}
	entry := hook{Type: "command", Command: command, Timeout: int64(timeout / time.Second)}
	if gates {
		entry.Command, entry.Status = orRefuse(command), status
	}
	return map[string][]hook{"hooks": {entry}}
}

// orRefuse turns any failure into a refusal. Windows PowerShell cannot parse that.
func orRefuse(command string) string {
	if runtime.GOOS == "windows" {
		return command
	}
	return command + " || exit 2"
}

// claudeCodeRelease reads a value such as "claude-code_2-1-358_harness".
func claudeCodeRelease(input) string {
	if parts := strings.Split(os.Getenv("AI_AGENT"), "_"); len(parts) > 1 && parts[0] == convert.ClaudeCode.Name {
		return strings.ReplaceAll(parts[1], "-", ".")
	}
	return ""
}

func claudeCodeSwitches(at Installation, folder string) (problems []Problem) {
	files := []string{at.managedFile}
	if !at.Managed {
		if readSettings(at.managedFile).Is("allowManagedHooksOnly") {
			problems = append(problems, Problem{at.managedFile + " allows only managed hooks.", "Ask its administrator to run 'whoasked hook install claude-code --managed'."})
		}
		files = append(files, filepath.Join(folder, ".claude", "settings.local.json"), filepath.Join(folder, ".claude", "settings.json"), at.userFile)
	}
	for _, file := range files { // the first that speaks decides
		if all := readSettings(file); all.Is("disableAllHooks") {
			return append(problems, Problem{file + " sets disableAllHooks.", "Remove that setting. A repository cannot turn off a hook that was installed with --managed."})
		} else if all.Has("disableAllHooks") {
			break
		}
	}
	return problems
}
