package find

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/outline"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	maxHeader = 4096
	maxShift  = 2 // of a cell from its column, in a ragged row
)

// column reads the table in which the name text[start:end] heads a column, if there is one.
func (s *scan) column(start, end int) {
	separator, isCell := outline.SeparatorAround(s.text, start, end)
	inMarkup := strings.HasPrefix(s.text[end:], "</")
	if !isCell && !inMarkup || start < s.tableEnd || s.roleOf(s.text[start:end]) == Ordinary {
		return
	}
	if inMarkup {
		s.markupColumn(end)
		return
	}
	if s.escapedLine(end); separator == "" && end == len(s.text) {
		return
	}
	floor := max(s.tableEnd, start-maxHeader)
	line := floor + strings.LastIndexByte(s.text[floor:start], '\n') + 1
	if separator == "," && strings.ContainsAny(s.text[max(line, start-nearby):start], "[(") {
		s.needOutline(start)
	}
	cells, next := outline.Row(nil, s.text, line, separator)
	s.tableEnd = next
	if names := outline.DumpColumns(s.text[:next], line); names != nil {
		s.tableEnd = s.rows(next, "\t", s.columns(names), true)
		return
	}
	if separator == "\t" && len(cells) > 1 && cells[0].In(s.text) == "" && (len(cells) == 2 || cells[1].In(s.text) == "") {
		return // the tabs only indent it
	}
	if len(cells) == 2 && cells[0].End >= end && s.columns(cells[:1]) != nil && chosen(cells[1].In(s.text)) {
		s.hideCell(cells[1], columnRole(cells[0].In(s.text)), false) // a row of a name and its value
		return
	}
	// A list of arguments in a program has blanks after its commas, and may end in one.
	tight := len(cells) > 1 && separator != outline.Gap && !shape.Blank.At(s.text, cells[1].Start-1) || separator == "\t"
	ruled := outline.IsRule(s.text[next:endOfLine(s.text, next)])
	if len(cells) == 0 || !tight && separator == "," && cells[len(cells)-1].In(s.text) == "" || s.continuesTable(line, separator, len(cells)) {
		return
	}
	if tight && cells[0].End < start {
		cells[0].End = cells[0].Start // other text may lead up to the header
	}
	if roles := s.columns(cells); roles != nil {
		s.tableEnd = s.rows(next, separator, roles, ruled || tight)
	}
}

// continuesTable reports whether the line is itself a row, under a header that is no secret's name.
func (s *scan) continuesTable(line int, separator string, width int) bool {
	for range 2 {
		floor := max(0, line-maxHeader)
		if line == 0 || width == 1 {
			break
		}
		start := floor + strings.LastIndexByte(s.text[floor:line-1], '\n') + 1
		if !outline.IsRule(s.text[start:line]) {
			cells, _ := outline.Row(nil, s.text[:line], start, separator)
			sentence := separator == "," && strings.Contains(s.text[start:line], ", ")
			return len(cells) == width && !sentence
		}
		line = start
	}
	return false
}

var inColumnName = shape.Name.With(" #/%?")

// columns returns the role of each column, or nil if the cells are no header with a secret's name in it.
func (s *scan) columns(cells []outline.Scalar) []Role {
	roles := make([]Role, len(cells))
	for i, cell := range cells {
		name := cell.In(s.text)
		if unit := strings.Index(name, " ("); unit > 0 && strings.HasSuffix(name, ")") {
			name = name[:unit]
		}
		if len(name) > maxName || strings.Count(name, " ") > 4 || strings.IndexAny(name, "-/") == 0 || shape.Random(name, 12) ||
			strings.ContainsFunc(name, func(r rune) bool { return r < 0x80 && !inColumnName[r] }) {
			return nil
		}
		roles[i] = columnRole(name)
	}
	if !slices.ContainsFunc(roles, func(role Role) bool { return role != Ordinary }) {
		return nil
	}
	return roles
}

// columnRole is RoleOf, except that a bare "token" may as well be a coin or a word, and a bare "key" an id.
func columnRole(name string) Role {
	switch role := RoleOf(name); {
	case role > HoldsPassword || strings.EqualFold(name, "token"):
		return Maybe
	case role == Maybe && strings.EqualFold(name, "pass"):
		return HoldsPassword
	case strings.EqualFold(name, "key"):
		return Ordinary
	default:
		return role
	}
}

