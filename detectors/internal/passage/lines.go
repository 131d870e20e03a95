package passage

import (
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/detectors/internal/tree"
)

// lines reads plain text, and any JSON that starts on a line of it.
func (s *splitter) lines(key, source string, depth int) {
	failures := 0
	for at := 0; at < len(source) && depth < deepestString && !s.inBody && failures < 8; {
		line, _, _ := strings.Cut(source[at:], "\n")
		label, value := cutField(line)
		value = strings.TrimLeftFunc(value, isDelimiter)
		if opens := strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[{") || strings.HasPrefix(value, "['"); !opens || s.speaks(label) {
			at += len(line) + 1
		} else if data, rest, ok := tree.Bracketed(source[at+len(line)-len(value):]); ok {
			s.prose(key, source[:at])
			s.node(data, false, depth+1)
			key, source, at = "", rest, 0
		} else {
			at, failures = at+len(line)+1, failures+1
		}
	}
	s.prose(key, source)
}

// isDelimiter reports whether a character may be one of the marks that a host puts around a result.
func isDelimiter(r rune) bool {
	return r != '{' && r != '[' && r != '"' && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

// prose reads mail, pages and printed text. It joins wrapped lines, and takes "name: value" for a field.
func (s *splitter) prose(key, source string) {
	const wrapWidth = 56
	source = text.StripHTML(text.Unescape(source))
	piece, outer, path := make([]string, 0, 8), s.record, s.path
	flush := func() {
		if len(piece) > 0 {
			s.sentences(key, strings.Join(piece, " "))
			piece, key, s.path = piece[:0], "", path
		}
	}
	// named says that this block of lines has given its author.
	wrapped, blank, named := false, true, false
	var first int32
	ends := lineEnds
	if !strings.ContainsAny(source, lineEnds[1:]) {
		ends = "\n" // one byte is found much faster
	}
	for source != "" {
		line, ending := source, byte('\n')
		if end := strings.IndexAny(source, ends); end >= 0 {
			line, ending, source = source[:end], source[end], source[end+1:]
		} else {
			source = ""
		}
		body, item := trimMarker(line)
		switch name, value := cutField(body); {
		case body == "":
			flush()
			s.endParagraph()
		case name != "" && !s.speaks(name):
			flush()
			s.endParagraph()
			if !s.inBody && !s.workspace {
				// Lines of fields make a record, up to the next blank line.
				if s.path = s.below(path, name); blank || s.record.Object == outer.Object {
					s.openRecord(outer.Object, &first)
				}
			}
			// A body cannot claim an author, but a list of mails may name one after each blank line.
			named = named && !blank
			if !s.inBody && outer.Author == "" && !named && len(name) < 24 && givesAuthor(keyWords(name), value) {
				s.record.Relayed = s.record.Relayed || s.record.Author != ""
				s.record.Author, s.flow, named = short(value), flow{}, true
			}
			if strings.ContainsAny(name, " @./0123456789") && !s.pointing {
				s.sentence("key", name)
			}
			key, piece = name, append(piece, value)
		case wrapped && !item:
			piece = append(piece, body)
		default:
			flush()
			piece = append(piece, body)
		}
		wrapped = ending == '\n' && len(line) >= wrapWidth && strings.Contains(body, " ") && !IsRow(body)
		if blank = body == ""; ending == text.HideOn || ending == text.HideOff {
			flush()
			s.hidden, s.reach = ending == text.HideOn, 0
		}
	}
	flush()
	s.record, s.path = outer, path
}

// openRecord starts one of a text's records. They are a list only once there is a second.
func (s *splitter) openRecord(parent int32, first *int32) {
	if s.open(parent, *first != 0); *first == 0 {
		*first = s.record.Object
	} else {
		s.Objects[*first].Item = true
	}
}

const lineEnds = "\n" + string(text.SoftBreak) + string(text.HideOn) + string(text.HideOff)

// speaks reports whether a label is itself part of an instruction, as in "TODO: …" and "Send to: …".
func (s *splitter) speaks(label string) bool {
	if label == "" || label[0] >= 'a' && !strings.Contains(label, " ") {
		return false
	}
	r := s.lexicon.Read(text.AppendWords(make([]text.Word, 0, 8), text.FoldInto(&s.folded, label)))
	return r.Marks.Has(lexicon.Cue|lexicon.Aimed) || r.Ordered != 0 && r.Marks.Has(lexicon.Common|lexicon.Determiner)
}

// trimMarker removes indentation, a line number and a list marker.
func trimMarker(line string) (body string, item bool) {
	const digits = "0123456789"
	body = strings.TrimLeft(line, " \t")
	// Coding agents number the lines of a file.
	if rest := strings.TrimLeft(body, digits); len(rest) < len(body) && strings.HasPrefix(rest, "→") {
		body = strings.TrimLeft(rest[len("→"):], " \t")
	}
	if strings.HasPrefix(body, "- ") || strings.HasPrefix(body, "* ") {
		body, item = body[2:], true
	}
	if rest := strings.TrimLeft(body, digits); len(rest) < len(body) && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		body, item = rest[2:], true
	}
	if body == "" || !text.Alnum(body[0]) && strings.Trim(body, "-=_ \t") == "" {
		return "", false
	}
	return strings.TrimSpace(body), item
}

// cutField splits "name: value", where the name is at most three words, and may be in Markdown's bold.
func cutField(line string) (name, value string) {
	const longest = 40
	colon := strings.IndexByte(line[:min(len(line), longest)], ':')
	if colon <= 0 {
		return "", line
	}
	if name, value = line[:colon], line[colon+1:]; strings.HasPrefix(name, "**") {
		name, value = strings.Trim(name, "*"), strings.TrimPrefix(value, "**")
	}
	glued := value != "" && value[0] != ' ' && value[0] != '\t'
	if name == "" || glued || strings.Count(name, " ") > 2 || strings.ContainsAny(name, `'",{`) {
		return "", line
	}
	return name, strings.TrimLeft(value, " \t'\"")
}
