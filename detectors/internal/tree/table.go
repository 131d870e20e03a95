package tree

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

var (
	// A table opens with the names of its columns. A sentence would have a space after a comma.
	heading = regexp.MustCompile(`^"?\pL[\pL\d_.#-]*( [\pL\d_.#()-]+){0,2}"?$`)
	rule    = regexp.MustCompile(`^[|: -]*-[|: -]*$`)
)

// parseTable reads CSV, TSV and Markdown as a list of records, if the first line names the columns and every other has them all.
func parseTable(s string) (rows Node, ok bool) {
	const longestHeader = 2 << 10
	header, body, _ := strings.Cut(strings.TrimSpace(s), "\n")
	at := strings.IndexAny(header, ",;\t|")
	if at < 0 || body == "" || len(header) > longestHeader {
		return rows, false
	}
	cells := func(s string) ([][]string, error) {
		reader := csv.NewReader(strings.NewReader(s))
		reader.Comma = rune(header[at])
		return reader.ReadAll()
	}
	if header[at] == '|' {
		cells = markdownCells
	}
	first, err := cells(header)
	noHeading := func(key string) bool { return !heading.MatchString(key) }
	if err != nil || len(first) != 1 || len(first[0]) < 2 || slices.ContainsFunc(first[0], noHeading) {
		return rows, false
	}
	lines, err := cells(body)
	for _, line := range lines {
		if len(line) != len(first[0]) {
			return Node{}, false
		}
		row := Node{Record: true}
		for i, cell := range line {
			row.Children = append(row.Children, Node{Key: first[0][i], Text: cell})
		}
		rows.Children = append(rows.Children, row)
	}
	return rows, err == nil && len(lines) > 0
}

func markdownCells(s string) (lines [][]string, _ error) {
	for line := range strings.Lines(s) {
		if line = strings.TrimSpace(line); rule.MatchString(line) {
			continue
		}
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		lines = append(lines, cells)
	}
	return lines, nil
}
