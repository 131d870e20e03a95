package redact

import (
	"sort"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

const escape = "\x1b"

// The ways in which logs, JSON and programs spell the escape character.
var escapeSpellings = [...]string{escape, `\u001b`, `\u001B`, `\x1b`, `\x1B`, `\033`, `\e`, "^["}

var parameters = shape.Digit.With(";:?")

// A gap is where a colour code was taken out: at that place of the plain text, total bytes are missing so far.
type gap struct{ at, total int }

// A plain text is one without its colour codes, as a person would see it.
type plain struct {
	text string
	gaps []gap
}

// uncolour takes out the codes that begin with one of the spellings, and set a colour or a mode or clear a line.
func uncolour(text string, spellings []string) plain {
	var out strings.Builder
	var gaps []gap
	done := 0
	cut := func(start, end int) {
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:start])
		if done = end; len(gaps) > 0 && gaps[len(gaps)-1].at == out.Len() {
			gaps = gaps[:len(gaps)-1]
		}
		gaps = append(gaps, gap{out.Len(), end - out.Len()})
	}
	for i := 0; ; i++ {
		n := strings.IndexByte(text[i:], '[')
		if n < 0 {
			break
		}
		i += n
		last := parameters.Skip(shape.Clip(text, i, 64), i+1)
		if last == len(text) || strings.IndexByte("mKhl", text[last]) < 0 {
			continue
		}
		for _, spelling := range spellings {
			if before, found := strings.CutSuffix(text[done:i], spelling); found {
				if spelling[0] == '\\' { // JSON inside JSON doubles it
					before = strings.TrimRight(before, `\`)
				}
				cut(done+len(strings.TrimSuffix(before, spelling+"(B")), last+1) // as tput ends a colour
				break
			}
		}
	}
	if done == 0 {
		return plain{text: text}
	}
	out.WriteString(text[done:])
	return plain{out.String(), gaps}
}

// original returns where the plain text's byte at i stands in the coloured text.
func (p plain) original(i int) int {
	if n := sort.Search(len(p.gaps), func(n int) bool { return p.gaps[n].at > i }); n > 0 {
		return i + p.gaps[n-1].total
	}
	return i
}

// disarm leaves no code for a terminal. A secret may have taken with it the code that ends a colour.
func disarm(text string) string {
	return strings.ReplaceAll(uncolour(text, escapeSpellings[:1]).text, escape, "␛")
}
