// Package personal locates personal data in text.
package personal

import (
	"regexp"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/find"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

// The kinds of personal data.
const (
	Card       = "card"
	NationalID = "national_id"
	Phone      = "phone"
	Email      = "email"
	Account    = "account"
)

// Kinds lists them all.
var Kinds = []string{Card, NationalID, Phone, Email, Account}

// A format is the outline of a number, and a check of the number and the text before it.
type format struct {
	kind    string
	outline *regexp.Regexp
	valid   func(number, before string) bool
}

var formats = sync.OnceValue(func() []format {
	form := func(kind, outline string, valid func(number, before string) bool) format {
		return format{kind, regexp.MustCompile(`^(?:` + outline + `)\b`), valid}
	}
	always := func(string, string) bool { return true }
	return []format{
		form(Account, `[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: \d{1,3})?)`, isIBAN),
		form(Card, `[2-6](?:\d{12,18}|\d{3}[ -]\d{6}[ -]\d{4,5}|\d{3}(?:[ -]\d{4}){3})`, isCard),
		form(NationalID, `\d{3}-\d\d-\d{4}`, isSSN),
		form(NationalID, `[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]`, always),
		form(NationalID, `[A-Z]{0,3}\d[\dA-Z]*(?:[ .-]\d{2,}){0,4}`, after("ssn", "social security", "social_security", "national id", "national_id", "passport", "id number", "id_number", "tax id", "tax_id")),
		form(Phone, `\+[1-9]\d{0,14}(?:[ .-]?\(\d{1,4}\) ?\d{0,8})?(?:[ .-]\d{1,8}){0,5}`, func(number, _ string) bool { return len(digits(number)) >= 8 && len(digits(number)) <= 15 }),
		form(Phone, `(?:1[ -])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}`, always),
		form(Phone, `(?:\(\d{2,5}\) ?)?\d+(?:[ ./-]\d{2,}){0,4}`, after("phone", "mobile", "tel:", "tel.", "fax")),
		form(Account, `\d+(?:[ -]\d{2,}){0,4}`, after("account number", "account_number", "accountnumber", "account no", "acct", "routing")),
	}
})

var (
	numberStart = shape.Digit.With("+(")
	mailbox     = shape.Name.With("+%'")
	domain      = shape.Alnum.With(".-")
)

// Spans returns the data of the wanted kinds in text, in order. The text is the value of name, if that is not empty.
func Spans(name, text string, wanted map[string]bool) []find.Span {
	var spans []find.Span
	for i := numberStart.Until(text, 0); i < len(text); i = numberStart.Until(text, i) {
		start := shape.Upper.Back(text, i, i-3)
		span, ok := numberAt(name, text, start)
		if !ok && i >= 3 && text[i-1] == ' ' && shape.Upper.All(text[i-3:i-1]) {
			span, ok = numberAt(name, text, i-3)
		}
		if ok {
			if i = max(i+1, span.End); wanted[span.Kind] {
				spans = append(spans, span)
			}
		} else {
			i = max(i+1, shape.Alnum.Skip(text, i))
		}
	}
	if wanted[Email] {
		spans = appendEmails(spans, text)
	}
	return find.Merge(spans)
}

func numberAt(name, text string, start int) (find.Span, bool) {
	window := shape.Clip(text, start, 48)[start:]
	joined := start > 1 && strings.IndexByte(".-", text[start-1]) >= 0 && shape.Hex[text[start-2]] // a fraction, or a piece of a UUID
	if shape.Glued(text, start) || joined || digitCount(shape.Clip(window, 0, 20)) < 6 {
		return find.Span{}, false
	}
	before := text[max(0, start-32):start]
	if start == 0 {
		before = name
	}
	for _, f := range formats() {
		number := f.outline.FindString(window)
		end := start + len(number)
		goesOn := strings.HasPrefix(text[end:], "-") && shape.Hex.At(text, end+1) || strings.HasPrefix(text[end:], ".") && shape.Digit.At(text, end+1)
		if number != "" && !goesOn && f.valid(number, before) {
			return find.Span{Start: start, End: end, Kind: f.kind}, true
		}
	}
	return find.Span{}, false
}

func appendEmails(spans []find.Span, text string) []find.Span {
	for i := 0; ; i++ {
		n := strings.IndexByte(text[i:], '@')
		if n < 0 {
			return spans
		}
		i += n
		start := mailbox.Back(text, i, 0)
		if start > 0 && start < i && text[start-1] == '\\' {
			start++
		}
		start = i - len(strings.TrimLeft(text[start:i], "'.-"))
		host := strings.TrimRight(text[i+1:domain.Skip(text, i+1)], ".-")
		if dot := strings.LastIndexByte(host, '.'); start < i && dot > 0 && len(host)-dot > 2 && shape.Letter.All(host[dot+1:]) {
			spans = append(spans, find.Span{Start: start, End: i + 1 + len(host), Kind: Email})
		}
	}
}

// Canonical is the form of a value that its spellings share.
func Canonical(kind, value string) string {
	if kind == Email {
		return strings.ToLower(value)
	}
	return keep(shape.Alnum, value)
}

// after accepts a number of six digits or more that one of the labels introduces.
func after(labels ...string) func(number, before string) bool {
	return func(number, before string) bool {
		before = strings.ToLower(before)
		for _, label := range labels {
			if i := strings.LastIndex(before, label); i >= 0 && !shape.Digit.Any(before[i:]) && !strings.Contains(before[i:], ",") {
				isDate := len(number) == 10 && number[4] == '-' && number[7] == '-'
				return digitCount(number) >= 6 && !isDate
			}
		}
		return false
	}
}

// isCard checks the Luhn digit. One time stamp in ten passes that, so those that start with 1 are no cards.
func isCard(number, _ string) bool {
	all, sum := digits(number), 0
	for i := range len(all) {
		digit := int(all[len(all)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0 && (all[0] != '2' || len(all) == 16)
}

func isSSN(number, _ string) bool {
	return number[:3] != "000" && number[:3] != "666" && number[4:6] != "00" && number[7:] != "0000"
}

// isIBAN asks for no checksum: a mistyped account number is as personal as a right one.
func isIBAN(number, _ string) bool { return shape.IBAN(keep(shape.Alnum, number)) }

func digits(text string) string { return keep(shape.Digit, text) }

func digitCount(text string) (n int) {
	for i := range len(text) {
		if shape.Digit[text[i]] {
			n++
		}
	}
	return n
}

func keep(class *shape.Class, text string) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && class[r] {
			return r
		}
		return -1
	}, text)
}
