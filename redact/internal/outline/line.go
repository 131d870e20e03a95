package outline

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

var (
	wordStop  = shape.Space.With(",;{}[]()\"'`")
	valueStop = shape.Space.With(",}])")
	keyName   = shape.Name.With("/")
)

func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// gutter skips the line number that a tool has put at i. In a table, a number before a tab may be a cell.
func gutter(text string, i int, tabs bool) int {
	start := space.Skip(text, i)
	end := shape.Digit.Skip(text, start)
	switch {
	case end == start:
	case strings.HasPrefix(text[end:], "→"):
		return end + len("→")
	case tabs && strings.HasPrefix(text[end:], "\t"):
		return end + 1
	}
	return i
}

// margin returns where the content of the line at i starts, and its column. A diff's signs count as spaces.
func margin(text string, i int) (start, column int) {
	i = gutter(text, i, true)
	start = i
	if strings.HasPrefix(text[i:], "+") || strings.HasPrefix(text[i:], "-") && (shape.Letter.At(text, i+1) || strings.HasPrefix(text[i:], "-  ")) {
		start++
	}
	start = shape.Blank.Skip(text, start)
	return start, start - i
}

// line reads the line at i and any that belong to it, and returns where the next starts.
func (r *reader) line(i int) int {
	i, column := margin(r.text, i)
	end := lineEnd(r.text, i)
	content := strings.TrimRight(r.text[i:end], " \r")
	switch {
	case content == "" || content[0] == '#':
		return end + 1
	case strings.HasPrefix(content, "---") && !strings.HasPrefix(content, "-----") || strings.HasPrefix(content, "```"):
		r.closeAll()
		return end + 1
	}
	for strings.HasPrefix(r.text[i:end], "- ") || strings.TrimRight(r.text[i:end], "\r") == "-" {
		r.indentTo(column + 1) // a list may stand level with its key
		next := shape.Blank.Skip(r.text, i+1)
		r.key, r.pending = "", true
		i, column = next, column+max(2, next-i)
	}
	r.indentTo(column)
	return r.tokens(i, end, column)
}

func (r *reader) indentTo(column int) {
	for len(r.frames) > 1 && r.top().closer == 0 && r.top().indent > column {
		r.close()
	}
	switch top := r.top(); {
	case top.closer != 0 && (!r.pending || top.indent < 0 || top.indent >= column):
		top.indent = column // within brackets, only a key without a value opens a block
	case top.indent < column:
		r.open(0, column)
	default:
		r.pending = false
	}
}

// tokens reads text[i:end], which starts a line at column, and returns where the next line starts.
func (r *reader) tokens(i, end, column int) int {
	// A YAML value runs to the end of its line, if only its key comes before it.
	wholeLine, expression := r.pending && r.top().closer == 0, false
	for first := i; ; {
		if i = shape.Space.Skip(r.text[:end], i); i >= end {
			return end + 1
		}
		text, c := r.text[:end], r.text[i]
		if c == '\\' && strings.TrimSpace(shape.Clip(text, i, 4)[i+1:]) == "" && end < len(r.text) {
			i, end = end+1, lineEnd(r.text, end+1) // a command goes on
			continue
		}
		if n := strings.IndexByte("{[(", c); n >= 0 {
			r.open("}])"[n], -1)
			i, r.pending, wholeLine = i+1, false, false
			continue
		}
		token, next, quoted := r.token(text, i)
		after, sign := separator(text, next, quoted)
		switch {
		case c == '}' || c == ']' || c == ')':
			r.closeBracket(i)
			i++
		case c == ',' || c == ';':
			i, r.pending = i+1, false
		case c == '#' && shape.Blank.At(text, i-1) && (!r.pending || shape.Blank.At(text, i+1)):
			return end + 1
		case strings.HasPrefix(text[i:], "--") && shape.Letter.At(text, i+2):
			r.startField(text[i+2 : next])
			i, wholeLine, expression = max(next, after), false, false
		case sign != 0 && (i == first || !r.pending):
			r.startField(token.In(text))
			padded := shape.Blank.At(text, after)
			wholeLine, expression = i == first && !quoted && padded, sign == '=' && padded
			i = after
		case quoted:
			r.scalar(token)
			r.nested(token.Start, token.End)
			i = next
		case r.pending && wholeLine:
			return r.restOfLine(i, end, column, expression)
		default:
			if next = wordStop.Until(text, i+1); r.pending {
				next = valueStop.Until(text, i+1)
			}
			r.scalar(Scalar{Start: i, End: next, Expression: expression})
			i = next
		}
	}
}

// token reads the quoted string or the possible key at i.
func (r *reader) token(text string, i int) (token Scalar, next int, quoted bool) {
	if quote := text[i]; (quote == '"' || quote == '\'') && !shape.Alnum.At(text, i-1) {
		// The next such quote ends the search, so no byte is searched twice.
		for j := i + 1; j < len(text); j++ {
			switch {
			case text[j] == '\\' && i+1 < len(text) && (i == 0 || text[i-1] != '\\'):
				j++
			case text[j] == quote && quote == '\'' && strings.HasPrefix(text[j+1:], "'") && j > i+1:
				j++
			case text[j] == quote:
				return Scalar{Start: i + 1, End: j}, j + 1, true
			}
		}
	}
	next = keyName.Skip(shape.Clip(text, i, 256), i)
	return Scalar{Start: i, End: next}, next, false
}

// separator reads the sign that makes a key of the token that ends at i.
func separator(text string, i int, quoted bool) (after int, sign byte) {
	if !quoted && !keyName.At(text, i-1) {
		return i, 0
	}
	j := shape.Blank.Skip(shape.Clip(text, i, 64), i)
	switch rest := text[j:]; {
	case strings.HasPrefix(rest, "=>"):
		return j + 2, ':'
	case strings.HasPrefix(rest, ":") && (quoted || len(rest) == 1 || wordStop[rest[1]]):
		return j + 1, ':'
	case strings.HasPrefix(rest, "=") && strings.TrimLeft(shape.Clip(rest, 0, 4), "=\r") != "": // not the padding of base64
		return j + 1, '='
	}
	return i, 0
}

// restOfLine takes text[i:end] as the pending key's value, or the block of lines that it announces.
func (r *reader) restOfLine(i, end, column int, expression bool) int {
	value := r.text[i:end]
	if strings.HasPrefix(value, "!!") { // a tag
		_, value, _ = strings.Cut(value, " ")
		i = end - len(value)
	}
	value, _, _ = strings.Cut(value, " #")
	value = strings.TrimRight(value, " \t\r")
	if r.top().closer != 0 && strings.HasSuffix(value, ",") {
		value, expression = value[:len(value)-1], true
	}
	if value == "" || len(value) > 3 || value[0] != '|' && value[0] != '>' {
		r.scalar(Scalar{Start: i, End: i + len(value), Expression: expression})
		r.nested(i, i+len(value))
		return end + 1
	}
	next := end + 1
	for ; next < len(r.text); next = lineEnd(r.text, next) + 1 {
		start, indent := margin(r.text, next)
		stop := padding.Back(r.text, lineEnd(r.text, start), start)
		if stop > start && indent <= column {
			break
		}
		if stop > start {
			r.keep(Scalar{Start: start, End: stop})
		}
	}
	r.pending = false
	r.endField()
	r.nested(end, min(next, len(r.text)))
	return next
}
