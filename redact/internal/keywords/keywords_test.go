package keywords

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFindsWhatAPlainSearchFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[ab_]{1,4}`)).Draw(t, "words")
		text := rapid.StringMatching(`[abAB_ é]{0,40}`).Draw(t, "text")
		found := map[[2]int]bool{}
		set, at := New(words), Cursor{}
		for hits := set.Next(text, &at); hits != nil; hits = set.Next(text, &at) {
			for _, hit := range hits {
				found[[2]int{hit.Word, at.End - hit.Len}] = true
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
