package release

import (
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

func TestVersion(t *testing.T) {
	var about map[string]string
	st.Must(t, json.Unmarshal([]byte(whoasked(t, "version", "--json")), &about))
	same(t, "version", whoasked(t, "version"), "whoasked "+about["version"]+" "+runtime.Version()+" "+runtime.GOOS+"/"+runtime.GOARCH+"\n")
	same(t, "--version", whoasked(t, "--version"), "whoasked version "+about["version"]+"\n")
}

func TestCompletion(t *testing.T) {
	// Each shell's script asks the program, with this hidden command.
	const ask = "__complete"
	for _, shell := range []string{"bash", "zsh", "fish"} {
		same(t, "the script for "+shell+" asks", strings.Contains(whoasked(t, "completion", shell), ask), true)
	}
	for typed, want := range map[string]string{"thr": "threat-map", "hook install cl": "claude-code", "serve --allow": "--allow-plaintext"} {
		same(t, typed, strings.Fields(whoasked(t, append([]string{ask}, strings.Fields(typed)...)...))[0], want)
	}
}
