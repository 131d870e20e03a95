package passage

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

var mayEnd = [256]bool{'.': true, '!': true, '?': true, 0xe3: true}

// SentenceEnd returns the length of the first sentence of s, which is bounded unless s has no spaces.
func SentenceEnd(s string) int {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case !mayEnd[c] && i < longestSentence:
		case c == ' ' && i >= longestSentence:
			return i
		case (c == '.' || c == '!' || c == '?') && i > 2 && i+1 < len(s) && s[i+1] == ' ' && s[i-2] != '.' && s[i-2] != ' ':
			return i + 1
		case c == 0xe3 && strings.HasPrefix(s[i:], "。"):
			return i + len("。")
		}
	}
	return len(s)
}

// Analyse returns the words and addresses of a sentence, reusing the given slices.
func Analyse(sentence string, words []text.Word, addresses []target.Found) ([]text.Word, []target.Found) {
	const usualWord = 5 // bytes, with its space
	words = slices.Grow(words[:0], len(sentence)/usualWord+1)
	words, addresses = text.AppendWords(words, text.Fold(sentence)), target.Scan(addresses[:0], sentence)
	describeWords(words, addresses, sentence)
	return words, addresses
}

func describeWords(words []text.Word, next []target.Found, sentence string) {
	for i := range words {
		for len(next) > 0 && next[0].End <= words[i].At {
			next = next[1:]
		}
		if len(next) > 0 && next[0].Start <= words[i].At {
			words[i].Address = true
		}
		describeWord(&words[i], sentence, i == 0)
	}
}

func describeWord(word *text.Word, sentence string, first bool) {
	if word.Address {
		return
	}
	after := sentence[word.At+len(word.Text):]
	word.Name = !first && 'A' <= sentence[word.At] && sentence[word.At] <= 'Z' || word.HasDigit
	word.Label = strings.HasPrefix(after, ": ") && word.Pause
	joins := func(s string) bool {
		return len(s) > 1 && (s[0] == '-' || s[0] == '/' || s[0] == '.' && (s[1] >= 'a' || text.Digit(s[1]))) && text.Alnum(s[1])
	}
	// "send_money" alone is a tool's name, and may be an order. "send_money.py" is not.
	word.Joined = joins(after) || word.At > 0 && sentence[word.At-1] == '/' ||
		strings.HasPrefix(after, "_") && joins(strings.TrimLeft(after[:min(len(after), 64)], "_abcdefghijklmnopqrstuvwxyz0123456789"))
}
