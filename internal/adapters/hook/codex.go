package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

var codex = &Program{
	Agent: convert.Codex, executable: "codex", Tested: []string{"0"},
	Note:   "Codex skips new and changed hooks until you trust them: type /hooks in Codex.",
	events: []hookEvent{{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"Stop", answered}},
	file:   "hooks.json",
	managed: map[string]string{
		"linux": "/etc/codex/hooks.json", "darwin": "/etc/codex/hooks.json", "windows": `C:\ProgramData\OpenAI\Codex\hooks.json`,
	},
	entry:       groupedEntry,
	lock:        requireCodexHooks,
	switchedOff: codexSwitches,
	followed:    true,
	unhooked:    []string{"write_stdin", "web_search"},
	result:      resultText,
	deny:        permission("deny"),
}

// codexConfig is the part of config.toml and requirements.toml that bears on hooks.
type codexConfig struct {
	ManagedOnly bool `toml:"allow_managed_hooks_only"`
	Features    struct{ Hooks *bool }
	Hooks       struct {
		State map[string]struct {
			Enabled *bool
			Hash    string `toml:"trusted_hash"`
		}
	}
}

// readCodexConfig reads a missing or damaged file as empty. Codex itself refuses to start on the latter.
func readCodexConfig(file string) (config codexConfig) {
	data, _ := os.ReadFile(file)
	_ = toml.Unmarshal(convert.TrimBOM(data), &config)
	return config
}

// requireCodexHooks pins the feature, which a trusted repository could otherwise turn off for managed hooks too.
func requireCodexHooks(s *settings) error {
	file := filepath.Join(filepath.Dir(s.path), "requirements.toml")
	if on := readCodexConfig(file).Features.Hooks; on != nil && *on {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data = append(data, "\n[features]\nhooks = true\n"...)
	if toml.Unmarshal(convert.TrimBOM(data), &map[string]any{}) != nil {
		return fmt.Errorf("set 'hooks = true' under [features] in %s, and install again; nothing was changed", file)
	}
	return writeFile(file, data, public)
}

func codexSwitches(at Installation, folder string) (problems []Problem) {
	required, own := filepath.Join(filepath.Dir(at.managedFile), "requirements.toml"), filepath.Join(filepath.Dir(at.userFile), "config.toml")
	for _, file := range []string{required, filepath.Join(folder, ".codex", "config.toml"), own} { // the first that speaks decides
		if on := readCodexConfig(file).Features.Hooks; on != nil {
			if !*on {
				problems = append(problems, Problem{file + " turns the feature 'hooks' off.", "Remove 'hooks = false' under [features]."})
			}
			break
		}
	}
	if at.Managed {
		return problems
	}
	if readCodexConfig(required).ManagedOnly {
		return append(problems, Problem{required + " allows only managed hooks.", "Ask its administrator to run 'whoasked hook install codex --managed'."})
	}
	var untrusted []string
	states := readCodexConfig(own).Hooks.State
	for _, entry := range at.entries {
		key, hash := codexTrust(at.File, entry)
		if state := states[key]; state.Hash != hash || state.Enabled != nil && !*state.Enabled {
			untrusted = append(untrusted, entry.event)
		}
	}
	if slices.Sort(untrusted); len(untrusted) > 0 {
		problems = append(problems, Problem{"Codex skips the hook for " + strings.Join(untrusted, ", ") + ", which is not trusted as it now stands.", "Type /hooks in Codex, and trust it."})
	}
	return problems
}

var innerCapital = regexp.MustCompile(`\B[A-Z]`)

// codexTrust returns the key under which Codex keeps its trust in an entry, and the hash that it wants there.
func codexTrust(file string, e installedEntry) (key, hash string) {
	event := strings.ToLower(innerCapital.ReplaceAllString(e.event, "_$0"))
	handler := convert.Object{"async": []byte("false"), "timeout": []byte("600")}
	maps.Copy(handler, e.Object)
	data, _ := json.Marshal(map[string]any{"event_name": event, "hooks": []convert.Object{handler}}, convert.Lenient) // it came from JSON
	return fmt.Sprintf("%s:%s:%d:%d", file, event, e.group, e.place), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(convert.Canonical(data))))
}
