package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// A link is how a name is joined to its value.
type link int

const (
	unlinked link = iota
	tight         // name=value, --name value, <name>value
	spaced        // name: value, name = value
	compared      // name == "value", setName("value"): only a quoted value is a literal
)

var emphasis = shape.Of("*]")

// named finds the value that belongs to a name such as password or api_key.
func (s *scan) named(at, keywordEnd int) int {
	text := s.text
	start := shape.Name.Back(text, at, at-maxName)
	if start > 0 && text[start-1] == '\\' && start < at {
		start++ // the n of \n
	}
	end := shape.Name.Skip(shape.Clip(text, at, maxName), at)
	for end > keywordEnd && text[end-1] == '.' {
		end--
	}
	name := text[start:end]
	how, from := linkAfter(text, start, end)
	if how == unlinked {
		s.column(start, end)
		s.label(start, end)
	}
	if how == unlinked && (!shape.Blank.At(text, end) || !mayLeadProse(name)) {
		return end
	}
	role := s.roleOf(name)
	if role == Maybe && strings.EqualFold(name, "key") && start > 1 && text[start-1] == ' ' {
		role = max(role, RoleOf(text[shape.Letter.Back(text, start-1, start-16):end])) // "API key"
	}
	switch {
	case role == Ordinary:
		return end
	case how == unlinked:
		return s.prose(name, role, start, end)
	case role == HoldsCookies:
		return s.cookies(name, from)
	case role == HoldsAuth:
		return s.credentials(from)
	}
	if role != Maybe {
		if next := nextLine(text, from); next > from {
			// A value on a line of its own, as in a mail or a YAML block.
			if v := s.valueAt(next); lineEnd(text, quoteAt(text, v.end)) && chosen(text[v.start:v.end]) {
				s.add(v.start, v.end, role.Kind())
				return v.end
			}
			return end
		}
	}
	v := s.valueAt(from)
	if how == tight && (start == 0 || text[start-1] == 0) && text[from-1] == '=' {
		v = s.variableAt(from, v)
	}
	if s.holdsSecret(name, role, how, v) && (how != spaced || !s.assignsVariable(start, v)) {
		s.add(v.start, v.end, role.Kind())
		return v.end
	}
	// A short value may hold another name. A long one is not read again and again.
	return max(end, v.end-128)
}

// linkAfter reads what joins the name text[start:end] to a value, and returns where that starts.
func linkAfter(whole string, start, end int) (link, int) {
	text := shape.Clip(whole, end, 96)
	closed := emphasis.Skip(text, quoteAt(text, end))
	i := shape.Blank.Skip(text, closed)
	rest := text[i:]
	after := func(n int) int { return shape.Blank.Skip(text, i+n) }
	switch {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "!="):
		return compared, after(len(rest) - len(strings.TrimLeft(rest, "!=")))
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "?="):
		return spaced, after(2)
	case strings.HasPrefix(rest, "="):
		if i == closed {
			return tight, i + 1
		}
		return spaced, after(1)
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return unlinked, 0
	case strings.HasPrefix(rest, ":"):
		i = after(1)
		if strings.HasPrefix(text[i:], "** ") {
			i = after(2)
		}
		if typed := shape.Letter.Skip(text, i); typed > i && strings.HasPrefix(text[typed:], " = ") {
			return compared, typed + 3 // password: str = "…"
		}
		return spaced, i
	case strings.HasPrefix(rest, ">") && i == end && start > 0 && text[start-1] == '<':
		return tight, i + 1
	case strings.HasPrefix(rest, "(") && strings.Contains(text[start:end], "set"):
		return compared, i + 1
	case text[start] == '-' && i > end && closed == end && !strings.HasPrefix(rest, "-") && !strings.Contains(text[start:end], "-no-"):
		return tight, i
	}
	// "--password", "x" in a list; name: DB_PASSWORD, value: x in a list of pairs.
	next := i
	if strings.HasPrefix(rest, ",") {
		next++
	}
	next = shape.Space.Skip(text, next)
	if text[start] == '-' && closed > end && quoteAt(text, next) > next && !strings.HasPrefix(text[quoteAt(text, next):], "-") {
		return compared, next
	}
	if next = quoteAt(text, next); (closed > end || lineEnd(text, i)) && strings.HasPrefix(text[next:], "value") {
		return linkAfter(whole, next, next+len("value"))
	}
	return unlinked, 0
}