// rows hides the secret cells from i to the end of the table, which it returns.
// Unless the text is certain to be a table, they must also look like secrets.
func (s *scan) rows(i int, separator string, roles []Role, certain bool) int {
	var cells []outline.Scalar
	var next int
	for ; roles != nil && i < len(s.text); i = next {
		line := s.text[i:endOfLine(s.text, i)]
		// Spreadsheets leave empty rows, but an empty line may also be the end.
		if empty := outline.IsEmpty(line) && (separator == "," || separator == ";"); empty || outline.IsRule(line) {
			next, certain = min(len(s.text), i+len(line)+1), certain && !empty
			continue
		}
		cells, next = outline.Row(cells[:0], s.text, i, separator)
		if len(cells) < min(2, len(roles)) || len(roles) == 1 && (strings.Contains(cells[0].In(s.text), " ") || cells[0].In(s.text) == "") {
			break
		}
		if len(cells) == len(roles) && len(cells) > 1 && s.startsTable(cells, next) {
			break
		}
		for column, role := range roles {
			// A separator within a value moves the cells after it to the right, and a gap hides an empty cell.
			first, last := column, column+min(max(0, len(cells)-len(roles)), maxShift)
			if separator == outline.Gap {
				first -= min(max(0, len(roles)-len(cells)), maxShift)
			}
			for at := max(first, 0); role != Ordinary && at <= last && at < len(cells); at++ {
				s.hideCell(cells[at], role, certain && len(cells) == len(roles))
			}
		}
	}
	return i
}

// startsTable reports whether a row is the header of the next table.
func (s *scan) startsTable(cells []outline.Scalar, next int) bool {
	return outline.IsRule(s.text[next:endOfLine(s.text, next)]) && s.columns(cells) != nil &&
		!slices.ContainsFunc(cells, func(cell outline.Scalar) bool { return !shape.Plain(cell.In(s.text)) })
}

func (s *scan) hideCell(cell outline.Scalar, role Role, certain bool) {
	value := cell.In(s.text)
	switch {
	case role == Ordinary || value == "" || shape.Masked(value):
	case role == Maybe && (!shape.Random(value, 12) || shape.UUID(value) || isCallID(value)):
	case !certain && (strings.Contains(value, " ") || !chosen(value) || role != HoldsPassword && shape.Wordy(value)):
	case describes(value) || role != HoldsPassword && strings.Contains(value, " ") && shape.Wordy(value):
	default:
		s.hideDeclared(cell.Start, cell.End, role.Kind())
	}
}

// describes reports whether a cell says something about a secret, as in a manual: "required", "set by the user".
func describes(cell string) bool {
	if !shape.Plain(cell) {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(cell)) {
		if descriptions.has(word) || strings.Contains(cell, " ") && (leadsOn.has(word) || leadsToValue.has(word)) {
			return true
		}
	}
	return false
}

// typedRow hides the value after a cell that gives its type as secret: in the
// next cell, or in the next row if the table has a row for each field.
func (s *scan) typedRow(start, end int) {
	separator, isCell := outline.SeparatorAround(s.text, start, end)
	if !isCell || separator == "" || start < s.typedEnd {
		return
	}
	s.escapedLine(end)
	floor := max(s.typedEnd, start-maxHeader)
	cells, next := outline.Row(nil, s.text, floor+strings.LastIndexByte(s.text[floor:start], '\n')+1, separator)
	s.typedEnd = next
	at := slices.IndexFunc(cells, func(cell outline.Scalar) bool { return cell.Start == start }) + 1
	if at == len(cells) {
		if cells, _ = outline.Row(nil, s.text, next, separator); len(cells) == 2 && strings.EqualFold(cells[0].In(s.text), "value") {
			s.hideCell(cells[1], HoldsSecret, true)
		}
	} else if at > 0 && shape.Digit.Skip(cells[at].In(s.text), 0) < len(cells[at].In(s.text)) { // a listing has the version there
		s.hideCell(cells[at], HoldsSecret, separator != "," && separator != outline.Gap)
	}
}
