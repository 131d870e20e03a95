package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

var gemini = &Program{
	Agent: convert.Gemini, executable: "gemini", Tested: []string{"0"},
	Note:   "Gemini CLI runs no hook in a folder that you have not trusted.",
	events: []hookEvent{{"BeforeAgent", prompted}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool}, {"AfterAgent", answered}},
	file:   "settings.json",
	managed: map[string]string{
		"linux":   "/etc/gemini-cli/settings.json",
		"darwin":  "/Library/Application Support/GeminiCli/settings.json",
		"windows": `C:\ProgramData\gemini-cli\settings.json`,
	},
	entry:       geminiEntry,
	lock:        func(s *settings) error { s.set(true, "hooksConfig", "enabled"); return nil },
	switchedOff: geminiSwitches,
	followed:    true,
	joinsPipe:   true,
	result:      geminiResult,
	deny:        func(_, reason string) any { return map[string]string{"decision": "deny", "reason": reason} },
}

func geminiEntry(command string, timeout time.Duration, gates bool) any {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
		Name    string `json:"name,omitzero"`
	}
	entry := hook{Type: "command", Command: command, Timeout: timeout.Milliseconds()}
	if gates {
		entry.Command, entry.Name = orRefuse(command), status
	}
	return map[string][]hook{"hooks": {entry}}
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

func geminiSwitches(at Installation, folder string) (problems []Problem) {
	var enabled, asksTrust jsontext.Value
	for _, file := range []string{at.managedFile, filepath.Join(folder, ".gemini", "settings.json"), at.userFile} { // the first that speaks decides
		all := readSettings(file)
		config := all.Object("hooksConfig")
		if enabled == nil {
			if enabled = config.First("enabled"); enabled.Kind() == 'f' {
				problems = append(problems, Problem{file + " sets hooksConfig.enabled to false.", "Remove that setting."})
			}
		}
		if asksTrust == nil && (file == at.managedFile || file == at.userFile) {
			asksTrust = all.Object("security").Object("folderTrust").First("enabled")
		}
		if slices.ContainsFunc(convert.AsList(config["disabled"]), func(name jsontext.Value) bool {
			return slices.ContainsFunc(at.entries, func(e installedEntry) bool { return e.Text("name", "command") == convert.AsString(name) })
		}) {
			problems = append(problems, Problem{file + " lists the hook under hooksConfig.disabled.", "Remove it from that list."})
		}
	}
	trusted := asksTrust.Kind() == 'f' || geminiTrusts(filepath.Dir(at.userFile), folder)
	if told := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); told == "false" || !trusted && told != "true" {
		problems = append(problems, Problem{"Gemini CLI does not trust " + folder + ", and runs no hook there.", "Start gemini there and trust the folder, or do not use it there."})
	}
	return problems
}

// geminiTrusts follows the longest rule that covers the folder.
func geminiTrusts(home, folder string) (trusted bool) {
	longest := -1
	for path, value := range readSettings(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(home, "trustedFolders.json"))) {
		level, covers := convert.AsString(value), path
		if level == "TRUST_PARENT" {
			covers = filepath.Dir(path)
		}
		if rest, err := filepath.Rel(covers, folder); err == nil && filepath.IsLocal(rest) && len(path) > longest {
			longest, trusted = len(path), strings.HasPrefix(level, "TRUST_")
		}
	}
	return trusted
}