// nextLine returns the first word of the next line if nothing but a YAML block sign follows i.
func nextLine(whole string, i int) int {
	text, j := shape.Clip(whole, i, 64), i
	for j < len(text) && j < i+2 && strings.IndexByte("|>-", text[j]) >= 0 {
		j++
	}
	if j < len(text) && (text[j] == '\n' || text[j] == '\r') {
		return shape.Space.Skip(text, j)
	}
	return i
}

// Words that follow "password:" in programs and forms.
const descriptions list = " str string text bytes int integer number bool boolean any object optional required secretstr varchar char yes no on off read write the a an and or is to for option flag argument "

func (s *scan) holdsSecret(name string, role Role, how link, v value) bool {
	text := s.text[v.start:v.end]
	setting := how == tight && (!shape.Lower.Any(name) || name[0] == '-')
	switch {
	case text == "" || shape.Masked(text) || how == compared && !v.quoted:
		return false
	case role == Maybe:
		return Generated(name, strings.ReplaceAll(text, string(shape.Mask), "")) || s.cut(v.end) && shape.Random(text, 8) && !shape.Hex.All(text[:8])
	case !setting && (isType(text) || isVersion(text)):
		return false
	case standIn(text) || !v.quoted && code(text) && (!setting || strings.ContainsAny(text, "([")):
		return false
	case v.quoted && s.text[v.start-1] == '`' && strings.Contains(text, " "):
		return false
	case shape.Address(text) && (role != HoldsPassword || !strings.Contains(text, "@")):
		return false
	case strings.HasSuffix(name, "PWD") && strings.ContainsAny(text, `/\`) &&
		(shape.Wordy(text) || text[0] == '/' && list(" PWD OLDPWD ").has(name)):
		return false
	}
	// A parser's token and a story's secret go by these names too.
	field := name[strings.LastIndexByte(name, '.')+1:]
	vague := strings.EqualFold(field, "token") || strings.EqualFold(field, "secret")
	if !shape.Plain(text) {
		return role == HoldsPassword || setting || s.cut(v.end) || !strings.Contains(text, " ") && len(text) >= 6
	}
	lower := strings.ToLower(text)
	switch {
	case descriptions.has(lower):
		return false
	case v.quoted:
		// PASSWORD_FIELD = "password" names a thing; PASSWORD="password" sets one.
		return setting || !vague && !strings.EqualFold(text, name) && (role == HoldsPassword || RoleOf(text) == Ordinary || shape.Lower.Any(text))
	case setting:
		return name[0] != '-' || shape.Lower.Any(text)
	case v.end < len(s.text) && strings.IndexByte(",)", s.text[v.end]) >= 0:
		return false // an argument or a field in a program
	case how == tight:
		return !strings.EqualFold(text, name)
	case strings.HasSuffix(s.text[:v.start], "= ") && (shape.Upper.Any(name[1:]) && shape.Lower.Any(name) || strings.Contains(text, "_") || strings.HasPrefix(name, "self.")):
		return false // one variable set from another
	}
	// "password: swordfish" is a setting; "password: choose a long one" is not.
	return !vague && RoleOf(text) == Ordinary && s.endsSentence(v.end)
}

// endsSentence reports whether nothing but a full stop or a closing quote follows i on its line.
func (s *scan) endsSentence(i int) bool {
	text := shape.Clip(s.text, i, 32)
	if strings.HasPrefix(text[i:], ".") {
		return !shape.Alnum.At(text, i+1)
	}
	return lineEnd(s.text, shape.Blank.Skip(text, i)) || quoteAt(text, i) > i && !shape.Letter.At(text, i+1)
}
