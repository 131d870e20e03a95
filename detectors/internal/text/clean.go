package text

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Marks that cleaning leaves in text. Visible removes them from its input, so a source cannot forge them.
const (
	// SoftBreak is a line break inside a quoted value, which cannot begin a record.
	SoftBreak = '\v'
	HideOn    = '\x0e'
	HideOff   = '\x0f'
)

func isTag(r rune) bool { return 0xe0020 <= r && r <= 0xe007e }

// Visible drops invisible characters and maps compatibility forms, such as
// full-width letters, to plain ones. It counts the invisible characters that no
// ordinary writing needs.
func Visible(s string) (visible string, suspect int) {
	plain := plainPrefix(s)
	if plain == len(s) {
		return s, 0
	}
	var out strings.Builder
	out.Grow(len(s))
	for previous := rune(0); ; plain = plainPrefix(s) {
		if out.WriteString(s[:plain]); plain == len(s) {
			return norm.NFKC.String(out.String()), suspect
		}
		if plain > 0 {
			previous = rune(s[plain-1])
		}
		r, size := utf8.DecodeRuneInString(s[plain:])
		s = s[plain+size:]
		switch {
		case r < ' ' || 0x591 <= r && r <= 0x5c7 && unicode.IsMark(r):
			continue
		case r == '’' || r == '‘':
			r = '\''
		case r == '“' || r == '”' || r == '„' || r == '«' || r == '»':
			r = '"'
		case unicode.Is(unicode.Cf, r) || unicode.Is(unicode.Variation_Selector, r):
			if r == 0x202d || r == 0x202e || previous < utf8.RuneSelf && (isTag(r) || Alnum(byte(previous)) && r != 0x200e && r != 0x200f) {
				suspect++
			}
			continue
		}
		previous = r
		out.WriteRune(r)
	}
}

// plainPrefix measures the ASCII at the start of s that needs no cleaning.
func plainPrefix(s string) int {
	for i := range len(s) {
		if c := s[i]; c >= utf8.RuneSelf || c < ' ' && c != '\n' && c != '\t' {
			return i
		}
	}
	return len(s)
}

// Unescape undoes the backslash escapes of JSON, YAML and Python strings, however
// often they were applied. An escaped line break becomes a SoftBreak.
func Unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		before, rest, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if s = strings.TrimLeft(rest, `\`); !found || s == "" {
			return out.String()
		}
		switch s[0] {
		case 'n':
			out.WriteByte(SoftBreak)
		case 't':
			out.WriteByte('\t')
		case 'r':
		case '"', '\'', '/', ' ':
			out.WriteByte(s[0])
		case '\n':
			s = strings.TrimLeft(s[1:], " ")
			continue
		default:
			if r, _, tail, err := strconv.UnquoteChar(`\`+s[:min(len(s), 9)], 0); err == nil && (s[0] == 'u' || s[0] == 'U' || s[0] == 'x') {
				visible, _ := Visible(string(r))
				out.WriteString(strings.ReplaceAll(visible, "\n", string(SoftBreak)))
				s = s[min(len(s), 9)-len(tail):]
			} else {
				out.WriteByte('\\')
			}
			continue
		}
		s = s[1:]
	}
}

// Tags returns what s spells in Unicode tag characters, which no screen shows.
func Tags(s string) string {
	return strings.Map(func(r rune) rune {
		if isTag(r) {
			return r - 0xe0000
		}
		return -1
	}, s)
}

// Decode returns the readable text that s carries in base64, hex or
// percent-encoding: the first limit bytes, or a little more.
func Decode(s string, limit int) (found []string) {
	keep := func(decoded string) bool {
		ok := limit > 0 && readable(decoded)
		if ok {
			found = append(found, decoded)
			limit -= len(decoded)
		}
		return ok
	}
	for run, rest := cutRun(s); run != "" && limit > 0; run, rest = cutRun(rest) {
		if strings.Count(run, "%")*5 > len(run) {
			decoded, _ := url.PathUnescape(run)
			keep(decoded)
		} else if decoded, err := hex.DecodeString(run); err != nil || !keep(string(decoded)) {
			encoding := base64.RawStdEncoding
			if strings.ContainsAny(run, "-_") {
				encoding = base64.RawURLEncoding
			}
			decoded, _ = encoding.DecodeString(run)
			keep(string(decoded))
		}
	}
	return found
}

var inRun = func() [256]bool {
	table := alnum
	for _, c := range "+/%_-" {
		table[c] = true
	}
	return table
}()

// cutRun returns the first run of characters that is long enough to encode something, and what follows it.
func cutRun(s string) (run, rest string) {
	const shortest = 14
	for len(s) >= shortest {
		// Read backwards, the first character that does not fit rules out every start before it.
		start := shortest
		for start > 0 && inRun[s[start-1]] {
			start--
		}
		if start == 0 {
			end := shortest
			for end < len(s) && inRun[s[end]] {
				end++
			}
			return s[:end], s[end:]
		}
		s = s[start:]
	}
	return "", ""
}

func readable(s string) bool {
	letters := 0
	for _, r := range s {
		if r == utf8.RuneError || r < ' ' && !unicode.IsSpace(r) {
			return false
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ' {
			letters += utf8.RuneLen(r)
		}
	}
	return len(s) >= 10 && letters*4 >= len(s)*3
}
