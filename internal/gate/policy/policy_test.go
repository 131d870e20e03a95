package policy

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
)

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, change func(*config.Config)) *Policy {
	t.Helper()
	settings := config.Default()
	change(&settings)
	policy, err := Load(&settings, keyring.New())
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestTheDigestChangesWithAllThatDecidesAVerdict(t *testing.T) {
	plain := load(t, func(*config.Config) {}).Digest
	for name, change := range map[string]func(*config.Config){
		"profile": func(c *config.Config) { c.Profile = config.Strict },
		"domains": func(c *config.Config) { c.Organization.Domains = []string{"example.com"} },
		"agents":  func(c *config.Config) { c.Agents = []config.Agent{{Name: "bot", Requester: "untrusted"}} },
		"rules":   func(c *config.Config) { c.Rules = []string{write(t, t.TempDir(), "a.yaml", "exceptions: []")} },
	} {
		if load(t, change).Digest == plain {
			t.Error("the digest does not cover", name)
		}
	}
	if load(t, func(c *config.Config) { c.Fsync = false }).Digest != plain {
		t.Error("the digest depends on the keyring, or on a setting that decides nothing")
	}
}

func TestLiteralsAreHiddenAndStayOutOfTheDocument(t *testing.T) {
	literal := strings.ToLower(rand.Text())
	policy := load(t, func(c *config.Config) {
		c.Redaction.LiteralsFile = write(t, t.TempDir(), "literals", "\r\n "+literal+"\r\n")
	})
	if text, _ := policy.Redactor.Text("see "+literal, nil); !strings.HasPrefix(text, "see [REDACTED:") || strings.Contains(text+policy.Document, literal) {
		t.Errorf("got %q and %s", text, policy.Document)
	}
}

func TestAFolderOfRulesGivesItsYAMLFilesInOrder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.YML", "a.yaml", ".#a.yaml", "a.yaml~", "README.md"} {
		write(t, dir, name, "")
	}
	files, err := ReadRules([]string{dir})
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if err != nil || !slices.Equal(names, []string{"a.yaml", "b.YML"}) {
		t.Errorf("got %v and %v", names, err)
	}
	if _, err := ReadRules([]string{filepath.Join(dir, "missing")}); err == nil {
		t.Error("missing rules were passed over")
	}
}
