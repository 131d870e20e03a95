package transcript

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func TestTailReadsAScriptWholeHoweverItsLinesArrive(t *testing.T) {
	const (
		script = `{"timestamp":"","type":"response_item","payload":{"type":"custom_tool_call","call_id":"c","name":"exec","input":"text(await tools.write_stdin({chars:'y'}))"}}` + "\n"
		output = `{"timestamp":"","type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"c","output":"Deleted"}}` + "\n"
	)
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	for cut := 0; cut < len(script+output); cut += 7 {
		var all []schema.Event
		var offset int64
		for _, text := range []string{(script + output)[:cut], script + output, script + output} {
			_ = os.WriteFile(path, []byte(text), 0o600)
			events, _, next, err := Tail(path, offset)
			if all, offset = append(all, events...), next; err != nil {
				t.Fatal(err)
			}
		}
		all = slices.CompactFunc(all, func(a, b schema.Event) bool { return a.ID == b.ID })
		if len(all) != 2 || all[0].Tool != "write_stdin" || all[1].Call != all[0].ID || all[1].Text != "Deleted" {
			t.Errorf("cut at %d: %+v", cut, all)
		}
	}
}

func TestHistoriesHaveSessionsAndNothingElse(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": home + "/c[x]", "GEMINI_CLI_HOME": "", "COPILOT_HOME": ""} {
		t.Setenv(name, value)
	}
	want := []string{".claude/projects/p/s.jsonl", "c[x]/sessions/2026/r.jsonl.zst", ".gemini/tmp/p/chats/s.json", ".copilot/session-state/s/events.jsonl"}
	others := []string{".claude/history.jsonl", ".claude/projects/p/index.json", ".gemini/tmp/p/logs.json", ".gemini/tmp/q/chats/.keep", ".copilot/session-state/s/files/a.jsonl"}
	for _, name := range slices.Concat(want, others) {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700)
		_ = os.WriteFile(filepath.Join(home, name), nil, 0o600)
	}
	var got []string
	for _, history := range Histories() {
		for _, path := range history.Files {
			got = append(got, strings.TrimPrefix(path, home+"/"))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
