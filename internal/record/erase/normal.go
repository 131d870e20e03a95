package erase

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// The detectors and the alerts respell a value: they fold it into a phrase, close up an account, put a host into
// punycode, and defang an address. None of that changes its letters and digits, so those are its normal form.

// gap is what stands before a letter.
type gap byte

const (
	noGap gap = iota
	// spacing is only spaces and hyphens, as between the groups of a number.
	spacing
	punctuation
)

// letter is a letter, digit or accent of the normal form, and the bytes of the text that it comes from.
type letter struct {
	r        rune
	from, to int32
	gap      gap
}

// eachLetter reads text in its normal form. With unescape, it sees through backslashes and percent signs.
func eachLetter(text string, unescape bool, visit func(letter)) {
	var next letter
	take := func(r rune) {
		switch {
		case isPlain(r) || inWord(r) || unicode.IsMark(r) && !unseen(r):
			next.r = unicode.ToLower(unicode.ToUpper(r))
			visit(next)
			next.gap = noGap
		case r == '-' || unicode.IsSpace(r):
			next.gap = max(next.gap, spacing)
		case !unseen(r):
			next.gap = punctuation
		}
	}
	for at := 0; at < len(text); {
		plain, size := decode(text[at:], unescape)
		next.from, next.to, at = int32(at), int32(at+size), at+size
		if len(plain) > 1 {
			plain = norm.NFKD.String(plain)
		}
		for _, r := range plain {
			take(r)
		}
	}
}

// unseen characters are dropped by the detectors. The range is Hebrew's points.
func unseen(r rune) bool {
	return r < ' ' || r > '~' && (unicode.In(r, unicode.Cf, unicode.Variation_Selector) || 0x591 <= r && r <= 0x5c7)
}

// onFirstUse spares every run of a hook the compiling.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	punycode = onFirstUse(`^(?i)xn--[a-z0-9-]{1,200}`)
	uEscape  = onFirstUse(`^(?:u\{([0-9A-F]{1,6})\}|u([0-9a-fA-F]{4}))`)
	percent  = onFirstUse(`^(?:%[0-7][0-9a-fA-F]|%[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3})`)
)

func codePoint(escape string) []string {
	if !strings.HasPrefix(escape, "u") {
		return nil
	}
	return uEscape().FindStringSubmatch(escape)
}

// decode returns the first character of text, or all that its first escape or host label stands for.
func decode(text string, unescape bool) (plain string, size int) {
	switch first := text[0]; {
	case first|0x20 == 'x' && len(text) > 4 && text[2:4] == "--":
		label := punycode().FindString(text)
		if plain, err := idna.Punycode.ToUnicode(strings.ToLower(label)); err == nil && label != "" {
			return plain, len(label)
		}
	case first == '\\' && unescape:
		rest := strings.TrimLeft(text, `\`)
		if size = len(text) - len(rest); rest != "" && strings.IndexByte("nrt", rest[0]) >= 0 {
			size++
		} else if escape := codePoint(rest); escape != nil {
			code, _ := strconv.ParseInt(escape[1]+escape[2], 16, 32)
			return string(rune(code)), size + len(escape[0])
		}
		return " ", size
	case first == '%' && unescape:
		if escape := percent().FindString(text); escape != "" {
			data, _ := hex.DecodeString(strings.ReplaceAll(escape, "%", ""))
			return string(data), len(escape)
		}
	}
	_, size = utf8.DecodeRuneInString(text)
	return text[:size], size
}

func lettersOf(text string, unescape bool) (letters []letter) {
	eachLetter(text, unescape, func(l letter) { letters = append(letters, l) })
	return letters
}

// outline is the normal form without its gaps and places. It is quick to search.
func outline(text string, unescape bool) []byte {
	out := make([]byte, 0, len(text))
	keep := func(l letter) { out = utf8.AppendRune(out, l.r) }
	for at := 0; at < len(text); {
		// An erasure outlines all that is stored, and nearly all of that is ASCII that stands for itself.
		if c := text[at]; c < utf8.RuneSelf && c != '\\' && c != '%' && c|0x20 != 'x' {
			if lower := c | 0x20; 'a' <= lower && lower <= 'z' || '0' <= c && c <= '9' {
				out = append(out, lower)
			}
			at++
			continue
		}
		_, size := decode(text[at:], unescape)
		eachLetter(text[at:at+size], unescape, keep)
		at += size
	}
	return out
}

// form is a value in its normal form.
type form struct {
	letters []letter
	outline []byte
	// number says that it is an account or the like, whose groups fall anywhere.
	number bool
}

// formsOf returns none for a value with so few letters that other text would have them too.
func formsOf(value string) (forms []form) {
	const numberDigits = 6
	for _, unescape := range []bool{false, true} {
		f, digits := form{letters: lettersOf(value, unescape), outline: outline(value, unescape)}, 0
		for _, l := range f.letters {
			if unicode.IsDigit(l.r) {
				digits++
			}
		}
		f.number = digits >= numberDigits
		if len(f.letters) >= shortestText && (len(forms) == 0 || !bytes.Equal(forms[0].outline, f.outline)) {
			forms = append(forms, f)
		}
	}
	return forms
}

// respelt returns where text has one of the forms.
func respelt(forms []form, text string) (spans [][]int) {
	whole := outline(text, true)
	var letters []letter
	for _, f := range forms {
		for rest, passed := whole, 0; ; passed++ {
			at := bytes.Index(rest, f.outline)
			if at < 0 {
				break
			}
			if letters == nil {
				letters = lettersOf(text, true)
			}
			passed += utf8.RuneCount(rest[:at])
			if end := passed + len(f.letters); f.fits(letters, passed) {
				spans = append(spans, []int{int(letters[passed].from), int(letters[end-1].to)})
			}
			rest = rest[at+utf8.RuneLen(f.letters[0].r):]
		}
	}
	return spans
}

// fits holds the gaps of text that has the value's letters against the value's own, so that "Tina" leaves "cat in a" alone.
func (f form) fits(text []letter, start int) bool {
	found, after, closedUp := text[start:][:len(f.letters)], text[start+len(f.letters):], false
	for i := 1; i < len(found); i++ {
		switch want, have := f.letters[i].gap, found[i].gap; {
		case want != noGap:
			closedUp = closedUp || have == noGap
		case have == punctuation, have == spacing && !f.number && !unspaced(found[i].r) && !unspaced(found[i-1].r):
			return false
		}
	}
	endsWord := len(after) == 0 || after[0].gap != noGap
	if !endsWord && unicode.IsMark(after[0].r) {
		return false
	}
	return !closedUp || f.number || endsWord && (start == 0 || found[0].gap != noGap)
}

// unspaced scripts are folded into a phrase with a space after each character.
func unspaced(r rune) bool { return 0xe00 <= r && r < 0x10a0 || 0x3040 <= r && r < 0xa000 }

func holdsForm(forms []form, text string) bool {
	whole := outline(text, true)
	return slices.ContainsFunc(forms, func(f form) bool { return bytes.Contains(whole, f.outline) })
}
