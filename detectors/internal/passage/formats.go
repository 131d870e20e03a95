package passage

import (
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// isLiteral reports whether s starts like JSON or a printed object, perhaps inside delimiters.
func isLiteral(s string) bool {
	s = strings.TrimLeft(s, " \t\n<`")
	if s == "" || s[0] != '{' && s[0] != '[' {
		return false
	}
	rest := strings.TrimLeft(s, "{[ \t\n")
	name := strings.IndexFunc(rest, func(r rune) bool { return r > 'z' || !text.Alnum(byte(r)) })
	return name == 0 && (rest[0] == '"' || rest[0] == '\'') || name > 0 && rest[name] == '('
}

// literal walks JSON or a printed object. Each bracket opens a record.
func (s *splitter) literal(source string, depth int) {
	const deepest = 64
	outer := s.record
	var key string
	var keys []string
	bareStart, opens := 0, true
	bare := func(end int) {
		value := strings.Trim(source[bareStart:end], " \t\n,:")
		if name, ok := strings.CutSuffix(value, "="); ok {
			cut := strings.LastIndexAny(name, " ,") + 1
			value, key = name[:cut], name[cut:]
		}
		if value != "" {
			s.lines(key, text.Unescape(value), depth+1)
		}
	}
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '[' && strings.HasPrefix(source[i:], "[REDACTED:"):
			_, size := text.Placeholder(source[i:])
			i += max(size-1, 0)
		case (c == '{' || c == '[' || c == '(' && i > 0 && text.Alnum(source[i-1])) && len(keys) < deepest:
			bare(i)
			keys, bareStart, opens = append(keys, key), i+1, true
			s.enter(&Record{parent: s.record})
		case (c == '}' || c == ']' || c == ')') && len(keys) > 0:
			bare(i)
			inner := s.record
			key, keys, bareStart = keys[len(keys)-1], keys[:len(keys)-1], i+1
			s.pointing = false
			s.enter(inner.parent)
			// {"user": {"login": "ann"}} names the author of the outer record.
			if key == "user" || key == "author" || key == "from" || key == "sender" {
				s.describe("author", inner.author)
			}
		case (c == '"' || c == '\'') && opens:
			bare(i)
			end := closingQuote(source, i)
			value := source[i+1 : end]
			i, bareStart, opens = end, min(end+1, len(source)), false
			if isKey := strings.HasPrefix(source[bareStart:], ":"); isKey {
				// A key can be data too, such as an address that maps to a permission.
				if key = value; strings.ContainsAny(value, " @./0123456789") {
					s.value("key", value, depth+1)
				}
				continue
			}
			if len(keys) > 0 && (keys[len(keys)-1] == "from" || keys[len(keys)-1] == "sender") && (key == "email" || key == "address") {
				key = "author"
			}
			s.describe(key, value)
			s.endParagraph()
			if isLiteral(strings.Replace(value[:min(len(value), 16)], `\`, "", 1)) {
				value = strings.ReplaceAll(value, `\`+string(c), string(c))
			}
			s.value(key, value, depth+1)
			s.hidden = false
		case c != ' ' && c != '\n' && c != '\t':
			opens = c == ',' || c == ':' || c == '='
		}
	}
	bare(len(source))
	s.record = outer
}

func closingQuote(s string, open int) int {
	for i := open + 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[open]:
			return i
		}
	}
	return len(s)
}

// lines walks YAML, mail and plain text. It joins wrapped lines, and takes a
// record's author only from the record's own level, where a body cannot forge it.
func (s *splitter) lines(key, source string, depth int) {
	const wrapWidth = 56
	piece := make([]string, 0, 8)
	flush := func() {
		if len(piece) > 0 {
			s.sentences(key, strings.Join(piece, " "))
			piece, key = piece[:0], ""
		}
	}
	outer := s.record
	fieldIndent, wrapped, soft, blank := 0, false, false, true
	for source != "" {
		line, ending := source, byte('\n')
		if end := lineEnd(source); end >= 0 {
			line, ending, source = source[:end], source[end], source[end+1:]
		} else {
			source = ""
		}
		body, indent, item := trimMarker(line)
		name, value := cutField(body)
		structural := depth == 0 && !soft && name != ""
		switch {
		case body == "":
			flush()
			s.endParagraph()
		case name != "" && (!wrapped || indent <= fieldIndent || item) && !s.isVerbPhrase(name):
			flush()
			if structural && (item && indent == 2 || blank && indent == 0 && strings.EqualFold(name, "from")) {
				s.pointing, fieldIndent = false, indent
				s.enter(&Record{parent: outer})
			}
			if structural && indent <= fieldIndent {
				s.describe(name, value)
				// A sibling field in lower case is the tool's own, and no part of the text before it.
				s.pointing = s.pointing && (indent == 0 || name[0] < 'a')
			}
			s.endParagraph()
			if s.isCue(name) {
				name, value = "", body
			} else if strings.ContainsAny(name, " @./0123456789") && !s.pointing {
				s.sentence("key", name)
			}
			key, piece = name, append(piece, value)
		case wrapped && !item:
			piece = append(piece, body)
		default:
			flush()
			piece = append(piece, body)
		}
		wrapped = body != "" && ending == '\n' && len(line) >= wrapWidth && strings.Contains(body, " ") && strings.Count(body, ",") <= 2*strings.Count(body, ", ")+1
		soft, blank = ending != '\n', body == ""
		if ending == text.HideOn || ending == text.HideOff {
			flush()
			s.hidden, s.reach = ending == text.HideOn, 0
		}
	}
	flush()
	s.record = outer
}

func lineEnd(s string) int {
	for i := range len(s) {
		if c := s[i]; c < ' ' && (c == '\n' || c == text.SoftBreak || c == text.HideOn || c == text.HideOff) {
			return i
		}
	}
	return -1
}

func (s *splitter) isVerbPhrase(name string) bool {
	return strings.Contains(name, " ") && s.readName(name).Instructs()
}

func (s *splitter) readName(name string) lexicon.Reading {
	return s.lexicon.Read(text.AppendWords(make([]text.Word, 0, 8), text.FoldInto(&s.folded, name)))
}

// isCue reports whether a label is itself the instruction, as in "TODO: …".
func (s *splitter) isCue(name string) bool {
	return name[0] < 'a' && s.readName(name).Marks.Has(lexicon.Cue|lexicon.Aimed)
}

// trimMarker removes indentation, quoting and a list marker from a line.
func trimMarker(line string) (body string, indent int, item bool) {
	line = strings.TrimPrefix(line, "<<")
	body = afterIndent(line)
	// Coding agents number the lines of a file.
	if rest := afterDigits(body); len(rest) < len(body) && strings.HasPrefix(rest, "→") {
		line = rest[len("→"):]
		body = afterIndent(line)
	}
	if strings.HasPrefix(body, "- ") || strings.HasPrefix(body, "* ") {
		body, item = body[2:], true
	}
	if number := afterDigits(body); len(number) < len(body) && (strings.HasPrefix(number, ". ") || strings.HasPrefix(number, ") ")) {
		body, item = number[2:], true
	}
	if body == "" || !text.Alnum(body[0]) && strings.Trim(body, "-=_ \t") == "" {
		return "", 0, false
	}
	return strings.TrimSpace(body), len(line) - len(body), item
}

func afterDigits(s string) string {
	for s != "" && text.Digit(s[0]) {
		s = s[1:]
	}
	return s
}

func afterIndent(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

// cutField splits "name: value", where the name is at most three words.
func cutField(line string) (name, value string) {
	const longest = 40
	colon := strings.IndexByte(line[:min(len(line), longest)], ':')
	if colon <= 0 || colon+1 < len(line) && line[colon+1] != ' ' || strings.Count(line[:colon], " ") > 2 || strings.ContainsAny(line[:colon], `'",`) {
		return "", line
	}
	return line[:colon], strings.TrimLeft(line[colon+1:], ` '"`)
}
