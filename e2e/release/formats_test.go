package release

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

var write = flag.String("write", "", "write testdata/NAME.tar.gz with this version; never replace one that was released")

const (
	// fakeSeed stands in for every secret of the committed folders, which hold none.
	fakeSeed = "not a secret, only for the tests"
	// Neither rows nor sessions may expire. With no memory to spare, the sessions go into snapshots.
	forever = "retention: 18000d\nsessions: {idle: 18000d, memory: 1B}"
)

var fakeToken = "wat_" + base64.RawURLEncoding.EncodeToString([]byte(fakeSeed))

func writeFakeKeyring(t *testing.T, dir string) {
	file := `{"version":1,"keys":[{"id":"00000000","secret":"` + base64.StdEncoding.EncodeToString([]byte(fakeSeed)) + `"}]}`
	st.Must(t, os.WriteFile(filepath.Join(dir, "keyring.json"), []byte(file), 0o600))
}

// If this fails, a stored format has changed: teach the new code to read the old one.
func TestEarlierDataFoldersOpen(t *testing.T) {
	if *write != "" {
		writeFolder(t, filepath.Join("testdata", *write+".tar.gz"), forever, tellStory)
	}
	archives, _ := filepath.Glob("testdata/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("testdata has no data folder")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			_, err := os.Stat(archive) // tells Go's test cache of the file
			st.Must(t, err)
			p := unpack(t, archive, forever)
			writeFakeKeyring(t, p.Dir)
			p.Start(t)
			expectStory(t, p, fakeToken)
		})
	}
}

// writeFolder runs the service in this process, where it can be made to draw the fake token.
func writeFolder(t *testing.T, archive, settings string, story func(admin, agent st.Caller)) {
	s := &st.Service{}
	s.Dir, s.ConfigFile = st.Folder(t, settings)
	st.Must(t, os.Mkdir(s.Dir, 0o700))
	writeFakeKeyring(t, s.Dir)
	s.Restart(t)

	var random io.Reader
	random, rand.Reader = rand.Reader, fakeRandom{}
	agent := s.Admin.As("mail-bot", "agent")
	rand.Reader = random
	same(t, "the token", agent.Token, fakeToken)

	story(s.Admin, agent)
	s.Close()
	tar(t, "-czf", archive, "-C", s.Dir, "--exclude", "*.xml", "--exclude", "*.lock", "nats", "clickhouse")
}

type fakeRandom struct{}

func (fakeRandom) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte(fakeSeed), len(into))), nil
}

func TestWhatTheFirstReleaseStoredCanBeErased(t *testing.T) {
	p := unpack(t, "testdata/format-1.tar.gz", forever)
	writeFakeKeyring(t, p.Dir)
	p.Start(t)
	whoasked(t, "erase", "--data", p.Dir, "--user", "dana", "--reason", "She has left", "--yes")
	stored := whoasked(t, "events", "--data", p.Dir, "--session", "hijacked", "--json")
	if strings.Contains(stored, "dana") || strings.Contains(stored, "Summarise") || !strings.Contains(stored, `"verdict":"deny"`) {
		t.Error(stored)
	}
	if report := whoasked(t, "verify", "--data", p.Dir); !strings.Contains(report, "She has left") {
		t.Error(report)
	}
}
