package shape

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRunAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[1x]{0,40}`).Draw(t, "text")
		from, n := rapid.IntRange(0, len(text)).Draw(t, "from"), rapid.IntRange(1, 6).Draw(t, "n")
		want := strings.Index(text[from:], strings.Repeat("1", n))
		if want >= 0 {
			want += from
		}
		if got := Digit.Run(text, from, n); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestShapes(t *testing.T) {
	for name, c := range map[string]struct {
		is      func(string) bool
		yes, no []string
	}{
		"plain": {Plain, []string{"database_password", "required"}, []string{"hunter2", "xkqzjwvbnf"}},
		"random": {func(text string) bool { return Random(text, 16) },
			[]string{"x7Kq9Zt2Wm4Xb8Rj"}, []string{"x7Kq9Zt2", "getConnectionSettings", "12345678901234567890"}},
		"address": {Address,
			[]string{"https://example.com/a", "lee@example.com", "~/.ssh/config", "/home/notes", "GB29NWBK60161331926819"}, []string{"p@ssw0rd", "/x7Kq9Zt2Wm4Xb8Rj"}},
		"glued": {func(text string) bool { return Glued(text, len(text)) }, []string{"key", "7"}, []string{"", "key=", `\n`, "%20"}},
	} {
		for _, text := range c.yes {
			if !c.is(text) {
				t.Errorf("%q should be %s", text, name)
			}
		}
		for _, text := range c.no {
			if c.is(text) {
				t.Errorf("%q should not be %s", text, name)
			}
		}
	}
}
