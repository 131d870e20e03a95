package hook

import (
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// Under these names of events, Copilot CLI writes its input much as Claude Code does. It writes its transcript too late to follow.
var copilot = &Program{
	Agent: convert.Copilot, executable: "copilot", Tested: []string{"1"},
	events: []hookEvent{
		{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"PostToolUseFailure", toolFailed}, {"Stop", answered},
	},
	file: "hooks/whoasked.json", version: 1,
	managed: map[string]string{
		"linux": "/etc/github-copilot/policy.d/whoasked.json", "darwin": "/etc/github-copilot/policy.d/whoasked.json",
		"windows": `C:\ProgramData\GitHub\Copilot\policy.d\whoasked.json`,
	},
	entry:       copilotEntry,
	switchedOff: copilotSwitches,
	release:     func(input) string { return os.Getenv("COPILOT_CLI_BINARY_VERSION") },
	result:      copilotResult,
	deny: func(_, reason string) any {
		return map[string]string{"permissionDecision": "deny", "permissionDecisionReason": reason}
	},
}

func copilotEntry(command string, timeout time.Duration, gates bool) any {
	if gates {
		command = orRefuse(command)
	}
	return struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		// A policy's hook is read only from these.
		Bash       string `json:"bash"`
		PowerShell string `json:"powershell"`
		Timeout    int64  `json:"timeoutSec"`
	}{"command", command, command, command, int64(timeout / time.Second)}
}

func copilotResult(_ string, value jsontext.Value) (string, schema.Outcome) {
	if result := convert.AsObject(value); result.Has("text_result_for_llm") {
		return result.Text("text_result_for_llm"), schema.Executed
	}
	return convert.Flatten(value), schema.Executed
}

func copilotSwitches(at Installation, folder string) (problems []Problem) {
	if at.Managed { // no setting turns a policy's hooks off
		return nil
	}
	own, project := convert.Copilot.Folder(), filepath.Join(folder, ".github", "copilot")
	for _, file := range []string{at.File, filepath.Join(own, "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")} {
		if readSettings(file).Is("disableAllHooks") {
			problems = append(problems, Problem{file + " sets disableAllHooks.", "Remove that setting."})
		}
	}
	return problems
}
