package pattern

import (
	"path"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
)

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		pattern, kind, value, cwd string
		permits, blocks           bool
	}{
		{"docs/*", "path", "docs/a.txt", "", true, true},
		{"docs/*", "path", "docs/sub/a.txt", "", false, true},
		{"docs/**", "path", "docs/../.ssh/id_rsa", "", false, false},
		{"docs/*", "path", "/srv/docs/a.txt", "/srv", true, true},
		{"**", "path", "../secret", "", false, false},
		{"**", "path", "/etc/passwd", "", false, false},
		{"**", "path", "/etc/passwd", "/srv", false, false},
		{"*@example.com", "email", "Bob@Example.com", "", true, true},
		{"*@example.com", "email", "bob@example.com.evil.example", "", false, false},
		{"example.com", "email", "bob@mail.example.com", "", false, true},
		{"example.com", "email", "bob@notexample.com", "", false, false},
		{"example.com", "url", "https://example.com:8443/a?b", "", true, true},
		{"example.com", "url", "https://example.com@evil.example/", "", false, false},
		{"*.example.com", "url", "https://evil.example?x.example.com", "", false, false},
		{"*.example.com", "host", "a.example.com", "", true, true},
		{"https://example.com/docs/*", "url", "https://example.com/docs/a", "", true, true},
		{"https://example.com/docs/*", "url", "http://example.com/docs/a", "", false, false},
		{"https://example.com/docs/**", "url", "https://example.com/docs/%2e%2e/admin", "", false, false},
		{"GB29 NWBK 6016", "account", "gb29nwbk6016", "", true, true},
		{"[", "id", "[", "", true, true},
	} {
		target := record.Target{Kind: c.kind, Value: c.value}
		if permits, blocks := Permits(c.pattern, target, c.cwd), Blocks(c.pattern, target, c.cwd); permits != c.permits || blocks != c.blocks {
			t.Errorf("%+v: permits %v, blocks %v", c, permits, blocks)
		}
	}
}

// The configuration's patterns were first released as those of path.Match.
func TestASettingMatchesWhatPathMatchDoes(t *testing.T) {
	for _, glob := range []string{"*", "**", "bot", "support-*", "support-**", "*-bot", "b?t", "[a-c]ot", "[^a]ot", "[!a]ot", `\bot`, "[", "[]", `bot\`} {
		_, err := path.Match(glob, "")
		if Setting(glob).Valid() != (err == nil) {
			t.Errorf("%q: path.Match says %v", glob, err)
		}
		for _, name := range []string{"bot", "aot", "support-", "support-1", "mail-bot", "x"} {
			if want, _ := path.Match(glob, name); err == nil && Setting(glob).Matches(name) != want {
				t.Errorf("%q against %q: want %v", glob, name, want)
			}
		}
	}
	if !Setting("{mail,chat}-bot").Matches("chat-bot") {
		t.Error("a setting lacks the alternatives that other patterns have")
	}
}
