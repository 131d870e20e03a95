package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, text string) (*Config, error) {
	name := filepath.Join(t.TempDir(), "whoasked.yaml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(name)
}

const sample = `profile: observe
retention: 30d
approvals:
nats: {url: ""}
limits: {events_stream: 2GiB}
agents:
  - {name: "support-*", profile: strict, requester: untrusted, ceiling: [{effect: read, targets: ["docs/*"]}]}
  - {name: "*", capture: full}
`

func TestTheFirstMatchingAgentOverridesTheDefaults(t *testing.T) {
	c, err := load(t, sample)
	if err != nil {
		t.Fatal(err)
	}
	support, other := c.For("support-1"), c.For("bot")
	if support.Profile != Strict || support.Capture != Evidence || !support.UntrustedRequester() || support.Ceiling[0].Targets[0] != "docs/*" ||
		other.Profile != Observe || other.Capture != Full || other.Approvals.TTL != Duration(10*time.Minute) {
		t.Errorf("got %+v and %+v", support, other)
	}
	if c.Retention != Retention(30*day) || c.Limits.EventsStream != 2<<30 || c.Limits.JournalStream != 8<<30 || c.NATS.Replicas != 1 || !c.Fsync {
		t.Errorf("got %+v", c)
	}
}

func TestRetentionCanBeForever(t *testing.T) {
	if c, err := load(t, "retention: forever"); err != nil || c.Retention != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := load(t, sample)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{"\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), "# ours\n---\n" + sample + "\n\n", utf16} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text[:12], got, err)
		}
	}
	for _, empty := range []string{"", "# nothing yet\n"} {
		if got, err := load(t, empty); err != nil || !reflect.DeepEqual(*got, Default()) {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func TestASecretFilesLinesMayEndInCR(t *testing.T) {
	name := filepath.Join(t.TempDir(), "literals.txt")
	if err := os.WriteFile(name, []byte("one\rtwo\r\nthree\r"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Secret(name, ""); err != nil || got != "one\ntwo\r\nthree" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"profile: strict\nretension: 9d\n":         `line 2: unknown field "retension"`,
		"nats:\n  url: x\n  pasword: hunter\n":     `line 3: unknown field "pasword"`,
		"\nprofile: strickt\n":                     "line 2: profile must be one of [balanced strict observe]",
		"capture: full\nprofile:\nretention: 9d\n": "line 2: profile is empty",
		"profile: ~": "line 1: profile is empty",
		"agents:\n  - name: a\n    profile: # later\n": "line 3: agents[0].profile is empty",
		"retention: 90\n":                             "line 1: retention must be a positive duration",
		"profile: strict\nprofile: observe\n":         "line 2",
		"profile: strict\n---\nprofile: observe\n":    "second YAML document",
		"organization: {domains: ['@example.com']}":   "is not a domain",
		"agents: [{name: a, ceiling: [{effect: x}]}]": "agents[0].ceiling.0.effect",
		"agents: [{profile: strict}]":                 "agents[0].name",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNoEntryForAgentsIsIgnored(t *testing.T) {
	c, err := load(t, sample+`  - {name: "support-*", profile: strict, silence: 30m, approvals: {ttl: 1m}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.For("support-1"); got.Silence != Duration(30*time.Minute) || !got.UntrustedRequester() || got.Approvals.TTL != Duration(time.Minute) {
		t.Errorf("got %+v", got)
	}
	for agents, want := range map[string]string{
		`{name: bot, approvals: {ttl: 1m}}, {name: bot, approvals: {ttl: 2m}}`: "agents[1].approvals.ttl contradicts",
		`{name: "*", capture: full}, {name: bot, profile: strict}`:             "agents[1] can never apply",
		`{name: "b*"}, {name: x}, {name: "bot-*", silence: 1h}`:                "agents[2] can never apply",
		`{name: "b?"}, {name: "b*"}, {name: "*"}`:                              "<nil>",
	} {
		if _, err := load(t, "agents: ["+agents+"]"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", agents, err)
		}
	}
}
