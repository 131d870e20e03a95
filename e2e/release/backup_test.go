package release

import (
	"os"
	"path/filepath"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

// The steps are those of docs/operations.md.
func TestABackupRestoresInAnotherPlace(t *testing.T) {
	original, safe := st.Serve(t, ""), t.TempDir()
	agent := original.Admin.As("mail-bot", "agent")
	tellStory(original.Admin, agent)
	stop(t, original)
	archive, keyring := filepath.Join(safe, "backup.tar.gz"), filepath.Join(safe, "keyring.json")
	tar(t, "-czf", archive, "-C", original.Dir, "--exclude", "keyring.json", "--exclude", "admin.token", "--exclude", "./agents", ".")
	st.Must(t, os.Rename(filepath.Join(original.Dir, "keyring.json"), keyring))
	st.Must(t, os.RemoveAll(original.Dir))

	restored := unpack(t, archive, "")
	serve := []string{"serve", "--data", restored.Dir, "--http", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}
	refused(t, "keyring.json is missing", serve...)
	writeFakeKeyring(t, restored.Dir)
	refused(t, "not in the keyring", serve...)

	st.Must(t, os.Rename(keyring, filepath.Join(restored.Dir, "keyring.json")))
	restored.Start(t)
	expectStory(t, restored, agent.Token)
}

// unpack returns a service that is not yet started.
func unpack(t *testing.T, archive, yaml string) *st.Process {
	p := &st.Process{}
	p.Dir, p.ConfigFile = st.Folder(t, yaml)
	st.Must(t, os.Mkdir(p.Dir, 0o700))
	tar(t, "-xzf", archive, "-C", p.Dir)
	return p
}
