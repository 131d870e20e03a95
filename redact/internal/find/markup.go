package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/outline"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

// markupColumn is column for an HTML table, in which a closing tag follows the name that ends at end.
func (s *scan) markupColumn(end int) {
	floor := max(s.tableEnd, end-maxHeader)
	row := strings.LastIndex(s.text[floor:end], "<tr")
	if s.tableEnd = end; row < 0 {
		return
	}
	cells, next, header := outline.MarkupRow(nil, s.text, floor+row)
	if s.tableEnd = max(end, next); len(cells) == 2 && !header {
		s.hideCell(cells[1], columnRole(cells[0].In(s.text)), false) // a name and its value
		return
	}
	for roles := s.columns(cells); roles != nil && len(cells) > 0; s.tableEnd = max(end, next) {
		if cells, next, _ = outline.MarkupRow(cells[:0], s.text, next); len(cells) == len(roles) {
			for i, role := range roles {
				s.hideCell(cells[i], role, header)
			}
		}
	}
}

// typedElement hides the element Value that follows a secret type, as in <Type>SecureString</Type>.
func (s *scan) typedElement(end int) {
	rest, typed := strings.CutPrefix(s.text[end:], "</Type>")
	if rest, found := strings.CutPrefix(rest[max(0, strings.IndexByte(shape.Clip(rest, 0, 64), '<')):], "<Value>"); typed && found {
		start := len(s.text) - len(rest)
		s.hideDeclared(start, start+max(0, strings.IndexByte(rest, '<')), Secret)
	}
}
