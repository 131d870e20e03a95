// Package visible makes hostile text safe to show: whatever could move a cursor,
// reorder a line or hide in it is spelled out instead.
package visible

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

func hides(r rune) bool {
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Line returns text as one line, with line breaks shown as \n.
func Line(text string) string {
	var line strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			line.WriteString(`\n`)
		case r == '\t':
			line.WriteString(`\t`)
		case hides(r):
			fmt.Fprintf(&line, `\u{%X}`, r)
		default:
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Brief is Line for prose: white space is folded, and text beyond limit characters is cut.
func Brief(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return Line(string(runes[:limit-1])) + "…"
	}
	return Line(string(runes))
}

// JSON escapes the same characters inside encoded JSON, which keeps its meaning.
func JSON(data []byte) []byte {
	escapes := func(r rune) bool { return r >= 0x7f && hides(r) }
	if !bytes.ContainsFunc(data, escapes) {
		return data
	}
	var out []byte
	for _, r := range string(data) {
		if !escapes(r) {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
