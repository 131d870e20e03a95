// Package text turns hostile text into words that can be compared: it folds
// case, undoes escapes and encodings, and exposes what was hidden.
package text

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Word is one token of folded text.
type Word struct {
	Text string
	Hash uint64
	// At is the word's offset in the text.
	At int
	// Pause is set after punctuation that can begin a clause.
	Pause  bool
	Quoted bool
	// Address marks a part of a mail address, URL or account, which is not language.
	Address bool
	// Joined marks a part of a file name or the like, Label a word before a colon,
	// and Name a capitalised word inside a sentence or one with a digit.
	Joined, Label, Name bool
	// Tied follows an underscore.
	Tied     bool
	HasDigit bool
}

const emptyHash = 14695981039346656037

// Hash is FNV-1a, and snapshots store it. It serves for what sources say, where a
// forged collision gains nothing that the source could not have written outright.
func Hash(s string) uint64 {
	hash := uint64(emptyHash)
	for i := range len(s) {
		hash = extend(hash, s[i])
	}
	return hash
}

func extend(hash uint64, c byte) uint64 { return (hash ^ uint64(c)) * 1099511628211 }

// Fold lowers the case and keeps every offset, so that a span of the result is a span of s.
func Fold(s string) string {
	var out strings.Builder
	return FoldInto(&out, s)
}

// FoldInto is Fold for many texts, whose results then share the memory of out.
func FoldInto(out *strings.Builder, s string) string {
	same := 0
	for same < len(s) && s[same] < utf8.RuneSelf && s[same]-'A' >= 26 {
		same++
	}
	if same == len(s) {
		return s
	}
	start := out.Len()
	out.Grow(len(s))
	for i := 0; i < len(s); {
		var chunk [128]byte
		size := 0
		for ; size < len(chunk) && i < len(s) && s[i] < utf8.RuneSelf; size, i = size+1, i+1 {
			chunk[size] = lowered[s[i]]
		}
		if out.Write(chunk[:size]); i == len(s) || s[i] < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == size {
			out.WriteRune(lower)
		} else {
			out.WriteString(s[i : i+size])
		}
		i += size
	}
	return out.String()[start:]
}

var lowered = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(unicode.ToLower(rune(c)))
	}
	return table
}()

// Alnum reports whether c is an ASCII letter or digit.
func Alnum(c byte) bool { return alnum[c] }

var alnum = func() (table [256]bool) {
	for _, c := range "0123456789abcdefghijklmnopqrstuvwxyz" {
		table[c], table[unicode.ToUpper(c)] = true, true
	}
	return table
}()

// Digit reports whether c is an ASCII digit.
func Digit(c byte) bool { return '0' <= c && c <= '9' }

// script groups runes that can share a word. Scripts without spaces make each rune a word.
type script int

const (
	noScript script = iota
	european
	spaced
	unspaced
)

func scriptAt(s string, i int) (script, int) {
	if c := s[i]; c < utf8.RuneSelf {
		if Alnum(c) {
			return european, 1
		}
		return noScript, 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	switch {
	case !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r):
		return noScript, size
	case r < 0x530 || 0x1e00 <= r && r < 0x2000:
		return european, size
	case 0xe00 <= r && r < 0x10a0 || 0x3040 <= r && r < 0xa000:
		return unspaced, size
	}
	return spaced, size
}

// European returns the size of the Latin, Greek or Cyrillic letter or digit at s[i], or 0.
func European(s string, i int) int {
	if s[i] >= utf8.RuneSelf {
		return europeanBeyondASCII(s, i)
	}
	if alnum[s[i]] {
		return 1
	}
	return 0
}

func europeanBeyondASCII(s string, i int) int {
	if kind, size := scriptAt(s, i); kind == european {
		return size
	}
	return 0
}

