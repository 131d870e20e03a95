package shape

import "strings"

// follows lists, for a to z, the letters that commonly come next in words and
// identifiers. About four in ten pairs of random letters are among them.
var follows = [26]string{
	"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklortuy", "adeilorsuy", "abcdefgilmnopqrstvwxy", "aefilortu",
	"aeghilnorsu", "aeiortuy", "abcdefgklmnoprstvxz", "aeosu", "aeins", "adefilostuy", "abeilmopsuy",
	"acdefgiklnostuvy", "abcdefgiklmnoprstuvwxy", "adehiloprstuy", "lu", "acdefgiklmnorstuvy",
	"acehiklmopstuwy", "acehilmoprstuwy", "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "eimnopst", "aeio",
}

// Wordy reports whether text reads as words, in prose or joined into a name.
func Wordy(text string) bool {
	score := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		switch {
		case a >= 0x80 && b >= 0x80:
			score++
		case !Alnum[a] || !Alnum[b] || Digit[a] && Digit[b]:
		case Lower[a] && Upper[b]:
			score -= 2
		case Letter[a] && Letter[b] && strings.IndexByte(follows[a|0x20-'a'], b|0x20) >= 0:
			score++
		default:
			score -= 3
		}
	}
	return score > 0
}

// Plain reports whether text is only words: no digit, no symbol, no jumble of letters.
func Plain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < 0x80 && !Letter[c] && strings.IndexByte("_-. ", c) < 0 {
			return false
		}
	}
	return Wordy(text) || len(text) <= 6
}

// Random reports whether text could be a generated token of at least n bytes.
func Random(text string, n int) bool {
	return len(text) >= n && Token.All(text) && Alnum.Run(text, 0, min(n, 10)) >= 0 && Letter.Any(text) &&
		(Digit.Any(text) || Upper.Any(text) && Lower.Any(text)) && !Wordy(text)
}

// UUID reports whether text is one.
func UUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		Hex.All(text[:8]) && Hex.All(text[24:])
}

// IBAN reports whether text has the outline of one, without spaces.
func IBAN(text string) bool {
	return len(text) >= 15 && len(text) <= 34 && Upper.All(text[:2]) && Digit.All(text[2:4]) &&
		Alnum.All(text) && !Lower.Any(text) && Digit.Run(text, 4, 6) >= 0
}

// Address reports whether text names a place: a URL, an e-mail address, an
// account or a path. Those are what detection and approvers must be able to read.
func Address(text string) bool {
	if strings.Contains(text, "://") || strings.HasPrefix(text, "www.") || IBAN(text) {
		return true
	}
	if strings.HasPrefix(text, "~/") || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") ||
		strings.HasPrefix(text, "/") && Wordy(text) {
		return true
	}
	local, host, found := strings.Cut(text, "@")
	dot := strings.LastIndexByte(host, '.')
	return found && local != "" && dot > 0 && Name.All(host) && len(host)-dot > 2 && Lower.All(host[dot+1:])
}
