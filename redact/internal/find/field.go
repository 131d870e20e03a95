package find

import (
	"slices"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/redact/internal/outline"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	// The keys under which a browser tool names a form's field, and those under which it has the field's content.
	fieldKeys list = " element selector locator xpath css target field field_name fieldname label aria-label " +
		"placeholder autocomplete name type id description "
	contentKeys list = " text value values input keys "

	codeWords list = " pin otp totp mfa fa cvv cvc csc cardnumber ccnumber "
	// Words before "code" and before "number".
	codeKinds list = " verification verify security confirmation authentication authenticator auth access " +
		"login in sms time factor digit recovery backup card "
	cardKinds list = " card cc "
	// Words that make a label another field's, though it mentions a secret.
	otherFields list = " email mail username search hint question reset holder expiry strength length policy button checkbox link "
)

var inLabel = shape.Name.With(" ")

// someCode is the kind of a field that is called only "code".
const someCode = "code"

// One of these is in every label that fieldKind accepts.
func fieldKeywords() []string {
	return append(passwordKeywords(), "pass", "pwd", "api key", "api token", "access token", "pin", "otp", "2fa", "mfa", "cvv", "cvc",
		"csc", "code", "card", "cc-n", "ccn")
}

// fieldKind says what a form's field holds, by its label or selector: Password, Secret for a code, card or key, or "".
// The last word that tells decides, as a selector names the field last.
func fieldKind(label string) string {
	label = label[max(0, len(label)-160):]
	for _, aside := range [...]string{" for ", " below ", " under ", " after ", " next to ", " on the ", " sent "} {
		label, _, _ = strings.Cut(label, aside)
	}
	for rest := label; rest != ""; {
		if namesPassword(strings.TrimRightFunc(rest, isNoLetter)) {
			return Password
		}
		var word string
		rest, word = lastWord(rest)
		_, before := lastWord(rest)
		switch role, _ := roleOfEnding(rest, word); {
		case otherFields.has(word):
			return ""
		case role == HoldsPassword, word == "pass" && !strings.HasSuffix(rest, " "): // #pass, but no boarding pass
			return Password
		case codeWords.has(word), word == "code" && codeKinds.has(before), list(" number num no ").has(word) && cardKinds.has(before):
			return Secret
		case word == "card" && list(" credit debit ").has(before), role == HoldsSecret && (secretKeys.has(before) || before == "client"):
			return Secret
		case word == "code" && list(" the enter your ").has(before), word == "code" && !inLabel.At(rest, len(rest)-1):
			return someCode
		}
	}
	return ""
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }

// hideContent hides what a field of this kind holds. A code has digits or is a jumble, so words under such a label stay.
func (s *scan) hideContent(kind string, start, end int) {
	content := s.text[start:end]
	isCode := len(content) >= 3 && !shape.Letter.Any(content) || len(content) >= 6 && !shape.Plain(content)
	switch {
	case kind == someCode && len(content) >= 6 && shape.Digit.All(content):
		s.addSurrounded(start, end, Secret)
	case kind == Password && passphrase(content):
		s.addSurrounded(start, end, kind)
	case kind == Password && !isType(content) && !strings.EqualFold(content, Password), kind == Secret && isCode:
		s.hideDeclared(start, end, kind)
	}
}

// passphrase reports whether several words in a password's field are no prompt, command or order.
func passphrase(content string) bool {
	if len(content) > 80 || !strings.Contains(content, " ") || strings.ContainsAny(content, "({<"+string(shape.Mask)) {
		return false
	}
	prompt := shape.Plain(content) && strings.Contains(strings.ToLower(content), Password)
	return !prompt && shape.Alnum.Any(content) && !slices.ContainsFunc(strings.Fields(content), shape.Address)
}

// ShortCode reports whether a key such as otp, pin or cvv holds one.
func ShortCode(key, value string) bool {
	return len(value) >= 3 && len(value) <= 8 && shape.Digit.All(value) && fieldKind(key) == Secret
}

// typedInto finds the text in an instruction such as "type … into the password field".
func (s *scan) typedInto(at, end int) int {
	floor := max(0, at-96)
	before := strings.ToLower(s.text[floor:at])
	verb := max(strings.LastIndex(before, "type "), strings.LastIndex(before, "nter "))
	label, _, isField := strings.Cut(shape.Clip(s.text, end, 48)[end:], " field")
	if verb < 0 || !isField || len(before) != at-floor {
		return end
	}
	if v := s.valueAt(floor + verb + len("type ")); quoteAt(s.text, v.end) == at && (v.quoted || !shape.Plain(s.text[v.start:v.end])) {
		s.hideContent(fieldKind(label), v.start, v.end)
	}
	return end
}

// fieldLabel notes a word that may label a field in an object, whose content can come before or after it.
func (s *scan) fieldLabel(at, end int) int {
	if end-at == 3 && shape.Lower.At(s.text, end) && s.text[at]|0x20 != 'c' { // "pinned", but not "ccnumber"
		return end
	}
	for i := at - 1; i > max(0, at-80) && s.text[i] != '\n'; i-- {
		if s.text[i] != ':' && s.text[i] != '=' {
			continue
		}
		keyEnd := joint.Back(s.text, i, i-8)
		key := s.text[shape.Name.Back(s.text, keyEnd, keyEnd-16):keyEnd]
		label := s.text[i:shape.Name.Skip(shape.Clip(s.text, end, 16), shape.Blank.Skip(shape.Clip(s.text, end, 1), end))]
		if fieldKeys.has(key) && s.labelKind.of(label, fieldKind) != "" {
			s.needOutline(keyEnd)
			s.escapedLine(end)
			break
		}
	}
	return end
}