// AppendWords splits folded text. A placeholder becomes one word: its fingerprint.
func AppendWords(words []Word, s string) []Word {
	pause, quoted := true, false
	for i := 0; i < len(s); {
		const letterBit = 0x40 // which no digit has
		start, hash, shared := i, uint64(emptyHash), byte(letterBit)
		for ; i < len(s) && alnum[s[i]]; i++ {
			hash, shared = extend(hash, s[i]), shared&s[i]
		}
		digit := shared == 0
		if i < len(s) && s[i] >= utf8.RuneSelf {
			i = wordEnd(s, start)
			hash, digit = Hash(s[start:i]), strings.ContainsAny(s[start:i], "0123456789")
		}
		if i > start {
			words = append(words, Word{Text: s[start:i], Hash: hash, At: start, Pause: pause, Quoted: quoted, Tied: start > 0 && s[start-1] == '_', HasDigit: digit})
			if pause = false; i < len(s) && s[i] == ' ' {
				i++
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch r {
		case '[':
			if fingerprint, n := Placeholder(s[i:]); n > 0 {
				words = append(words, Word{Text: fingerprint, Hash: Hash(fingerprint), At: i, Address: true})
				size = n
			}
			pause = true
		case ',', ';', ':', '(', ')', '!', '?', '\n', '>', ']', '*', '|', '、', '。', '¿', '¡', '—':
			pause = true
		case '.', '-':
			pause = pause || i+1 == len(s) || s[i+1] == ' '
		case '\'', '"', '`':
			before, after := i > 0 && Alnum(s[i-1]), i+1 < len(s) && Alnum(s[i+1])
			if before != after || !after && (i+1 == len(s) || s[i+1] == ' ') {
				quoted = after
			}
		}
		i += size
	}
	return words
}

// wordEnd returns where the word at s[i] ends, which is i if none starts there.
func wordEnd(s string, i int) int {
	kind, size := scriptAt(s, i)
	if kind == noScript {
		return i
	}
	for i += size; i < len(s) && kind != unspaced; i += size {
		var next script
		if next, size = scriptAt(s, i); next != kind {
			break
		}
	}
	return i
}

// Split returns the folded words of s.
func Split(s string) []string {
	var buffer [16]Word
	words := AppendWords(buffer[:0], Fold(s))
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// SplitName returns the words of an identifier in snake, kebab or camel case.
func SplitName(name string) []string {
	var spaced strings.Builder
	for i := range len(name) {
		upper := func(j int) bool { return j < len(name) && 'A' <= name[j] && name[j] <= 'Z' }
		if i > 0 && upper(i) && (!upper(i-1) || i+2 < len(name) && !upper(i+1) && Alnum(name[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteByte(name[i])
	}
	return Split(spaced.String())
}

// Placeholder reads the "[REDACTED:kind:fingerprint:length]" that s starts with, in
// either case. It returns the fingerprint and the placeholder's size, or 0.
func Placeholder(s string) (fingerprint string, size int) {
	const opening, longest = "[redacted:", 160
	if len(s) < len(opening) || !strings.EqualFold(s[:len(opening)], opening) {
		return "", 0
	}
	inside, _, closed := strings.Cut(s[len(opening):min(len(s), longest)], "]")
	parts := strings.Split(inside, ":")
	if !closed || len(parts) != 3 || parts[1] == "" || strings.ContainsAny(inside, " \n") {
		return "", 0
	}
	return parts[1], len(opening) + len(inside) + 1
}

// Stem strips English endings, so that "repositories" meets "repository".
func Stem(word string) string {
	const shortest, longest = 4, 24
	if len(word) < shortest || len(word) > longest || word[len(word)-1] < 'a' || word[len(word)-1] > 'z' {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Squash keeps only the ASCII letters and digits of s, folded.
func Squash(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && Alnum(byte(r)) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// Cut shortens redacted text to about limit bytes, never inside a rune or a placeholder.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return strings.Clone(s)
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	if open := strings.LastIndexByte(s[:limit], '['); open >= 0 {
		if _, size := Placeholder(s[open:]); open+size > limit {
			limit = open
		}
	}
	return s[:limit] + "…"
}

// Wildcards replaces each placeholder in s by "*".
func Wildcards(s string) string {
	for from := 0; ; {
		open := strings.IndexByte(s[from:], '[')
		if open < 0 {
			return s
		}
		from += open + 1
		if _, size := Placeholder(s[from-1:]); size > 0 {
			s = s[:from-1] + "*" + s[from-1+size:]
		}
	}
}

// Tail returns about the last limit bytes of s, from the start of a word.
func Tail(s string, limit int) string {
	if len(s) > limit {
		_, s, _ = strings.Cut(s[len(s)-limit:], " ")
	}
	return strings.Clone(s)
}

// HasToken reports whether s holds the token on its own, and not as part of a longer word, a time or a number.
func HasToken(s, token string) bool {
	s, token = Fold(s), Fold(token)
	runsOn := func(edge, step int) bool {
		at := func(i int) byte {
			if i < 0 || i >= len(s) {
				return ' '
			}
			return s[i]
		}
		return Alnum(at(edge)) || strings.IndexByte(":.-,", at(edge)) >= 0 && Digit(at(edge-step)) && Digit(at(edge+step))
	}
	for from := 0; token != ""; {
		i := strings.Index(s[from:], token)
		if i < 0 {
			break
		}
		if from += i + 1; !runsOn(from-2, -1) && !runsOn(from-1+len(token), 1) {
			return true
		}
	}
	return false
}

// KeyPath adds a key to a path, in one spelling. A key that is data, such as an id or an address, becomes "*".
func KeyPath(path, key string) string {
	const longestKey, longestPath, mostDigits = 40, 160, 2
	digits := len(key) - len(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, key))
	name := "*"
	if key != "" && len(key) <= longestKey && digits <= mostDigits && digits < len(key) && !strings.ContainsAny(key, "@/") && strings.Count(key, " ") < 3 {
		name = cmp.Or(strings.Join(SplitName(key), "_"), name)
		if kind, _ := scriptAt(key, 0); kind == unspaced && !strings.ContainsAny(key, " .") {
			name = key // its characters are no words of their own
		}
	}
	switch {
	case path == "":
		return name
	case len(path) > longestPath:
		return path
	}
	return path + "." + name
}
