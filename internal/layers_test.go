package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/whoasked/whoasked/"

// layers lists the folders from the bottom up. A package may import from its own
// folder and from lower layers. docs/design.md has the same table.
var layers = [][]string{
	{"schema", "redact", "internal/keyring", "internal/retry"},
	{"internal/record", "internal/remote"},
	{"internal/config"},
	{"detectors", "internal/emit", "internal/report", "internal/store"},
	{"internal/gate", "internal/embedded", "alerts", "client", "dashboards"},
	{"internal/pipeline", "internal/rollout"},
	{"ingest", "internal/adapters", "internal/review"},
	{"internal/api"},
	{"internal/service"},
	{"cmd", "examples", "internal/servicetest"},
}

func layerOf(pkg string) (folder string, layer int) {
	for layer, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(pkg+"/", folder+"/") {
				return folder, layer
			}
		}
	}
	return "", -1
}

// list maps each package to those of this module that a field of `go list` names. Tests are left out.
func list(t *testing.T, field string, patterns ...string) map[string][]string {
	t.Helper()
	format := `{{if .GoFiles}}{{.ImportPath}} {{join .` + field + ` " "}}{{end}}`
	out, err := exec.Command("go", append([]string{"list", "-C", "..", "-f", format}, patterns...)...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list printed %d bytes: %v", len(out), err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		var ours []string
		for _, path := range strings.Fields(line) {
			if name, found := strings.CutPrefix(path, module); found {
				ours = append(ours, name)
			}
		}
		if len(ours) > 0 && !strings.Contains(ours[0], "node_modules") {
			packages[ours[0]] = ours[1:]
		}
	}
	return packages
}

func TestNoImportRunsUpTheLayers(t *testing.T) {
	for pkg, imports := range list(t, "Imports", "./...") {
		folder, layer := layerOf(pkg)
		if layer < 0 && strings.HasPrefix(pkg, "internal/") {
			t.Errorf("%s belongs to no layer", pkg)
		}
		for _, imported := range imports {
			other, otherLayer := layerOf(imported)
			if layer >= 0 && other != folder && (otherLayer < 0 || otherLayer >= layer) {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
		}
	}
}

func TestThePluginAndTheClientCompileNothingThatJudgesOrStores(t *testing.T) {
	for pkg, dependencies := range list(t, "Deps", "./dashboards/cmd/...", "./client") {
		for _, dependency := range dependencies {
			if folder, _ := layerOf(dependency); slices.Contains([]string{"detectors", "redact", "internal/gate", "internal/store"}, folder) {
				t.Errorf("%s depends on %s", pkg, dependency)
			}
		}
	}
}
