package record

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
)

// PassageDigest names a redacted excerpt whatever page it came in. It ignores case, punctuation and
// short numbers, since timings and counters differ from one reading to the next.
func PassageDigest(excerpt string) string {
	const longestCounter = 6
	words := strings.FieldsFunc(strings.ToLower(excerpt), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) <= longestCounter && unicode.IsDigit(rune(word[0])) })
	if len(words) == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(sum[:16])
}
