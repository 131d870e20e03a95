package adapters_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
)

func (u user) put(name, text string) string {
	path := filepath.Join(u.home, name)
	servicetest.Must(u, os.MkdirAll(filepath.Dir(path), 0o700))
	servicetest.Must(u, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// testAutostart has only stand-ins for the service managers on its PATH.
func testAutostart(w world) {
	u := w.newUser()
	for _, name := range []string{"systemctl", "launchctl"} {
		u.put("bin/"+name, "#!/bin/sh\n[ -e ~/broken ] && exit 1\necho \"$@\" >>~/calls\n")
	}
	u.env = append(u.env, "PATH="+filepath.Join(u.home, "bin"))
	unit := func() string {
		return u.file(".config/systemd/user/whoasked.service") + u.file("Library/LaunchAgents/whoasked.plist")
	}
	config := u.put("strict.yaml", "profile: strict")
	if said := u.succeed("hook", "install", "codex", "--config", config); strings.Contains(said, "DENIED") || !strings.Contains(unit(), config) || strings.Count(u.file("calls"), "\n") < 2 {
		w.Fatalf("said %q, called %q and wrote %q", said, u.file("calls"), unit())
	}
	u.succeed("hook", "install", "gemini")
	if u.succeed("hook", "uninstall", "codex"); !strings.Contains(unit(), config) {
		w.Errorf("the service, with its configuration, should stay for the other agent: %q", unit())
	}
	u.put("calls", "")
	if u.succeed("hook", "uninstall", "gemini"); unit() != "" || u.file("calls") == "" {
		w.Errorf("the last uninstall called %q and left %q", u.file("calls"), unit())
	}
	u.put("broken", "")
	if said := u.succeed("hook", "install", "codex"); !strings.Contains(said, "will not start by itself") || !strings.Contains(said, "DENIED") || unit() != "" {
		w.Errorf("without a service manager: %q", said)
	}
}

func testManaged(w world) {
	u := w.newUser()
	agents := []string{"claude-code", "codex", "gemini", "cursor", "copilot"}
	for _, agent := range agents {
		u.succeed("hook", "install", agent, "--managed", "--root", "ship", "--program", "/opt/bin/whoasked")
	}
	var shipped []string
	servicetest.Must(w, filepath.Walk(u.home, func(path string, info os.FileInfo, err error) error {
		name, _ := filepath.Rel(u.home, path)
		if err == nil && !info.IsDir() && info.Name() != "requirements.toml" {
			if shipped = append(shipped, name); info.Mode() != 0o644 || !strings.HasPrefix(name, "ship/") || !strings.Contains(u.file(name), `"/opt/bin/whoasked hook `) {
				w.Errorf("%s has mode %v and %s", name, info.Mode(), u.file(name))
			}
		}
		return err
	}))
	u.put(".claude/settings.json", `{"disableAllHooks": true}`)
	u.put(".copilot/settings.json", `{"disableAllHooks": true}`)
	u.put(".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`)
	u.put(".codex/config.toml", "features.hooks = false")
	got := finish(u.command("doctor", "--root", "ship"), "")
	if len(shipped) != len(agents) || strings.Count(got.stdout, "/opt/bin/whoasked, which cannot be run") != len(agents) ||
		strings.Contains(got.stdout, "disableAllHooks") || strings.Contains(got.stdout, "hooksConfig") || strings.Contains(got.stdout, "/hooks in Codex") ||
		strings.Contains(got.stdout, "feature") {
		w.Errorf("shipped %v, and doctor says %s", shipped, got.stdout)
	}
}

func testDoctor(w world) {
	u := w.userOfAgent("patient")
	u.put("repo/README", "")
	u.env[2] = "PATH=" + filepath.Join(u.home, "bin") // doctor asks the agents for their versions
	doctor := func(want string, env ...string) {
		w.Helper()
		cmd := u.command("doctor", "--root", "nothing")
		cmd.Dir, cmd.Env = filepath.Join(u.home, "repo"), slices.Concat(cmd.Env, env)
		got := finish(cmd, "")
		if !strings.Contains(got.stdout, want) || (got.status == 1) != strings.Contains(got.stdout, "problem ") || (got.status == 0) != strings.HasSuffix(want, "works.") {
			w.Errorf("want %q, got %+v", want, got)
		}
	}
	with := func(name, text, want string) {
		w.Helper()
		path := u.put(name, text)
		doctor(want)
		servicetest.Must(w, os.Remove(path))
	}
	for _, agent := range []string{"claude-code", "cursor", "copilot", "opencode"} {
		u.succeed("hook", "install", agent)
	}
	doctor("The token patient works.")
	with("bin/opencode", "#!/bin/sh\necho opencode v3.0.1", "problem  opencode     Version 3.0.1 may ignore the hook")
	with("bin/opencode", "#!/bin/sh\necho 1.2.0", "too old")
	u.put("bin/opencode", "#!/bin/sh\necho opencode v2.2.5")
	if said := u.succeed("doctor", "--root", "nothing"); strings.Count(said, "set to run") != 1 ||
		!strings.Contains(said, "run in version 2.2.5") {
		w.Errorf("doctor should vouch for one agent: %s", said)
	}
	with(".config/opencode/plugins/whoasked.ts", u.file(".config/opencode/plugins/whoasked.ts")+"// older\n", "not this release's plugin")
	with("repo/.claude/settings.local.json", "\uFEFF{\"disableAllHooks\": true}\r\n", "settings.local.json sets disableAllHooks")
	with("repo/.claude/settings.json", "{,", "not valid JSON")
	session := u.put(".claude/projects/p/s.jsonl", "")
	servicetest.Must(w, os.Chtimes(session, time.Time{}, time.Now().Add(2*time.Hour)))
	doctor("the hook did not run")
	servicetest.Must(w, os.Remove(session))

	u.succeed("hook", "install", "gemini")
	doctor("Gemini CLI does not trust")
	u.put(".gemini/trustedFolders.json", encode(object{filepath.Join(u.home, "other"): "TRUST_PARENT"}))
	doctor("The token patient works.")
	doctor("GEMINI_CLI_HOME makes the agent read", "GEMINI_CLI_HOME="+w.TempDir())
	with("repo/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled to false")

	u.succeed("hook", "install", "codex")
	doctor("Type /hooks in Codex")
	u.env = u.env[:len(u.env)-2] // the hooks have kept the address and the token
	u.succeed("token", "remove", "patient", "--data", w.service.Dir)
	doctor("The token does not work")
}

func TestDoctorNoticesTracesThatAreNeverUsed(t *testing.T) {
	for used, status := range map[string]int{"0": 1, "2e+06": 0} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/metrics" {
				fmt.Fprintf(w, "whoasked_otlp_records_total{outcome=\"ignored\"} 7\nwhoasked_otlp_records_total{outcome=\"used\"} %s\n", used)
			} else {
				fmt.Fprint(w, `{"name":"bot","role":"agent"}`)
			}
		}))
		got := finish(world{T: t}.newUser("WHOASKED_URL="+service.URL, "WHOASKED_TOKEN=t").command("doctor", "--root", "nothing"), "")
		if service.Close(); got.status != status || strings.Contains(got.stdout, "none could be used") != (status == 1) {
			t.Errorf("with %s used: %+v", used, got)
		}
	}
}
