package outline

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// MarkupRow appends the cells of the next row of an HTML table, and says whether they are header
// cells. A cell is its first piece of text. There are none if the table ends first.
func MarkupRow(cells []Scalar, text string, i int) (_ []Scalar, next int, header bool) {
	for len(cells) < maxCells {
		open := strings.IndexByte(text[i:], '<')
		length := strings.IndexByte(text[i+max(open, 0):], '>')
		if open < 0 || length < 0 {
			return cells, len(text), header
		}
		tag := text[i+open+1 : i+open+length]
		i += open + length + 1
		switch name, _, _ := strings.Cut(tag, " "); name {
		case "/tr", "/table":
			return cells, i, header
		case "td", "th":
			cells, header = append(cells, Scalar{}), name == "th"
		}
		if last := len(cells) - 1; last >= 0 && cells[last].Start == cells[last].End && !strings.HasPrefix(tag, "/") {
			start := shape.Space.Skip(text, i)
			cells[last] = Scalar{Start: start, End: shape.Space.Back(text, tagStart.Until(text, start), start)}
		}
	}
	return cells, i, header
}

var tagStart = shape.Of("<")
