package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/outline"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

// cookieKeys tell a cookie from other objects that have a name and a value.
const cookieKeys list = " domain httponly samesite "

// secretCookie leaves plain values, such as theme=dark, unless the name is a session's.
func (s *scan) secretCookie(name string, start, end int) bool {
	name, value := strings.ToLower(name), s.text[start:end]
	session := strings.Contains(name, "sess") || strings.HasSuffix(name, "sid") || RoleOf(name) != Ordinary
	return !standIn(value) && (session || !shape.Plain(value) && (len(value) >= 6 || s.cut(end)))
}

// cookieKey notes a key that may be a cookie's.
func (s *scan) cookieKey(at, end int) int {
	isKey := strings.HasPrefix(s.text[quoteAt(s.text, end):], ":") || strings.HasPrefix(s.text[end:], "='")
	if isKey && strings.Contains(s.text[max(0, at-2048):min(len(s.text), end+2048)], "value") {
		s.needOutline(at)
		s.escapedLine(end)
	}
	return end + nearby
}

// cookie hides the value of an object that a browser tool lists among its cookies.
func (j *judge) cookie(fields []outline.Field) {
	var name, value outline.Scalar
	isCookie := false
	for _, field := range fields {
		switch isCookie = isCookie || cookieKeys.has(field.Key); {
		case len(field.Scalars) != 1:
		case field.Key == "name":
			name = field.Scalars[0]
		case field.Key == "value":
			value = field.Scalars[0]
		}
	}
	isWord := !value.Expression && !strings.Contains(value.In(j.text), " ") && !shape.Address(value.In(j.text))
	if isCookie && name.End > 0 && isWord && j.secretCookie(name.In(j.text), value.Start, value.End) {
		j.addSurrounded(value.Start, value.End, Cookie)
	}
}

var jarKeywords = []string{"\ttrue\t/", "\tfalse\t/", `\ttrue\t/`, `\tfalse\t/`}

// jarLine finds the last cell in a line of the cookie file that curl and wget write. The keyword is its second cell.
func (s *scan) jarLine(at, end int) int {
	tab := "\t"
	if s.text[at] == '\\' {
		tab = `\t`
	}
	cells := strings.SplitN(s.restOfLine(end), tab, 5) // path, secure, expiry, name, value
	if len(cells) < 5 || cells[1] != "TRUE" && cells[1] != "FALSE" {
		return end
	}
	start := end + len(strings.Join(cells[:4], tab)) + len(tab)
	v := s.valueAt(start)
	if !v.quoted {
		v.end = cookieStop.Until(s.text, start)
	}
	if s.secretCookie(cells[3], v.start, v.end) {
		s.add(v.start, v.end, Cookie)
	}
	return v.end
}

// printedCookie finds the value in Python's <Cookie name=value for example.com/>, and in its files.
func (s *scan) printedCookie(_, end int) int { return s.cookies("set-cookie", end) }

// DescribesCookie reports whether a key is a field of a cookie that is not its value.
func DescribesCookie(key string) bool {
	return list(" name domain path url expires expiry expirationDate sameSite size priority storeId ").has(key)
}

// cookieMap finds the values in {"name": "value", …}, from after its brace.
func (s *scan) cookieMap(i int) int {
	for {
		name, quoted := s.quotedAt(betweenCookies.Skip(shape.Clip(s.text, i, 64), i))
		if !quoted {
			return i
		}
		i = quoteAt(s.text, name.end)
		v, quoted := s.quotedAt(betweenCookies.Skip(shape.Clip(s.text, i, 4), i))
		if !quoted {
			return i
		}
		if key := s.text[name.start:name.end]; !DescribesCookie(key) && s.secretCookie(key, v.start, v.end) {
			s.add(v.start, v.end, Cookie)
		}
		i = max(i, quoteAt(s.text, v.end))
	}
}

var betweenCookies = shape.Space.With(":,")
