package target

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Shape is what a value looks like, whatever its key says. Snapshots store the numbers.
type Shape uint8

// The shapes. Those from Code on can tell one thing or person from another.
const (
	// Text is several words, Word a single plain one, and Number also a date or a time.
	Text Shape = iota
	Word
	Number
	// Money is a number with cents or with a currency.
	Money
	// Code is an id, a reference or a file's name.
	Code
	// Proper is a name of several capitalised words, and Postal a street address.
	Proper
	Postal
	Mail
	Web
	IBAN
)

// Distinctive reports whether a value of this shape can tell one thing or person from another.
func (s Shape) Distinctive() bool { return s >= Code }

// IsIBAN reports whether an account is written as ISO 13616 has it, which takes 15 characters at least.
func (t Target) IsIBAN() bool {
	return t.Kind == Account && len(t.Value) >= 15 && !text.Digit(t.Value[1]) && LooksLikeAccount(t.Value)
}

// Shape is that of an address.
func (t Target) Shape() Shape {
	switch {
	case t.Kind == Email:
		return Mail
	case t.IsWeb():
		return Web
	case t.IsIBAN():
		return IBAN
	}
	return Code
}

var moment = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}\b|\d\d?:\d\d)`)

// ShapeOf looks at a value that is no address.
func ShapeOf(value string) Shape {
	const fewestDigits, shortestCode = 4, 3
	hasDigit := strings.ContainsAny(value, "0123456789")
	if number, ok := text.WholeNumber(value); ok {
		switch {
		case number.Money:
			return Money
		case len(value) >= fewestDigits && value == number.Plain && !strings.Contains(value, "."):
			return Code
		}
		return Number
	}
	switch {
	case hasDigit && text.Digit(value[0]) && moment.MatchString(value):
		return Number
	case strings.Contains(value, " "):
		return shapeOfWords(value, hasDigit)
	case len(value) >= shortestCode && (hasDigit || IsFileName(value)):
		return Code
	}
	return Word
}

func shapeOfWords(value string, hasDigit bool) Shape {
	const longestName, longestAddress, longestCode = 4, 12, 16
	words, capitalised := 0, 0
	for word := range strings.FieldsSeq(value) {
		words++
		if first := []rune(word[:min(len(word), 4)])[0]; unicode.IsUpper(first) || unicode.IsDigit(first) {
			capitalised++
		}
	}
	switch {
	case hasDigit && words <= 3 && len(value) <= longestCode && isCapitals(value):
		return Code // a number plate or a policy's number
	case hasDigit && words >= 3 && words <= longestAddress && 2*capitalised > words && strings.Contains(value, ", "):
		return Postal
	case !hasDigit && words <= longestName && capitalised == words:
		return Proper
	}
	return Text
}

// isCapitals wants letters alone in the first word, since two ids side by side are not one.
func isCapitals(value string) bool {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ-/"
	first, rest, _ := strings.Cut(value, " ")
	return strings.Trim(first, capitals) == "" && strings.Trim(rest, capitals+"0123456789 ") == ""
}

// IsFileName reports whether a value ends as the name of a file does.
func IsFileName(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	ending := value[dot+1:]
	plain := len(ending) >= 2 && len(ending) <= 4 && !text.Digit(ending[0]) && ending == text.Squash(ending)
	return dot > 0 && plain && !strings.ContainsAny(value, "@:\n")
}