// formField hides the content of an object that describes a field, such as {"element": "Password", "text": …}.
func (j *judge) formField(fields []outline.Field) {
	if !slices.ContainsFunc(fields, func(f outline.Field) bool { return contentKeys.has(f.Key) }) {
		return
	}
	kind := ""
	for _, field := range fields {
		for _, label := range field.Scalars[:min(len(field.Scalars), 4)] {
			if kind == "" && fieldKeys.has(field.Key) {
				kind = j.labelKind.of(label.In(j.text), fieldKind)
			}
		}
	}
	for _, field := range fields {
		if kind == "" || !contentKeys.has(field.Key) || len(field.Scalars) != 1 {
			continue
		}
		content := field.Scalars[0]
		before := strings.TrimRight(j.text[max(0, content.Start-12):content.Start], `"'\`)
		inTag := strings.HasSuffix(before, " value=") && !strings.HasSuffix(before, ", value=") // the outline does not see where a tag ends
		if !inTag && !content.Expression && !strings.HasPrefix(content.In(j.text), `\"`) {
			j.hideContent(kind, content.Start, content.End)
		}
	}
}

var typingCalls = []string{".fill(", ".type(", "send_keys(", "sendkeys(", "sequentially(", "setvalue(", ".value =", ".value=",
	"fill_in ", " fill "}

// typed finds the text in getByLabel("Password").fill("…") and in fill("#password", "…").
func (s *scan) typed(at, end int) int {
	first, quoted := s.quotedAt(shape.Space.Skip(shape.Clip(s.text, end, 32), end))
	if !quoted {
		return end
	}
	near := shape.Clip(s.text, first.end, 48)
	next := shape.Blank.Skip(near, quoteAt(near, first.end))
	if strings.HasPrefix(near[next:], ",") {
		next = shape.Space.Skip(near, next+1)
	}
	for _, name := range [...]string{"with: ", "value="} {
		if strings.HasPrefix(near[next:], name) {
			next += len(name)
		}
	}
	if second, quoted := s.quotedAt(next); quoted && next > quoteAt(near, first.end) {
		s.hideContent(fieldKind(s.text[first.start:first.end]), second.start, second.end)
		return second.end
	}
	// The statement names the field. A chain of calls may have a line for each.
	floor := max(0, at-160)
	statement := s.text[floor:shape.Space.Back(s.text, at, floor)]
	statement = statement[strings.LastIndexAny(statement, ";\n")+1:]
	if escaped := strings.LastIndex(statement, `\n`); escaped >= 0 {
		statement = statement[escaped+2:]
	}
	s.hideContent(fieldKind(statement), first.start, first.end)
	return first.end
}

func (s *scan) quotedAt(i int) (v value, quoted bool) {
	if quoteAt(s.text, i) > i {
		v = s.valueAt(i)
	}
	return v, v.quoted
}

// snapshotField finds the content in a page's snapshot: textbox "Password" [ref=e5]: …, or with value="…".
func (s *scan) snapshotField(_, end int) int {
	label, quoted := s.quotedAt(end)
	if !quoted {
		return end
	}
	kind := fieldKind(s.text[label.start:label.end])
	if kind == "" {
		return label.end
	}
	from := quoteAt(s.text, label.end)
	rest := s.restOfLine(from)
	if _, content, found := strings.Cut(rest, " value="); found {
		v := s.valueAt(from + len(rest) - len(content))
		s.hideContent(kind, v.start, v.end)
		return v.end
	}
	start := from
	for strings.HasPrefix(s.text[start:], " [") && strings.Contains(rest[start-from:], "]") {
		start += strings.IndexByte(rest[start-from:], ']') + 1
	}
	if !strings.HasPrefix(rest[start-from:], ":") {
		return label.end
	}
	if start++; start == from+len(rest) { // its content is a child, after any placeholder
		start = s.snapshotChild(start)
	}
	start = shape.Blank.Skip(s.text, start)
	v, quoted := s.quotedAt(start)
	if !quoted {
		v = value{start: start, end: start + len(s.restOfLine(start))}
	}
	s.hideContent(kind, v.start, v.end)
	return v.end
}

func (s *scan) snapshotChild(i int) int {
	near := shape.Clip(s.text, i, nearby)[i:]
	between, _, found := strings.Cut(near, "- text:")
	if !found || strings.Count(between, "- ") > strings.Count(between, "- /") {
		return i
	}
	return i + len(between) + len("- text:")
}

// restOfLine is the text from i to the end of its line, which may be escaped, or to the end of the JSON string that holds it.
func (s *scan) restOfLine(i int) string {
	rest := shape.Clip(s.text, i, 2*nearby)[i:]
	for j := range len(rest) {
		closesString := rest[j] == '"' && (j == 0 || rest[j-1] != '\\') &&
			(strings.HasPrefix(rest[j:], `"}`) || strings.HasPrefix(rest[j:], `","`))
		if lineEnd(rest, j) || closesString {
			return rest[:j]
		}
	}
	return rest
}

// inputElement finds the value in <input type="password" value="…">.
func (s *scan) inputElement(_, end int) int {
	tag, _, _ := strings.Cut(shape.Clip(s.text, end, 2*nearby)[end:], "<")
	tag, _, _ = strings.Cut(tag, ">")
	before, after, found := strings.Cut(tag, " value=")
	if found && !strings.Contains(tag, "submit") && !strings.Contains(tag, "button") {
		v := s.valueAt(end + len(tag) - len(after))
		kind := ""
		for attribute := range strings.SplitSeq(before+" "+s.text[min(v.end, end+len(tag)):end+len(tag)], `" `) {
			if kind == "" && !strings.Contains(attribute, "class=") {
				kind = fieldKind(attribute)
			}
		}
		s.hideContent(kind, v.start, min(v.end, end+len(tag)))
	}
	return end
}
