package enrol

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
)

func saved(t *testing.T, c Credential) Credential {
	t.Setenv("HOME", t.TempDir())
	t.Setenv(remote.URLVariable, "")
	if err := c.Save("codex"); err != nil {
		t.Fatal(err)
	}
	read, ok := Saved("codex")
	if !ok || read != c {
		t.Fatalf("saved %+v, and read %+v", c, read)
	}
	return read
}

func TestOnlyTheUserCanReadACredential(t *testing.T) {
	saved(t, Credential{Agent: "codex", Token: "mine"})
	for _, path := range []string{Dir("codex"), File("codex")} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestALocalServiceIsFoundOnItsNewPortWithTheAgentsToken(t *testing.T) {
	c := saved(t, Credential{Agent: "codex", HTTP: "http://127.0.0.1:1", Token: "mine", Data: t.TempDir()})
	if err := os.WriteFile(filepath.Join(c.Data, remote.ConnectionFile), []byte(`{"http":"http://127.0.0.1:2","token":"admin"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if service, err := c.Service(); err != nil || service.HTTP != "http://127.0.0.1:2" || service.Token != "mine" {
		t.Errorf("got %+v, %v", service, err)
	}
}

func TestForgetNamesATokenThatItMadeAndCouldNotRemove(t *testing.T) {
	for made, want := range map[bool]string{true: "codex-2", false: ""} {
		saved(t, Credential{Agent: "codex-2", Token: "mine", Data: t.TempDir(), Made: made})
		left, err := Forget(t.Context(), "codex")
		if _, kept := Saved("codex"); err != nil || left != want || kept {
			t.Errorf("made here: %v. Got %q and %v, kept: %v", made, left, err, kept)
		}
	}
}
