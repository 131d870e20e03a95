package find

import (
	"regexp"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

const typeNames list = " str string text bytes int integer number bool boolean any object secretstr secretstring securestring varchar char "

// isType reports whether a value is a type, as a schema gives it under a secret's name: "string", "String!", "varchar(255)".
func isType(value string) bool {
	if len(value) > 32 {
		return false
	}
	name := strings.Trim(strings.TrimPrefix(value, "Optional["), "<>]")
	if list(" int32 int64 uint64 Uint8Array Buffer ").has(name) {
		return true
	}
	end := shape.Letter.Skip(name, 0)
	rest := name[end:]
	sized := strings.HasPrefix(rest, "(") && shape.Digit.All(strings.Trim(rest, "()"))
	decorated := rest == "" || sized || list(" ! ? [ ").has(rest) || strings.HasPrefix(rest, " | ") && shape.Plain(rest[3:])
	return decorated && typeNames.has(strings.ToLower(name[:end]))
}

var versionRange = sync.OnceValue(func() *regexp.Regexp {
	const number, short = `\d{1,3}\.\d{1,3}\.\d{1,3}(-(alpha|beta|rc|next)[.\d]*)?`, `\d{1,3}(\.[\dx*]{1,3}){0,2}`
	return regexp.MustCompile(`^(workspace:[*^~]|v?` + number + `|((\^|~>?|[<>=]=|[<>]) ?(` + number + `|` + short + `)[ ,|]*)+)$`)
})

// isVersion reports whether a value is a package's version or range of them, since packages have names such as jsonwebtoken.
func isVersion(value string) bool {
	likely := len(value) < 48 && (strings.Contains(value, ".") && strings.IndexByte("^~<>=v0123456789", value[0]) >= 0 ||
		strings.HasPrefix(value, "workspace:"))
	return value == "latest" || likely && versionRange().MatchString(value)
}

// assignsVariable reports whether a program sets the name at start to the bare value, which is then another variable.
func (s *scan) assignsVariable(start int, v value) bool {
	text := s.text[v.start:v.end]
	if len(text) <= 3 && shape.Digit.All(text) && strings.HasPrefix(s.text[v.end:], ";") {
		return true // a field's number in Protocol Buffers
	}
	if v.quoted || !shape.Name.All(text) || shape.Digit.At(text, 0) || strings.Contains(text, "-") {
		return false
	}
	if shape.Random(text, 8) && (len(text) > 24 || !shape.Letter.At(text, len(text)-1) || RoleOf(text) <= Maybe) {
		return false
	}
	gap := shape.Blank.Back(s.text, start, start-2)
	declared := gap < start && list(" const let var val final mut readonly String string ").has(s.text[shape.Letter.Back(s.text, gap,
		gap-9):gap])
	ofObject := strings.HasPrefix(s.text[start:], "this.") || strings.HasPrefix(s.text[start:], "self.")
	before := s.text[:v.start]
	listed := strings.IndexAny(shape.Clip(s.text, v.end, 1)[v.end:], ",;") == 0 && shape.Letter.At(text, len(text)-1)
	typed := strings.HasSuffix(before, ": ") && listed && RoleOf(text) != Ordinary
	statement := strings.HasSuffix(before, " := ") || typed || strings.HasSuffix(before, " = ") && strings.HasPrefix(s.text[v.end:], ";")
	// A variable that holds a secret tends to say so, which a secret with a digit in it does not.
	saysSo := !shape.Digit.Any(text) && shape.Blank.At(before, len(before)-1) && shape.Lower.At(text, 0) && RoleOf(text) != Ordinary
	return declared || ofObject || statement || saysSo
}

// NoValue reports whether what stands under a secret's name in JSON is nothing, a reference, a type or a version.
func NoValue(value string) bool {
	return value == "" || Reference(value) || isType(value) || isVersion(value)
}

// Describes reports whether a key, in an object under a secret's name, says something about the secret and does not hold it.
func Describes(key string) bool {
	const keys list = " type format title description label placeholder pattern minLength maxLength required nullable readOnly writeOnly " +
		"$ref anyOf oneOf allOf items properties schema in name scheme version resolved integrity license engines dependencies "
	return keys.has(key)
}
