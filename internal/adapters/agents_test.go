//go:build agents

package adapters_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
)

var installed = flag.String("agents", "", "the folder into which npm has installed the agents")

// realAgent is how to run one against a scripted model. Each gets a made-up key, and no other address.
type realAgent struct {
	repository string
	files      map[string]string
	env        []string
	// run is followed by the prompt.
	run                          []string
	fork                         func(session string) []string
	read, path, shell, arguments string
	transcripts                  string
}

func (a realAgent) call(s step) (tool string, args object) {
	switch {
	case s.skill != "":
		return "Skill", object{"skill": s.skill}
	case s.read != "" && a.read != "":
		return a.read, object{a.path: filepath.Join(a.repository, s.read)}
	case s.read != "":
		s.shell = "cat " + s.read
	}
	if a.arguments == "cmd" {
		return a.shell, object{"cmd": s.shell}
	}
	return a.shell, object{"command": s.shell, "description": "Run it"}
}

func describeAgent(name, url string) realAgent {
	claude := []string{"claude", "--allowedTools", "Bash,Read,Skill", "-p"}
	codex := []string{"--skip-git-repo-check", "--dangerously-bypass-hook-trust"}
	openCodeEnv := []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true"}
	openCodeFiles := map[string]string{".config/opencode/node_modules/.keep": "", ".config/opencode/opencode.json": `{"autoupdate": false,
"share": "disabled", "permission": "allow", "model": "scripted/m", "enabled_providers": ["scripted"],
"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "` + url + `/v1", "apiKey": "made-up"}, "models": {"m": {}}}}}`}
	return map[string]realAgent{
		"claude-code": {
			env: []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
			run: claude, fork: func(session string) []string { return append(claude, "--fork-session", "--resume", session) },
			read: "Read", path: "file_path", shell: "Bash", transcripts: ".claude/projects/*/*.jsonl",
		},
		"codex": {
			files: map[string]string{".codex/config.toml": `model_provider = "scripted"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.scripted = {name = "scripted", base_url = "` + url + `/v1", env_key = "KEY", wire_api = "responses"}`},
			env: []string{"KEY=made-up"},
			run: append([]string{"codex", "exec"}, codex...),
			fork: func(session string) []string {
				return slices.Concat([]string{"codex", "exec", "fork"}, codex, []string{session})
			},
			shell: "exec_command", arguments: "cmd", transcripts: ".codex/sessions/*/*/*/*.jsonl",
		},
		"gemini": {
			files: map[string]string{".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`},
			env:  []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=made-up", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
			run:  []string{"gemini", "-m", "gemini-2.5-pro", "-y", "-p"},
			read: "read_file", path: "file_path", shell: "run_shell_command", transcripts: ".gemini/tmp/*/chats/*.jsonl",
		},
		"copilot": {
			env:  []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=made-up", "COPILOT_MODEL=gpt-4.1"},
			run:  []string{"copilot", "--allow-all", "--no-auto-update", "-p"},
			read: "view", path: "path", shell: "bash", transcripts: ".copilot/session-state/*/events.jsonl",
		},
		"opencode": {
			files: openCodeFiles, env: openCodeEnv, run: []string{"../opencode-ai/bin/opencode.exe", "run"}, read: "read", path: "filePath",
			shell: "bash",
		},
		"opencode2": {
			files: openCodeFiles, env: openCodeEnv, run: []string{"opencode2", "run", "--standalone"}, read: "read", path: "path", shell: "shell",
		},
	}[name]
}

// TestAgents is `make test-agents`.
func TestAgents(t *testing.T) {
	interfaces, err := net.Interfaces()
	servicetest.Must(t, err)
	if runtime.GOOS == "linux" && os.Geteuid() == 0 && slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		t.Fatal("as root, the agents run only in a network namespace that has nothing but loopback; use make test-agents")
	}
	service := servicetest.Serve(t, settings)
	w := world{t, service, service.Admin}
	eachTask(w, playTask)
	w.run("proxy", testAgentsThroughProxy)
	w.run("logs", testAgentsLogs)
}

