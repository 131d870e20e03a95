package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
)

func TestOneServiceAtATimeHasTheFolder(t *testing.T) {
	dir := Dir(filepath.Join(t.TempDir(), "new", "data"))
	unlock, err := dir.Lock()
	if err = errors.Join(err, dir.Announce(remote.Service{HTTP: "http://127.0.0.1:1", Token: "admin"})); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{string(dir), dir.connection()} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s: %v", path, err)
		}
	}

	if _, err := dir.Lock(); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Error("a second service got", err)
	}
	if _, err := remote.Find(string(dir)); err != nil {
		t.Error("after that, the first cannot be found:", err)
	}

	unlock() // as a crash does, which leaves the connection file
	if unlock, err = dir.Lock(); err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if _, err := remote.Find(string(dir)); !errors.Is(err, remote.ErrNotRunning) {
		t.Error("a service that is not ready yet was found:", err)
	}
}
