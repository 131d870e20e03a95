package find

import (
	"encoding/base64"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

var (
	urlStop    = shape.Space.With("\"'`<>\\")
	cookieStop = shape.Space.With("\"'`;,\\")
	credential = shape.Token.With(":|" + string(shape.Mask))
)

// userinfo finds the password in scheme://user:password@host, or a token in the user's place.
func (s *scan) userinfo(at, start int) int {
	text := shape.Clip(s.text, start, 1024)
	if next := strings.Index(text[start:], "://"); next >= 0 {
		text = text[:start+next]
	}
	url := text[start:urlStop.Until(text, start)]
	authority := url
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		authority = url[:end]
	}
	colon, sign := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if sign < 0 && colon >= 0 && url[0] != '[' {
		// What follows the colon is a port, or a password with / ? # in it, or one that is cut off.
		port := strings.TrimRight(authority[colon+1:], ".,;:)]*")
		if port == "" || shape.Digit.All(port) || standIn(port) {
			return at
		}
		if sign = strings.IndexByte(url, '@'); sign < 0 && s.cut(start+len(url)) && !strings.Contains(url[:colon], ".") {
			sign = len(url)
		}
	}
	if sign < 0 {
		return at
	}
	if colon >= 0 && sign < len(authority) && !strings.ContainsAny(authority[sign:], ".:") {
		sign = strings.LastIndexByte(url, '@') // the first @ was in the password
	}
	if colon < 0 || colon > sign {
		colon = sign
	}
	if user := url[:colon]; shape.Random(user, 20) && !strings.Contains(user, ".") {
		s.add(start, start+colon, Token)
	}
	if colon < sign && !standIn(url[colon+1:sign]) {
		s.add(start+colon+1, start+sign, Password)
	}
	return at
}

// goDSN finds the password in user:password@tcp(host), which has no scheme.
func (s *scan) goDSN(at, end int) int {
	start := at
	for start > 0 && !urlStop[s.text[start-1]] && s.text[start-1] != '(' {
		start--
	}
	if _, password, found := strings.Cut(s.text[start:at], ":"); found && !strings.HasPrefix(password, "//") && !standIn(password) {
		s.add(at-len(password), at, Password)
	}
	return end
}

// bearer finds the token after a bare "Bearer".
func (s *scan) bearer(at, end int) int {
	start := shape.Blank.Skip(shape.Clip(s.text, end, 8), end)
	if strings.HasPrefix(s.text[end:], "+") {
		start++
	}
	if start == end {
		return at
	}
	start = quoteAt(s.text, start)
	end = s.credentialEnd(start)
	if token := s.text[start:end]; (len(token) >= 8 || s.cut(end)) && !shape.Plain(token) && !standIn(token) && !shape.Address(token) && (shape.Digit.Any(token) || !shape.Wordy(token)) {
		s.add(start, end, Token)
	}
	return end - len("bearer")
}

func (s *scan) credentialEnd(start int) int {
	end := credential.Skip(s.text, start)
	for end > start && (s.text[end-1] == '.' || s.text[end-1] == ':') {
		end--
	}
	return end
}

// basic finds "Basic" and the base64 of user:password.
func (s *scan) basic(_, start int) int {
	end := shape.Base64.Skip(s.text, start)
	if end-start >= 8 {
		pair, _ := base64.RawStdEncoding.DecodeString(s.text[start:end])
		if strings.Contains(string(pair), ":") && printable.All(string(pair)) {
			s.add(start, padding.Skip(s.text, end), BasicAuth)
		}
	}
	return start
}

const schemes list = " bearer basic token bot digest negotiate ntlm apikey api-key key oauth ssws splunk "

// SchemeLen is the length of "Bearer " or the like at the start of an Authorization value.
func SchemeLen(value string) int {
	if scheme, _, found := strings.Cut(shape.Clip(value, 0, 12), " "); found && schemes.has(strings.ToLower(scheme)) {
		return len(scheme) + 1
	}
	return 0
}

// credentials finds what an Authorization header carries.
func (s *scan) credentials(from int) int {
	from = quoteAt(s.text, from)
	start := from + SchemeLen(s.text[from:])
	end := s.credentialEnd(start)
	token := s.text[start:end]
	if strings.HasSuffix(token, "=") && quoteAt(s.text, end) > end && shape.Plain(token[:len(token)-1]) {
		return start // parameters, as in Digest username="…"
	}
	if start > from && !standIn(token) && (!shape.Plain(token) || RoleOf(token) == Ordinary && s.endsSentence(end)) || shape.Random(token, 12) {
		if strings.EqualFold(s.text[from:start], "basic ") {
			s.add(start, end, BasicAuth)
		} else {
			s.add(start, end, Token)
		}
	}
	return max(start, end-128)
}

// cookies finds the values in a Cookie header. Names stay, and so do plain values such as theme=dark.
func (s *scan) cookies(header string, i int) int {
	text := s.text
	if strings.HasPrefix(text[i:], "{") {
		return s.cookieMap(i + 1)
	}
	for i = quoteAt(text, i); ; {
		sign := shape.Name.Skip(text, i)
		if sign == i || !strings.HasPrefix(text[sign:], "=") {
			if end := s.credentialEnd(i); shape.Random(text[i:end], 16) {
				s.add(i, end, Cookie)
			}
			return s.credentialEnd(i)
		}
		start := quoteAt(text, sign+1)
		end := cookieStop.Until(text, start)
		if name := text[i:sign]; !list(" path domain ").has(strings.ToLower(name)) && s.secretCookie(name, start, end) {
			s.add(start, end, Cookie)
		}
		if start > sign+1 {
			end = quoteAt(text, end)
		}
		if !strings.HasPrefix(text[end:], ";") || strings.EqualFold(header, "set-cookie") {
			return end
		}
		i = shape.Blank.Skip(text, end+1)
	}
}
