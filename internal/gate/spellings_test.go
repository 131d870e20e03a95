package gate

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/redact"
)

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(drawn []string) string { return strings.Join(drawn, "") })
}

func TestSpellingsAreReplacedLongestFirst(t *testing.T) {
	texts := textOf("a", "b", "ab", "B", "abab", "é", "É", "-")
	rapid.Check(t, func(t *rapid.T) {
		var r redaction
		for i, value := range rapid.SliceOfN(texts, 0, 8).Draw(t, "secrets") {
			r.secrets = append(r.secrets, redact.Secret{Value: value, Placeholder: "[abab" + strings.Repeat("!", i) + "]"})
		}
		secrets := slices.Clone(r.secrets)
		slices.SortStableFunc(secrets, func(a, b redact.Secret) int { return len(b.Value) - len(a.Value) })
		var pairs []string
		for _, s := range secrets {
			if hidden := s.Placeholder; len(s.Value) >= 4 {
				pairs = append(pairs, hidden, hidden, s.Value, hidden, strings.ToLower(s.Value), hidden, strings.ToUpper(s.Value), hidden)
			}
		}
		text := texts.Draw(t, "before") + "[abab]" + texts.Draw(t, "after")
		if got, want := r.replaceSpellings(text), strings.NewReplacer(pairs...).Replace(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTextIsCutIntoWordsAndPlaceholders(t *testing.T) {
	pattern := regexp.MustCompile(`(?i)\[REDACTED:[^\]\s]*\]|[\pL\pN]+`)
	rapid.Check(t, func(t *rapid.T) {
		text := textOf("a", "7", "É", "½", "—", " ", "\n", "[", "]", "[REDACTED:", "[redacted:", "\xff").Draw(t, "text")
		var got [][]int
		for at, word := range wordsOf(text) {
			got = append(got, []int{at, at + len(word)})
		}
		if want := pattern.FindAllStringIndex(text, -1); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
	})
}
