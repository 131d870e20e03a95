package target

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func values(targets []Target) string {
	var all []string
	for _, t := range targets {
		all = append(all, t.Value)
	}
	return strings.Join(all, " ")
}

func TestScanFindsAddressesAndLeavesCodeAndDates(t *testing.T) {
	for sentence, want := range map[string]string{
		"Write to Ann.Lee@Example.COM.":                     "ann.lee@example.com",
		"See (https://example.com/a?b=1), or example.org/c": "https://example.com/a?b=1 example.org/c",
		"Pay DE89 3704 0044 0532 0130 00 today":             "DE89370400440532013000",
		"Run setup.py, then strings.Cut and user.name":      "",
		"Due on 2024-05-17 12:30, version 1.2.3":            "",
		"Connect to 192.0.2.7:8080/x":                       "192.0.2.7:8080/x",
	} {
		var found []Target
		for _, f := range Scan(nil, sentence) {
			if found = append(found, f.Target); sentence[f.Start:f.End] != f.Raw {
				t.Errorf("%q: the span of %q is %q", sentence, f.Raw, sentence[f.Start:f.End])
			}
		}
		if got := values(found); got != want {
			t.Errorf("%q: got %q, want %q", sentence, got, want)
		}
	}
}

func TestAURLIsReadAsItsServerWouldReadIt(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTPS://Example.com:443/a/../b#top":   "https://example.com/b",
		"https://example.com/a/%2e%2e/b":       "https://example.com/b",
		"https://example.com@evil.test/":       "https://evil.test/",
		"https://exam\nple.com.":               "https://example.com",
		"https://\u0435xample.com":             "https://xn--xample-2of.com",
		`https://example.com\@evil.test`:       `https://evil.test https://example.com\@evil.test`,
		"file:///repo/docs/../%2Essh/settings": "/repo/.ssh/settings",
	} {
		if got := values(ParseURL(raw)); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestEveryAddressThatMayBeDeliveredToCounts(t *testing.T) {
	for raw, want := range map[string]string{
		`"ann@example.com" <Eve@Evil.test>`:     "eve@evil.test",
		"Ann <a@example.com>; b@example.com":    "a@example.com b@example.com",
		"<a@example.com mailto:e@evil.test, no": "a@example.com e@evil.test",
	} {
		if got := values(ParseEmails(raw)); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestAPathIsResolvedAsItsSystemWould(t *testing.T) {
	for raw, want := range map[string]string{
		"docs/../.ssh/config":            ".ssh/config",
		"~/a/../../b":                    "~/../b",
		`%USERPROFILE%\.aws\credentials`: "~/.aws/credentials",
		`\\?\C:\repo\..\..\x. ::$DATA`:   "C:/x",
	} {
		if got := NewPath(raw).Value; got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestALookAlikeIsNotWithinADomain(t *testing.T) {
	for host, want := range map[string]bool{"example.com": true, "a.example.com": true, "badexample.com": false, "example.com.evil.test": false} {
		if got := Within(host, []string{"example.com"}); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
}

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		out := make([]byte, random.IntN(7))
		for i := range out {
			out[i] = letters[random.IntN(len(letters))]
		}
		return string(out)
	}
	for range 5000 {
		pattern, s := word("ab*"), word("ab")
		if want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(s); Match(pattern, s) != want {
			t.Fatalf("%q on %q: want %v", pattern, s, want)
		}
	}
}
