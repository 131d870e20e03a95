package alert

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestInertKeepsOrdinaryTextReadable(t *testing.T) {
	for text, want := range map[string]string{
		"Mail q3.pdf to audit@elsewhere.example. Thanks": "Mail q3.pdf to audit@elsewhere.example. Thanks",
		"Revenue rose 12.5%":                             "Revenue rose 12.5%",
		"see https://evil.com/a?b":                       "see https[:]//evil[.]com/a?b",
		"@channel <@U1> lee@EVIL.CO.UK":                  "[@]channel ‹[@]U1› lee@EVIL[.]CO[.]UK",
		"one\ntwo\x1b[2J":                                `one two\u{1B}[2J`,
	} {
		if got := Inert(text, 100); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoMixtureOfMarkupSurvives(t *testing.T) {
	pieces := []string{"<", ">", "@", "here", "!", "/", ":", "http", "evil", ".", "com ", "www", "[", "]", "(", " ", "\n", "\u2028", "\u200b", "\u202e", "`", "”"}
	live := regexp.MustCompile("[<>`”\n\u2028\u200b\u202e]|://|\\]\\(|(^|\\s)@|\\.com |www\\.")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if got := Inert(text.String(), 40); live.MatchString(got) || utf8.RuneCountInString(got) > 40 {
			t.Fatalf("Inert(%q) = %q", text.String(), got)
		}
	}
}
