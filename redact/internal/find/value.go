package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// value is a quoted string or a bare word: text[start:end], without its quotes.
type value struct {
	start, end int
	quoted     bool
}

const maxQuoted = 4096

var (
	backslash = shape.Of(`\`)
	bareStop  = shape.Space.With("\"'`\\&;,|<$]^")
)

// quoteAt returns the end of a quote at i, which JSON inside JSON will have escaped, or i.
func quoteAt(text string, i int) int {
	if j := backslash.Skip(shape.Clip(text, i, 15), i); shape.Quote.At(text, j) {
		return j + 1
	}
	return i
}

// lineEnd reports whether a line ends at i, also by an escape.
func lineEnd(text string, i int) bool {
	if j := backslash.Skip(shape.Clip(text, i, 8), i); j > i {
		return j < len(text) && (text[j] == 'n' || text[j] == 'r')
	}
	return i >= len(text) || text[i] == '\n' || text[i] == '\r' || text[i] == 0
}

// valueAt reads the value that starts at i.
func (s *scan) valueAt(i int) value {
	start := quoteAt(s.text, i)
	closing := s.text[i:start]
	if start == i {
		for _, pair := range [...][2]string{{"“", "”"}, {"‘", "’"}, {"&quot;", "&quot;"}} {
			if strings.HasPrefix(s.text[i:], pair[0]) {
				start, closing = i+len(pair[0]), pair[1]
			}
		}
	} else if strings.HasPrefix(s.text[i:], "''") && shape.Alnum.At(s.text, i+2) {
		start, closing = i+2, "''" // a quote inside a quoted YAML or SQL string
	}
	if start == i {
		return s.bareAt(i)
	}
	// The next quote of this sort ends the search, so no byte is searched twice.
	text, escapes := shape.Clip(s.text, start, maxQuoted), strings.Count(closing, `\`)
	for j := start; j < len(text) && text[j] != '\n'; j++ {
		if text[j] == '\\' {
			run := backslash.Skip(text, j) - j
			if !strings.HasPrefix(text[j+run:], closing[escapes:]) {
				j += run - 1
			} else if run%(2*escapes+2) == escapes {
				return s.quoted(start, j+run-escapes)
			} else {
				j += run
			}
		} else if escapes == 0 && strings.HasPrefix(text[j:], closing) {
			return s.quoted(start, j)
		}
	}
	if s.cut(len(text)) && !strings.Contains(text[start:], "\n") && !shape.Space.At(text, start) {
		return value{start, len(text), true}
	}
	return s.bareAt(start)
}

// variableAt reads a value that a NUL ends, as in /proc/PID/environ. If there is none on this line, it returns the value as it was read.
func (s *scan) variableAt(i int, read value) value {
	rest := shape.Clip(s.text, i, maxQuoted)[i:]
	if end := strings.IndexAny(rest, "\x00\n"); end >= 0 && rest[end] == 0 && !read.quoted {
		return value{i, i + end, true}
	}
	return read
}

// quoted leaves out the escaped line break that often ends a key.
func (s *scan) quoted(start, end int) value {
	if text, found := strings.CutSuffix(s.text[start:end], `\n`); found {
		end = start + len(strings.TrimRight(text, `\`))
	}
	return value{start, end, true}
}

// bareAt reads an unquoted value. Passwords hold any punctuation, so that ends
// the value only where another field or a command follows.
func (s *scan) bareAt(start int) value {
	text, end := s.text, start
	for end = bareStop.Until(text, end); end < len(text) && !endsBare(text, end); {
		end = bareStop.Until(text, end+1)
	}
	if strings.HasSuffix(text[start:end], "**") && !strings.HasSuffix(text[start:end], "***") {
		end -= 2 // Markdown
	}
	opens := strings.ContainsAny(text[start:end], "([{")
	for end > start && (strings.IndexByte(".,;:?", text[end-1]) >= 0 || !opens && strings.IndexByte(")]}", text[end-1]) >= 0) {
		end--
	}
	return value{start, end, false}
}

func endsBare(text string, i int) bool {
	rest := shape.Clip(text, i, 40)[i+1:]
	switch text[i] {
	case '$':
		return strings.HasPrefix(rest, "(") && shape.Letter.At(rest, 1)
	case ']':
		return strings.HasPrefix(rest, "(http")
	case '<':
		return strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "br")
	case '^': // as cat -v shows a NUL
		return strings.HasPrefix(rest, "@") && startsVariable(rest[1:])
	case '\\':
		nul := strings.HasPrefix(rest, "u0000") || strings.HasPrefix(rest, "x00") || strings.HasPrefix(rest, "0") && startsVariable(rest[1:])
		return nul || !shape.Alnum.At(rest, 0) || strings.IndexByte("nrt", rest[0]) >= 0
	case '&', ';', ',', '|':
		word := shape.Name.Skip(rest, 0)
		if word == 0 {
			return rest == "" || shape.Space[rest[0]] || shape.Quote[rest[0]] || rest[0] == text[i] || rest[0] == '\\'
		}
		return word < len(rest) && (rest[word] == '=' || strings.IndexByte(" :;", rest[word]) >= 0 && shape.Lower.All(rest[:word]) && shape.Plain(rest[:word]))
	}
	return true
}

func startsVariable(text string) bool {
	name := shape.Ident.Skip(text, 0)
	return text == "" || name > 0 && !shape.Lower.Any(text[:name]) && strings.HasPrefix(text[name:], "=")
}

// Reference reports whether value only points to a secret: ${NAME}, {{ name }}, %NAME%.
func Reference(value string) bool {
	for _, pair := range [...][2]string{{"${{", "}}"}, {"{{", "}}"}, {"${", "}"}, {"{", "}"}, {"%", "%"}, {"%(", ")s"}, {"$env:", ""}, {"$", ""}} {
		if name, ok := strings.CutPrefix(value, pair[0]); ok && strings.HasSuffix(name, pair[1]) {
			name = strings.TrimSpace(strings.TrimSuffix(name, pair[1]))
			if shape.Name.All(name) && (shape.Plain(name) || !shape.Lower.Any(name) && (pair[1] != "" || strings.Contains(name, "_") || len(name) == 1)) {
				return true
			}
		}
	}
	return false
}

const (
	literals list = " true false null nil none undefined nan redacted hidden masked n/a todo tbd "
	examples list = " your here example placeholder redacted xxx xxxx "
)

// standIn reports whether value takes the place of a secret without being one:
// a reference, a command, a mask or a sentence.
func standIn(value string) bool {
	if shape.Masked(value) {
		return true
	}
	if !shape.Alnum.Any(value) && !strings.ContainsFunc(value, func(r rune) bool { return r > 0x7f && r != '•' && r != '…' }) {
		return len(value) < 6 || strings.Trim(value, "*.•…-_ "+string(shape.Mask)) == ""
	}
	if Reference(value) || strings.Trim(value, "xX*.-") == "" || value == "%s" || value == "%v" || value == "%s:%s" {
		return true
	}
	for _, opening := range [...]string{"$(", "${", "{{"} {
		if strings.HasPrefix(value, opening) && (len(value) == 2 || shape.Plain(value[2:shape.Ident.Skip(value, 2)])) {
			return true
		}
	}
	if len(value) > 256 {
		return strings.Count(value, " ") > 8
	}
	inner := strings.Trim(value, "<>[]")
	lower := strings.ToLower(inner)
	if literals.has(lower) || len(inner) < len(value) && shape.Plain(inner) {
		return true
	}
	if spaces := strings.Count(value, " "); spaces > 8 || spaces > 0 && (strings.Contains(lower, "password") || strings.Contains(value, "://") || value[0] == ' ') {
		return true
	}
	if shape.Plain(value) {
		for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
			if examples.has(word) {
				return true
			}
		}
	}
	return false
}

// code reports whether a bare value is an expression: a call, an index, a field, a type.
func code(value string) bool {
	value = strings.TrimPrefix(strings.TrimLeft(value, "*&!("), "[]")
	head := value[:shape.Name.Skip(value, 0)]
	rest := value[len(head):]
	switch {
	case strings.Contains(head, ".") && !shape.Digit.Any(head):
		return shape.Wordy(head) || rest != "" || strings.HasPrefix(head, "self.")
	case rest == "":
		return false
	case head != "" && (rest[0] == '(' || rest[0] == '['):
		// Summer(2024) is a password, and args[0] is not.
		named := !shape.Digit.Any(head) || shape.Wordy(head)
		return named && shape.Digit.Skip(rest, 1) <= 2 && (len(rest) == 1 || shape.Wordy(value) || strings.ContainsAny(rest, ")]"))
	}
	return strings.IndexByte("[<{", rest[0]) >= 0 && (len(rest) == 1 || shape.Wordy(value))
}
