package text

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func mixtures(pieces ...string) (texts []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(9) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	return texts
}

func TestFoldingKeepsOffsetsAndEarlierResults(t *testing.T) {
	folds := map[string]string{"A": "a", "z ": "z ", "É": "é", "İ": "İ", "Ж": "ж", "\xff": "\xff", strings.Repeat("Q", 127): strings.Repeat("q", 127)}
	var shared strings.Builder
	var pairs []string
	for from, to := range folds {
		pairs = append(pairs, from, to)
	}
	texts, results := mixtures("A", "z ", "É", "İ", "Ж", "\xff", strings.Repeat("Q", 127)), []string{}
	for _, text := range texts {
		results = append(results, FoldInto(&shared, text))
	}
	replacer := strings.NewReplacer(pairs...)
	for i, text := range texts {
		if want := replacer.Replace(text); results[i] != want {
			t.Fatalf("%q: got %q, want %q", text, results[i], want)
		}
	}
}

func TestOnlyTextThatTheTokenizerWouldNotChangeIsSparedIt(t *testing.T) {
	spared := 0
	for _, text := range mixtures("<note>", "</note>", "<NOTE a='<'>", "<", "/", ">", " ", "b", "DIV", "<!--", "<?", "&#65;", "\x00", "<x/>") {
		if onlyOtherTags(text) {
			if spared++; stripTags(text) != text {
				t.Fatalf("%q becomes %q", text, stripTags(text))
			}
		}
	}
	if spared < 500 {
		t.Errorf("only %d texts were spared", spared)
	}
}
