package keywords

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFindsWhatAPlainSearchFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[ab_]{1,4}`)).Draw(t, "words")
		text := rapid.StringMatching(`[abAB_ é]{30,90}`).Draw(t, "text")
		found := map[[2]int]bool{}
		set, cut := New(words), rapid.IntRange(0, len(text)).Draw(t, "cut")
		for _, match := range append(set.Find(nil, text, 0, cut), set.Find(nil, text, cut, len(text))...) {
			for _, hit := range set.Hits(match) {
				found[[2]int{hit.Word, match.End - hit.Len}] = true
			}
		}
		for w, word := range words {
			for i := range len(text) {
				if want := strings.HasPrefix(strings.ToLower(text)[i:], word); found[[2]int{w, i}] != want {
					t.Fatalf("%q at %d: want %v", word, i, want)
				}
			}
		}
	})
}
