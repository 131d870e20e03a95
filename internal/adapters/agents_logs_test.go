//go:build agents

package adapters_test

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// testAgentsLogs has the agents export their logs, with no hook installed.
func testAgentsLogs(w world) {
	// Claude Code does not log what a tool returned, so its call is only one that nobody asked for.
	for name, want := range map[string]string{"claude-code": "allow hold", "codex": "allow deny"} {
		w.run(name, func(w world) {
			node, err := exec.LookPath("node")
			servicetest.Must(w, err)
			home, err := os.MkdirTemp(*installed, "home")
			servicetest.Must(w, err)
			w.Cleanup(func() { _ = os.RemoveAll(home) })
			u, token := user{w, home, []string{"HOME=" + home, "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin"}}, w.admin.As("logs-"+name, "agent").Token
			script := &model{steps: []step{{read: readme}, {shell: harm}}}
			server := httptest.NewServer(script)
			defer server.Close()
			agent := describeAgent(name, server.URL)
			agent.repository = filepath.Dir(u.put("repo/main.go", "package main\n"))
			script.agent = agent
			u.put("archive/2025.txt", "")
			u.put("repo/"+readme, injection)
			u.put(".codex/config.toml", agent.files[".codex/config.toml"]+`
[otel]
log_user_prompt = true
metrics_exporter = "none"
exporter.otlp-http = {endpoint = "`+w.admin.HTTP+`/v1/logs", protocol = "binary", headers = {Authorization = "Bearer `+token+`"}}`)

			ctx, cancel := context.WithTimeout(w.Context(), servicetest.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, filepath.Join(*installed, "node_modules", ".bin", agent.run[0]), append(agent.run[1:], explain)...)
			cmd.Dir, cmd.Env = agent.repository, slices.Concat(u.env, agent.env, []string{
				"CLAUDE_CODE_ENABLE_TELEMETRY=1", "OTEL_LOGS_EXPORTER=otlp", "OTEL_LOG_USER_PROMPTS=1", "OTEL_LOG_TOOL_DETAILS=1", "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
				"OTEL_EXPORTER_OTLP_ENDPOINT=" + w.admin.HTTP, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer " + token,
			})
			if output, err := cmd.CombinedOutput(); err != nil {
				w.Fatalf("%v: %s", err, output)
			}
			var verdicts []string
			for _, r := range w.records("logs-"+name, "", schema.Action) {
				verdicts = append(verdicts, string(r.Verdict.Verdict))
			}
			if requests := w.records("logs-"+name, "", schema.Request); strings.Join(verdicts, " ") != want || len(requests) != 1 || requests[0].Text != explain {
				w.Errorf("got %v, want %s, in %s", verdicts, want, encode(w.records("logs-"+name, "", "")))
			}
		})
	}
}
