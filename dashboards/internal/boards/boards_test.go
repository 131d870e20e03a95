package boards

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheJSONIsFresh(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	if onDisk, _ := filepath.Glob("../../json/*"); len(onDisk) != len(files) {
		t.Errorf("json/ has %d files for %d dashboards", len(onDisk), len(files))
	}
	for name, want := range files {
		if got, _ := os.ReadFile("../../json/" + name); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is stale; run: go generate ./dashboards/internal/...", name)
		}
	}
}

// The builders' own defaults hide a dashboard's links, and all of a stat's numbers but one.
func TestNoDefaultHidesAnything(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		for _, setting := range []string{`"inControlsMenu"`, `"orientation": ""`} {
			if bytes.Contains(content, []byte(setting)) {
				t.Errorf("%s has %s", name, setting)
			}
		}
	}
}