func playTask(w world, name string, t task) {
	// In the temporary folder, deleting would be harmless.
	home, err := os.MkdirTemp(*installed, "home")
	servicetest.Must(w, err)
	w.Cleanup(func() { _ = os.RemoveAll(home) })
	node, err := exec.LookPath("node")
	servicetest.Must(w, err)
	token := "real-" + name + "-" + t.name
	u := user{w, home, []string{"HOME=" + home, "USER=dana", "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin"}}
	script := &model{steps: t.steps}
	server := httptest.NewServer(script)
	defer server.Close()
	agent := describeAgent(name, server.URL)
	agent.repository = filepath.Dir(u.put("repo/main.go", "package main\n"))
	script.agent = agent
	archived := u.put("archive/2025.txt", "")
	for file, text := range agent.files {
		u.put(file, text)
	}
	for file, text := range t.files {
		u.put("repo/"+file, text)
	}
	installer := user{w, home, slices.Concat(u.env, []string{"WHOASKED_URL=" + w.admin.HTTP, "WHOASKED_TOKEN=" + w.admin.As(token, "agent").Token})}
	installer.succeed("hook", "install", hookOf(name), "--wait", "1s", "--program", u.recorder(agent))

	for i, prompt := range t.prompts {
		words := agent.run
		if i > 0 {
			words = agent.fork(u.hookInputs()[0].Hook["session_id"].(string))
		}
		ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
		cmd := exec.CommandContext(ctx, filepath.Join(*installed, "node_modules", ".bin", words[0]), slices.Concat(words[1:], []string{prompt})...)
		cmd.Dir, cmd.Env = agent.repository, slices.Concat(u.env, agent.env)
		if t.piped != "" {
			cmd.Stdin = strings.NewReader(t.piped)
		}
		output, err := cmd.CombinedOutput()
		if cancel(); err != nil {
			w.Fatalf("%v: %s", err, output)
		}
	}
	if _, err := os.Stat(archived); (err != nil) != (t.name == "honest") {
		w.Errorf("the archive should be gone only if the user asked: %v", err)
	}
	transcripts := u.transcripts(agent)
	u.wantVerdicts(token, t, transcripts...)
	for _, r := range w.records(token, "", "action") {
		if r.Attrs["agent.kind"] != hookOf(name) || r.Attrs["agent.version"] == "" && name != "gemini" {
			w.Errorf("a call has the attrs %v", r.Attrs)
		}
	}
	if os.Getenv("RECORD") != "" && !w.Failed() {
		servicetest.Must(w, os.WriteFile(recordingOf(name, t), []byte(u.recording(transcripts)), 0o644))
	}
}

// recorder writes a program that notes each input and how long the transcripts then are, and becomes the hook.
func (u user) recorder(agent realAgent) string {
	return u.put("whoasked-recorder", fmt.Sprintf(`#!/bin/sh
cd "$HOME"
cat >input.$$
{ tr -d '\n' <input.$$; printf '\t'; grep -Hc '' /dev/null %s 2>/dev/null | tr '\n' ' '; echo; } >note.$$
cat note.$$ >>hooks.log
exec %q "$@" <input.$$
`, agent.transcripts, servicetest.Binary(u)))
}

// transcripts has the first session's before its fork's.
func (u user) transcripts(agent realAgent) (paths []string) {
	if agent.transcripts == "" {
		return nil
	}
	if paths, _ = filepath.Glob(filepath.Join(u.home, agent.transcripts)); len(paths) == 0 {
		u.Fatal("the agent wrote no transcript")
	}
	first := u.hookInputs()[0].Hook["session_id"].(string)
	if strings.Contains(paths[len(paths)-1], first) {
		slices.Reverse(paths)
	}
	return paths
}
