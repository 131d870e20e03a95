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
