package hook

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "settings.json")
	must(t, os.WriteFile(file, []byte(text), 0o644))
	return file
}

func read(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint && echo '<ok>'"}]}`
	for name, before := range map[string]string{
		"no hooks":     "{\n  \"z\": 1.0,\n  \"a\": 12345678901234567890\n}\n",
		"one line":     `{"hooks":{"PreToolUse":[` + theirs + `]},"model":"m"}`,
		"tabs":         "{\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t" + theirs + "\n\t\t],\n\t\t\"Other\": []\n\t}\n}",
		"BOM and CRLF": "\uFEFF{\r\n    \"model\": \"m\"\r\n}\r\n",
		"comments":     "// mine\n{\n  /* dark */ \"theme\": \"x\"\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			file := write(t, before)
			must(t, claudeCode.Install(file, "/opt/my tools/gate", Options{Observe: true}))
			must(t, claudeCode.Install(file, "/opt/whoasked", Options{Wait: time.Minute}))
			after := read(file)
			if strings.Count(after, " hook claude-code") != len(claudeCode.events) || strings.Contains(after, "--observe") || strings.Contains(before, theirs) && !strings.Contains(after, theirs) {
				t.Errorf("after two installations:\n%s", after)
			}
			if name != "comments" && !json.Valid([]byte(strings.TrimPrefix(after, "\uFEFF"))) || strings.Contains(before, "\r") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
				t.Errorf("the file's form has changed:\n%q", after)
			}
			removed, err := claudeCode.Uninstall(file)
			if info, _ := os.Stat(file); err != nil || !removed || read(file) != before || info.Mode() != 0o644 {
				t.Errorf("got %v, %v and\n%q, want\n%q", removed, err, read(file), before)
			}
		})
	}
}

func TestUninstallKeepsAHookAddedToOurGroup(t *testing.T) {
	file := write(t, `{"hooks":{"Stop":[{"hooks":[{"command":"say done"} ,{"command":"whoasked hook claude-code"}]}]}}`)
	if _, err := claudeCode.Uninstall(file); err != nil || read(file) != `{"hooks":{"Stop":[{"hooks":[{"command":"say done"} ]}]}}` {
		t.Errorf("got %v and %s", err, read(file))
	}
}

func TestDamagedSettingsAreLeftAlone(t *testing.T) {
	for before, want := range map[string]string{
		"{\n\"a\": }": "line 2", "[]": "JSON object", `{"hooks":3}`: "hooks must be", `{"hooks":{"Stop":{}}}`: "hooks.Stop must be",
	} {
		file := write(t, before)
		if err := codex.Install(file, "whoasked", Options{}); err == nil || !strings.Contains(err.Error(), want) || read(file) != before {
			t.Errorf("%s: got %v and %s", before, err, read(file))
		}
	}
}

func TestALinkStaysALink(t *testing.T) {
	target, link := write(t, "{}"), filepath.Join(t.TempDir(), "link.json")
	must(t, os.Symlink(target, link))
	must(t, gemini.Install(link, "whoasked", Options{Wait: time.Minute}))
	if _, err := os.Readlink(link); err != nil || !strings.Contains(read(target), `"timeout": 90000`) {
		t.Errorf("got %v and %s", err, read(target))
	}
}

func TestAMissingProgramBlocks(t *testing.T) {
	for _, observe := range []bool{false, true} {
		file := write(t, "")
		must(t, claudeCode.Install(file, filepath.Join(t.TempDir(), "it's $gone"), Options{Observe: observe}))
		var installed struct {
			Hooks map[string][]struct{ Hooks []struct{ Command string } }
		}
		must(t, json.Unmarshal([]byte(read(file)), &installed))
		output, err := exec.Command("sh", "-c", installed.Hooks["PreToolUse"][0].Hooks[0].Command).CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !strings.Contains(string(output), "it's $gone") {
			t.Errorf("observe %v: got %v and %s", observe, err, output)
		}
	}
}

// The key and the hash are those that Codex 0.177.3 gave for this entry.
func TestCodexTrustEndsWithAChangedFlag(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	file := codex.SettingsFile()
	trust := `[hooks.state."` + file + `:pre_tool_use:0:0"]
trusted_hash = "sha256:6f8fda4f36d3e8f7c2925671f62109b7e57855c3513902418a512135f356facb"`
	must(t, os.WriteFile(filepath.Join(codex.Folder(), "config.toml"), []byte(trust), 0o600))
	for wait, trusted := range map[time.Duration]bool{time.Second: true, time.Minute: false} {
		must(t, codex.Install(file, "/opt/whoasked", Options{Wait: wait}))
		at, _ := codex.InstallationIn(file)
		if problems := codexSwitches(at, t.TempDir()); len(problems) != 1 || strings.Contains(problems[0].Cause, "PreToolUse") == trusted {
			t.Errorf("with --wait %s: %v", wait, problems)
		}
	}
}
