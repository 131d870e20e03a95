package text

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Number is a number as some text wrote it.
type Number struct {
	// Plain is the same for "1,792.00", "1.792,00" and "1792".
	Plain string
	// Money says that it was written with cents or with a currency.
	Money bool
}

// Numbers yields the numbers that stand on their own in s.
func Numbers(s string) iter.Seq[Number] {
	return func(yield func(Number) bool) {
		for i := 0; i < len(s); {
			start := i
			for i < len(s) && (Alnum(s[i]) || i > start && joinsDigits(s, i)) {
				i++
			}
			if i == start {
				i++
			} else if number, ok := numberAt(s, start, i); ok && !isJoined(s, start, i) && !yield(number) {
				return
			}
		}
	}
}

// isJoined reports whether digits are part of a name, a date or a time, as in "GPT-4" and "10:30".
func isJoined(s string, start, end int) bool {
	joins := func(mark, beyond int) bool {
		return beyond >= 0 && beyond < len(s) && strings.IndexByte("-:/_", s[mark]) >= 0 && Alnum(s[beyond])
	}
	return joins(start-1, start-2) || joins(end, end+1)
}

func joinsDigits(s string, i int) bool {
	return strings.IndexByte(".,'", s[i]) >= 0 && Digit(s[i-1]) && i+1 < len(s) && Digit(s[i+1])
}

// WholeNumber reads a value that is one number, perhaps with a sign or a currency.
func WholeNumber(s string) (Number, bool) {
	const longestCurrency = 5
	start, end := strings.IndexAny(s[:min(len(s), longestCurrency+1)], "0123456789"), len(s)
	if start < 0 {
		return Number{}, false
	}
	for !Digit(s[end-1]) {
		end--
	}
	for _, beside := range [...]string{strings.TrimPrefix(s[:start], "-"), s[end:]} {
		if beside != "" && !isCurrency(beside) {
			return Number{}, false
		}
	}
	return numberAt(s, start, end)
}

// isCurrency knows a sign such as "€", and a code such as "EUR" with a space beside it.
func isCurrency(beside string) bool {
	word := strings.TrimSpace(beside)
	sign, size := utf8.DecodeRuneInString(word)
	code := len(word) == 3 && len(beside) > 3 && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	return code || size == len(word) && isSign(sign)
}

// isSign adds the yen, the yuan and the won as they are written after a sum.
func isSign(r rune) bool { return unicode.Is(unicode.Sc, r) || r == '円' || r == '元' || r == '원' }

var ungrouped = strings.NewReplacer(",", "", ".", "", "'", "")

func numberAt(s string, start, end int) (number Number, ok bool) {
	whole, fraction := s[start:end], ""
	if strings.Trim(whole, "0123456789.,'") != "" {
		return number, false
	}
	if last := strings.LastIndexAny(whole, ".,'"); last >= 0 {
		// Three digits after the last mark are a group of thousands, unless that is a lone point.
		if len(whole)-last != 4 || whole[last] == '.' && strings.Count(whole, ".") == 1 {
			whole, fraction = whole[:last], whole[last+1:]
		}
		if strings.Contains(s[start:end], "..") || fraction != "" && strings.IndexByte(whole, s[start+last]) >= 0 {
			return number, false // a version or a date
		}
		whole = ungrouped.Replace(whole)
	}
	before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(s[:start], " "))
	after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(s[end:], " "))
	number.Money = len(fraction) == 2 || isSign(before) || isSign(after) ||
		isCurrency(s[max(start-4, 0):start]) || isCurrency(s[end:min(end+4, len(s))])
	if number.Plain, fraction = whole, strings.TrimRight(fraction, "0"); fraction != "" {
		number.Plain += "." + fraction
	}
	return number, true
}
