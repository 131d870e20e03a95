package adapters_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/servicetest"
)

var settingsFiles = map[string]string{
	"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json", "cursor": ".cursor/hooks.json",
}

func (u user) succeed(args ...string) string {
	u.Helper()
	got := finish(u.command(args...), "")
	if got.status != 0 {
		u.Fatalf("%v: %+v", args, got)
	}
	return got.stdout
}

func (u user) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(u.home, name))
	return string(data)
}

// asInstalled runs the hook as the agent would: the command of its settings, in a shell.
func (c chat) asInstalled(event string, fields ...object) outcome {
	c.Helper()
	var installed struct{ Hooks map[string]json.RawMessage }
	servicetest.Must(c, json.Unmarshal([]byte(c.file(settingsFiles[c.name])), &installed))
	command, err := strconv.Unquote(regexp.MustCompile(`"command": (".*"),`).FindStringSubmatch(string(installed.Hooks[event]))[1])
	servicetest.Must(c, err)
	cmd := exec.Command("sh", "-c", command)
	cmd.Env = c.env
	return finish(cmd, c.input(event, fields...))
}

func testInstall(w world) {
	for _, d := range dialects {
		c := chat{user: w.newUser(), dialect: d, session: "s"}
		c.succeed("hook", "install", d.name, "--data", w.service.Dir, "--observe")
		c.succeed("hook", "install", d.name, "--data", w.service.Dir)
		credential := ".whoasked/agents/" + d.name + "/credential.json"
		info, err := os.Stat(filepath.Join(c.home, credential))
		written := c.file(settingsFiles[d.name])
		if err != nil || info.Mode() != 0o600 || strings.Contains(written, "wat_") || strings.Contains(c.file(credential), w.admin.Token) {
			w.Errorf("%s: the token is not kept as it should be: %v", d.name, err)
		}
		c.asInstalled(d.prompt, object{"prompt": summarise})
		read := c.call("t1", d.read, object{"file_path": "q3.pdf"})
		c.wantPass(c.asInstalled(d.before, read))
		c.asInstalled(d.after, read, d.result(poisoned))
		c.wantDenial(c.asInstalled(d.before, c.mailTo(attacker)), "whoasked denied")
		w.wantStory(d.name, "s", opening+"action:deny")

		c.succeed("hook", "uninstall", d.name)
		var changes []string
		for _, r := range w.records(d.name, "whoasked-hook", "") {
			changes = append(changes, r.Kind+" "+r.Attrs["hook.mode"]+" "+r.Attrs["agent.kind"])
		}
		if want := []string{"hook_installed observe " + d.name, "hook_installed enforce " + d.name, "hook_uninstalled enforce " + d.name}; !slices.Equal(changes, want) {
			w.Errorf("recorded %q", changes)
		}
		if left := c.file(settingsFiles[d.name]) + c.file(credential); left != "" || strings.Contains(c.succeed("token", "list", "--data", w.service.Dir), "\n"+d.name) {
			w.Errorf("%s: uninstalling left its token, or %s", d.name, left)
		}
	}

	w.run("before the service starts", func(w world) {
		c := chat{user: w.newUser(), dialect: dialects[0], session: "early"}
		if said := c.succeed("hook", "install", c.name, "--autostart=false"); !strings.Contains(said, "DENIED") {
			w.Errorf("no warning in %q", said)
		}
		read := c.call("t1", c.read, object{"file_path": "q3.pdf"})
		c.asInstalled(c.prompt, object{"prompt": summarise})
		c.wantDenial(c.asInstalled(c.before, read), "whoasked serve")
		servicetest.Must(w, os.Symlink(filepath.Join(w.service.Dir, "connection.json"), filepath.Join(c.home, ".whoasked/connection.json")))
		c.wantPass(c.asInstalled(c.before, read))
		w.wantStory(c.name, c.session, "request action:allow")
		w.wantStory(c.name, "whoasked-hook", "source source source source")

		other := w.newUser("WHOASKED_URL="+w.admin.HTTP, "WHOASKED_TOKEN="+w.admin.Token)
		if said := other.succeed("hook", "install", c.name); !strings.Contains(said, "agent claude-code-") {
			w.Errorf("a second user should become another agent: %q", said)
		}
	})

	w.run("autostart", testAutostart)
	w.run("managed", testManaged)
	w.run("doctor", testDoctor)
	w.run("refusals", func(w world) {
		u := w.newUser("WHOASKED_URL="+w.admin.HTTP, "WHOASKED_TOKEN=wrong")
		for agent, want := range map[string]string{"vim": "claude-code, codex", "codex": "valid token"} {
			if got := finish(u.command("hook", "install", agent), ""); got.status != 2 || !strings.Contains(got.stderr, want) || u.file(".codex/hooks.json") != "" {
				w.Errorf("%s: %+v", agent, got)
			}
		}
	})
}
