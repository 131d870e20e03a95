package codemode

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tdewolff/parse/v2/js"
)

func literal(n *js.LiteralExpr) (value any, ok bool) {
	switch n.TokenType {
	case js.StringToken:
		return unescape(n.Data[1 : len(n.Data)-1]), true
	case js.TrueToken, js.FalseToken:
		return n.TokenType == js.TrueToken, true
	case js.NullToken:
		return nil, true
	case js.DecimalToken, js.IntegerToken:
		number, err := strconv.ParseFloat(strings.ReplaceAll(string(n.Data), "_", ""), 64)
		return number, err == nil
	}
	return nil, false
}

// A run of \uXXXX is one match, since two of them may be one character.
var escape = regexp.MustCompile(`(?s)(\\u[[:xdigit:]]{4})+|\\(x[[:xdigit:]]{2}|u\{[[:xdigit:]]+\}|\r\n|.)`)

var shortEscapes = map[string]string{"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\x00", "\n": "", "\r\n": ""}

// unescape reads the inside of a string, which the parser leaves as it was written.
func unescape(source []byte) string {
	return escape.ReplaceAllStringFunc(string(source), func(match string) string {
		code := match[1:]
		if text, ok := shortEscapes[code]; ok {
			return text
		}
		switch {
		case len(code) > 1 && code[0] == 'x', strings.HasPrefix(code, "u{"):
			number, _ := strconv.ParseUint(strings.Trim(code, "xu{}"), 16, 31)
			return string(rune(number))
		case len(code) > 1 && code[0] == 'u':
			var units []uint16
			for digits := range strings.SplitSeq(match[2:], `\u`) {
				unit, _ := strconv.ParseUint(digits, 16, 16)
				units = append(units, uint16(unit))
			}
			return string(utf16.Decode(units))
		}
		return code
	})
}
