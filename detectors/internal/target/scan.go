package target

import (
	"net"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Found is an address in running text.
type Found struct {
	Target
	Start, End int
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// These top-level domains are also file extensions or everyday member names: "setup.py" and
// "user.name" are valid hosts, and hardly ever meant as such without a scheme.
var codeEndings = set(`py md rs sh pl pm so cc ml ps tf mk in am ac zip mov java map run id name data read open save
	next new now total email date style target search select stream link call page show to as is do`)

// The special-use top-level domains of RFC 2606, 6762 and 7686 and ICANN's "internal" are in no public list.
var reservedEndings = set(`example test invalid local internal onion`)

// Scan returns the mail addresses, URLs and accounts in s, in order.
func Scan(found []Found, s string) []Found {
	if !mayHoldAddress(s) {
		return found
	}
	for i := 0; i < len(s); {
		if text.European(s, i) == 0 {
			i++
			continue
		}
		start := i
		for i < len(s) && s[i]|0x20-'a' < 26 {
			i++
		}
		if i < len(s) && s[i] == ' ' {
			continue // a plain word
		}
		end, at, dots := nameEnd(s, i)
		i = end
		for end > start && strings.IndexByte(".-_+@%", s[end-1]) >= 0 {
			end--
		}
		name := s[start:end]
		switch {
		case strings.HasPrefix(s[i:], "://"):
			i = urlEnd(s, i)
			found = appendURL(found, s, start, i)
		case at > start && at < end && strings.Contains(s[at:end], "."):
			host := NormalHost(s[at+1 : end])
			found = append(found, Found{Target{Kind: Email, Value: text.Fold(s[start:at+1]) + host, Raw: name, Host: host}, start, end})
		case dots > 0 && !strings.HasPrefix(s[i:], "(") && LooksLikeHost(name):
			if i == end && i+1 < len(s) && (s[i] == '/' || s[i] == '?' || s[i] == ':' && text.Digit(s[i+1])) {
				end = urlEnd(s, i)
				i = end
			}
			found = appendURL(found, s, start, end)
		case dots == 0 && (len(name) >= 2 || start > 0 && s[start-1] == '+'): // a country's code may be one digit
			if end = accountEnd(s, start); end > 0 {
				found = append(found, Found{NewAccount(s[start:end]), start, end})
				i = max(i, end)
			}
		}
	}
	return found
}

// mayHoldAddress spares most sentences the search: an address has a scheme, a dot inside it, or many digits.
func mayHoldAddress(s string) bool {
	digits := 0
	for i := range len(s) {
		if c := s[i]; c-'.' > ':'-'.' {
			continue
		} else if text.Digit(c) {
			digits++
		} else if c == '.' && i+1 < len(s) && s[i+1] != ' ' || c == ':' && strings.HasPrefix(s[i:], "://") {
			return true
		}
	}
	return digits >= fewestDigits
}

// NewAccount normalises an account or telephone number.
func NewAccount(raw string) Target {
	value := strings.TrimSpace(raw)
	if LooksLikeAccount(strings.TrimPrefix(value, "+")) {
		value = strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(value, " ", ""), "-", ""))
	}
	return Target{Kind: Account, Value: value, Raw: raw}
}

// LooksLikeAccount reports whether all of s is an IBAN or a long number.
func LooksLikeAccount(s string) bool { return len(s) > 8 && accountEnd(s, 0) == len(s) }

// LooksLikeHost reports whether a name without a scheme is meant as a host.
func LooksLikeHost(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || dot == len(name)-1 || strings.ContainsAny(name, " /@") {
		return false
	}
	if text.Digit(name[len(name)-1]) && strings.Count(name, ".") == 3 {
		return net.ParseIP(name) != nil
	}
	if len(name) > 4 && strings.EqualFold(name[:4], "www.") {
		return true
	}
	ending := name[dot+1:]
	if strings.ContainsFunc(ending, unicode.IsUpper) {
		if strings.ContainsFunc(name, unicode.IsLower) {
			return false // a member, as in "strings.Cut"
		}
		ending = strings.ToLower(ending)
	}
	if codeEndings[ending] || strings.Contains(name, "_") {
		return false
	}
	_, delegated := publicsuffix.PublicSuffix(ending)
	return delegated || reservedEndings[ending]
}

func nameEnd(s string, i int) (end, at, dots int) {
	for i < len(s) {
		switch c := s[i]; {
		case text.Alnum(c), c == '-', c == '_', c == '+', c == '%':
		case c == '@':
			at = i
		case c == '.':
			if i+1 < len(s) && s[i+1] == '.' {
				return i, at, dots
			}
			if i+1 < len(s) && s[i+1] != ' ' {
				dots++
			}
		default:
			size := text.European(s, i)
			if size == 0 {
				return i, at, dots
			}
			i += size - 1
		}
		i++
	}
	return i, at, dots
}

func urlEnd(s string, from int) int {
	i := from
	for i < len(s) {
		size := 1
		if c := s[i]; c == '[' {
			_, size = text.Placeholder(s[i:])
		} else if c > '~' {
			size = text.European(s, i)
		} else if c <= ' ' || strings.IndexByte("\"'<>`)]|", c) >= 0 {
			size = 0
		}
		if size == 0 {
			break
		}
		i += size
	}
	for i > from+1 && strings.IndexByte(".,;:!?*", s[i-1]) >= 0 {
		i--
	}
	return i
}

func appendURL(found []Found, s string, start, end int) []Found {
	for _, t := range ParseURL(s[start:end]) {
		if t.Kind == URL {
			found = append(found, Found{t, start, end})
		}
	}
	return found
}

const fewestDigits = 9

// accountEnd returns where the IBAN or long number at s[start] ends, or 0. Either may be written in groups.
func accountEnd(s string, start int) int {
	const longest = 48
	iban := start+4 <= len(s) && !text.Digit(s[start]) && !text.Digit(s[start+1]) && text.Digit(s[start+2]) && text.Digit(s[start+3])
	if !iban && !text.Digit(s[start]) {
		return 0
	}
	end, digits := 0, 0
	for i := start; i < len(s) && i-start < longest; i++ {
		from, inGroup := i, 0
		for ; i < len(s) && text.Alnum(s[i]) && i-start <= longest; i++ {
			if text.Digit(s[i]) {
				inGroup++
			}
		}
		size := i - from
		bankCode := iban && from == start+5 && size == 4
		if size == 0 || i-start > longest || !iban && inGroup < size || inGroup == 0 && !bankCode {
			break
		}
		// A date is not an account.
		if from == start && size == 4 && i+3 < len(s) && s[i] == '-' && s[i+3] == '-' {
			return 0
		}
		if digits += inGroup; digits >= fewestDigits {
			end = i
		}
		if i == len(s) || s[i] != ' ' && s[i] != '-' || size > 8 {
			break
		}
	}
	return end
}

// Match reports whether s fits a pattern in which "*" stands for any text.
func Match(pattern, s string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, prefix)
	if !wild || !ok {
		return ok && s == ""
	}
	for {
		part, more, wild := strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(s, part)
		}
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
		rest = more
	}
}
