package compose_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// A stand-in for docker notes which accounts NATS would read at each reload.
func TestUpReloadsTheNewAccountsTwice(t *testing.T) {
	dir := t.TempDir()
	const docker = `#!/bin/sh
case "$*" in
*"nats accounts --first") echo first ;;
*"nats accounts"*) echo current ;;
*"nats kill -HUP"*) cat accounts.conf >>reloads ;;
esac
`
	servicetest.Must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(docker), 0o700))
	servicetest.Must(t, os.WriteFile(filepath.Join(dir, "up.sh"), []byte(read(t, "up.sh")), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := exec.Command("sh", filepath.Join(dir, "up.sh")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := read(t, filepath.Join(dir, "reloads")); got != "current\ncurrent\n" {
		t.Errorf("NATS reloaded %q", got)
	}
}

func TestTheImageListensOnThePortsThatItExposes(t *testing.T) {
	instruction := func(name string) string {
		return regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(read(t, "../../Dockerfile"))[1]
	}
	var command []string
	servicetest.Must(t, json.Unmarshal([]byte(instruction("CMD")), &command))
	for port := range strings.FieldsSeq(instruction("EXPOSE")) {
		if !slices.Contains(command, "0.0.0.0:"+port) || !slices.Contains(command, "--allow-plaintext") {
			t.Errorf("%q leaves port %s dead", command, port)
		}
	}
}
