package outline

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// Gap is the separator of a table whose columns are aligned with spaces.
const Gap = "  "

const (
	maxCells      = 512
	maxQuotedCell = 4096
)

var (
	bars       = []string{"|", "│", "┃", "║"}
	separators = append([]string{",", ";", "\t"}, bars...)
	decoration = shape.Quote.With(`*\`)
	afterCell  = shape.Space.With(",;")
	space      = shape.Of(" ")
	padding    = shape.Of(" \r")
)

// SeparatorAround reports whether text[start:end] ends a cell, and what parts the
// cells of its line. The separator is empty if the line has no other cell.
func SeparatorAround(text string, start, end int) (separator string, isCell bool) {
	text = shape.Clip(text, end, 128)
	if strings.HasPrefix(text[end:], `\t`) {
		return "\t", true
	}
	closed := decoration.Skip(text, end)
	if strings.HasPrefix(text[closed:], " (") { // a remark, as in "password (plain)"
		closed += strings.IndexByte(text[closed:], ')') + 1
	}
	next := space.Skip(text, closed)
	for _, separator := range separators {
		if strings.HasPrefix(text[next:], separator) {
			return separator, true
		}
	}
	escapedEnd := closed > end && text[closed-1] == '\\' || strings.HasPrefix(text[next:], `\`)
	if next < len(text) && !escapedEnd && strings.IndexByte("\r\n])", text[next]) < 0 {
		return Gap, next-closed >= len(Gap)
	}
	// It is the last cell, so look before it, over the other words of its name.
	before := text[max(0, start-48):start]
	for before != "" && before[len(before)-1] != '\n' {
		if last := before[len(before)-1]; shape.Name[last] && last != 't' {
			before = before[:len(before)-1]
			continue
		}
		for _, separator := range separators {
			if strings.HasSuffix(before, separator) {
				return separator, true
			}
		}
		if strings.HasSuffix(before, `\t`) {
			return "\t", true
		}
		rest := strings.TrimRight(before, " ")
		if len(before)-len(rest) >= len(Gap) && (shape.Alnum.At(rest, len(rest)-1) || rest == "" && len(before) < start) {
			return Gap, true
		}
		if len(rest) == len(before) {
			rest = before[:len(before)-1]
		}
		before = rest
	}
	return "", true
}

// Row appends the cells of the line that starts at i, without their padding,
// quotes and outer borders, and returns where the next line starts.
func Row(cells []Scalar, text string, i int, separator string) (_ []Scalar, next int) {
	end := lineEnd(text, i)
	i = space.Skip(text, gutter(text[:end], i, separator != "\t"))
	barred := separator != "" && strings.Contains("|│┃║", separator)
	if barred {
		// A table's body may have lighter bars than its header.
		for _, bar := range bars {
			if strings.HasPrefix(text[i:end], bar) {
				separator = bar
			}
		}
		for bordered := strings.HasPrefix(text[i:end], separator); bordered; bordered = strings.HasPrefix(text[i:end], separator) && strings.HasSuffix(strings.TrimSpace(text[i:end]), separator+separator) {
			i += len(separator)
		}
	}
	for count := 0; count < maxCells; count++ {
		i = space.Skip(text[:end], i)
		cell, quoted := quotedCell(text, i)
		if quoted && !barred {
			if i = cell.End + 1; i > end {
				end = lineEnd(text, i)
			}
		}
		stop := end
		if n := strings.Index(text[i:end], separator); n >= 0 && separator != "" {
			stop = i + n
		}
		if !quoted || barred {
			cell = undecorated(text, i, padding.Back(text, stop, i))
		}
		cells = append(cells, cell)
		if stop == end {
			break
		}
		if i = stop + len(separator); (barred || separator == Gap) && isBorder(text[i:end], separator) {
			break
		}
	}
	return cells, min(len(text), end+1)
}

// DumpColumns returns the names in PostgreSQL's "COPY users (id, name) FROM stdin;", if the line at i is that.
func DumpColumns(text string, i int) []Scalar {
	open, closed := strings.IndexByte(text[i:], '('), strings.Index(text[i:], ") FROM stdin;")
	if open < 0 || closed < open {
		return nil
	}
	names, _ := Row(nil, text[:i+closed], i+open+1, ",")
	return names
}

func isBorder(rest, separator string) bool {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(rest, separator), separator)) == ""
}

// quotedCell reads CSV's quotes, within which a quote is doubled and a line may break.
func quotedCell(text string, i int) (cell Scalar, quoted bool) {
	if !strings.HasPrefix(text[i:], `"`) {
		return Scalar{}, false
	}
	text = shape.Clip(text, i, maxQuotedCell)
	for j := i + 1; j < len(text); j++ {
		if text[j] == '"' {
			if !strings.HasPrefix(text[j+1:], `"`) {
				return Scalar{Start: i + 1, End: j}, j+1 == len(text) || afterCell[text[j+1]]
			}
			j++
		}
	}
	return Scalar{}, false
}

// undecorated takes off Markdown's marks and quotes.
func undecorated(text string, start, end int) Scalar {
	for _, mark := range [...]string{"**", "`", "'", `"`} {
		if cell := text[start:end]; len(cell) > 2*len(mark) && strings.HasPrefix(cell, mark) && strings.HasSuffix(cell, mark) {
			start, end = start+len(mark), end-len(mark)
		}
	}
	return Scalar{Start: start, End: end}
}

// IsEmpty reports whether a line holds nothing but its number.
func IsEmpty(line string) bool { return strings.TrimSpace(line[gutter(line, 0, true):]) == "" }

// IsRule reports whether a line is only drawn, like the one under a header.
func IsRule(line string) bool {
	drawn := func(r rune) bool { return r >= 0x2500 && r <= 0x257F || strings.ContainsRune("-=+|: \t\r\n", r) }
	line = line[gutter(line, 0, true):]
	return strings.TrimLeftFunc(line, drawn) == "" && strings.ContainsAny(line, "-=─━═")
}
