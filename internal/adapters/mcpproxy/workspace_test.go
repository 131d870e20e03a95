package mcpproxy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAServerOfTheProjectHasAWorkspace(t *testing.T) {
	home := t.TempDir()
	project, shared := filepath.Join(home, "project"), filepath.Join(home, "shared")
	for _, err := range []error{os.MkdirAll(filepath.Join(project, "docs"), 0o700), os.Mkdir(shared, 0o700), os.Symlink(shared, filepath.Join(project, "link"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Chdir(project)
	for argument, want := range map[string]string{".": project, "docs": project, "--stdio": project, shared: "", "..": "", "link": "", "~/shared": "", "--root=" + shared: ""} {
		if got := Workspace([]string{"server", argument}); got != want {
			t.Errorf("%s: got %q", argument, got)
		}
	}
	if Workspace(nil) != "" {
		t.Error("a server at a URL has the workspace")
	}
	if t.Chdir(home); Workspace([]string{"server", shared}) != "" {
		t.Error("the home folder is a workspace")
	}
}
