package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// escapedLine notes the line at i for a search without its escapes, if a quote
// or a line break near it is escaped. Manifests and tables often arrive inside a JSON string.
func (s *scan) escapedLine(i int) {
	if n := len(s.escapedLines); n > 0 && i < s.escapedLines[n-1].End || s.depth >= maxEncodings {
		return
	}
	from := max(0, i-nearby)
	from += strings.LastIndexByte(s.text[from:i], '\n') + 1
	near := s.text[from:endOfLine(shape.Clip(s.text, i, nearby), i)]
	if !strings.Contains(near, `\n`) && !strings.Contains(near, `\"`) && !strings.Contains(near, `\t`) {
		return
	}
	s.escapedLines = append(s.escapedLines, Span{Start: strings.LastIndexByte(s.text[:i], '\n') + 1, End: endOfLine(s.text, i)})
}

func (s *scan) searchEscapedLine(start, end int) {
	decoded, offsets := make([]byte, 0, end-start), make([]int32, 0, end-start+1)
	for j := start; j < end; j++ {
		offsets = append(offsets, int32(j-start))
		c := s.text[j]
		if c == '"' {
			c = '\n' // the string's content starts and ends a line
		} else if c == '\\' && j+1 < end {
			if n := strings.IndexByte(`nrt"\`, s.text[j+1]); n >= 0 {
				c, j = "\n\r\t\"\\"[n], j+1
			}
		}
		decoded = append(decoded, c)
	}
	offsets = append(offsets, int32(end-start))
	for _, span := range search(string(decoded), false, s.caller, s.depth+1) {
		if span.Rank == surroundingsRank { // the other finders read escapes themselves
			span.Start, span.End = start+int(offsets[span.Start]), start+int(offsets[span.End])
			s.spans = append(s.spans, span)
		}
	}
}

const nearby = 256

func endOfLine(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}
