package redact

import (
	"sort"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/find"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

// maxPasses bounds the work on a text built so that each placeholder uncovers another secret.
const maxPasses = 4

// A job is the state of one call: what it has hidden so far.
type job struct {
	*Redactor
	known   *Known
	secrets []Secret
	byValue map[string]string // to its placeholder
	lengths lengthSet         // of the values in byValue that are worth hiding anywhere
}

var jobs = sync.Pool{New: func() any { return new(job) }}

func (r *Redactor) start(known *Known) *job {
	j := jobs.Get().(*job)
	j.Redactor, j.known = r, known
	return j
}

func (j *job) finish() []Secret {
	secrets := j.secrets
	*j = job{}
	jobs.Put(j)
	return secrets
}

// settle redacts text[from:] until nothing changes. A later pass hides the
// repeats of what an earlier one found, and makes a second call a no-op.
func (j *job) settle(text string, from int, open bool) string {
	for range maxPasses {
		next := j.pass(text, from, open)
		if next == text {
			break
		}
		text = next
	}
	return text
}

func (j *job) pass(text string, from int, open bool) string {
	seen := uncolour(text, escapeSpellings[:])
	masked, holes := mask(seen.text)
	spans := around(seen.text, find.Spans(masked, open, j), holes)
	first := sort.Search(len(seen.text), func(i int) bool { return seen.original(i) >= from })
	for len(spans) > 0 && spans[0].End <= first {
		spans = spans[1:]
	}
	if len(spans) == 0 {
		return text
	}
	spans[0].Start = max(spans[0].Start, first)
	if j.byValue == nil {
		j.byValue, j.secrets = make(map[string]string, len(spans)), make([]Secret, 0, len(spans))
	}
	redacted := seen.replace(text, spans, j.hide)
	if strings.Contains(redacted[from:], escape) {
		return redacted[:from] + disarm(redacted[from:])
	}
	return redacted
}

// hide returns the placeholder of a value, which is the same each time.
func (j *job) hide(kind, value string) string {
	if placeholder, ok := j.byValue[value]; ok {
		return placeholder
	}
	placeholder, ok := j.recall(value)
	if ok {
		kind = kindOf(placeholder)
	} else {
		placeholder = format(kind, j.keys[0].fingerprint(value), len(value))
	}
	if j.byValue == nil {
		j.byValue = map[string]string{}
	}
	j.byValue[value] = placeholder
	j.secrets = append(j.secrets, Secret{kind, value, placeholder})
	if distinctive(value) {
		j.lengths.add(len(value))
	}
	return placeholder
}

// More finds what the operator listed and what was hidden before.
func (j *job) More(spans []find.Span, text string, open bool) []find.Span {
	custom := func(start, end int) {
		if start < end {
			spans = append(spans, find.Span{Start: start, End: end, Kind: find.Custom, Rank: -1})
		}
	}
	for _, pattern := range j.patterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if len(match) > 2 && match[2] >= 0 {
				match = match[2:]
			}
			custom(match[0], match[1])
		}
	}
	for _, literal := range j.literals {
		for i := 0; ; {
			n := strings.Index(text[i:], literal)
			if n < 0 {
				break
			}
			custom(i+n, i+n+len(literal))
			i += n + len(literal)
		}
		for n := len(literal) - 1; open && n >= minRecalled; n-- {
			if strings.HasSuffix(text, literal[:n]) {
				custom(len(text)-n, len(text))
				break
			}
		}
	}
	return j.repeats(spans, text)
}

// Exempt reports whether one of the operator's exceptions matches value.
func (j *job) Exempt(value string) bool {
	for _, exception := range j.exceptions {
		if exception.MatchString(value) {
			return true
		}
	}
	return false
}

// around cuts the holes out of spans, so that a placeholder is never hidden
// again and never shields what is glued to it.
func around(text string, spans, holes []find.Span) []find.Span {
	if len(holes) == 0 {
		return spans
	}
	var pieces []find.Span
	for _, span := range spans {
		for len(holes) > 0 && holes[0].End <= span.Start {
			holes = holes[1:]
		}
		whole := span
		keep := func(end int) {
			if piece := (find.Span{Start: span.Start, End: end, Kind: span.Kind}); end > span.Start &&
				(end-span.Start == whole.End-whole.Start || shape.Alnum.Any(text[span.Start:end])) {
				pieces = append(pieces, piece)
			}
		}
		for i := 0; i < len(holes) && holes[i].Start < span.End; i++ {
			keep(holes[i].Start)
			span.Start = holes[i].End
		}
		keep(span.End)
	}
	return pieces
}

func replace(text string, spans []find.Span, placeholder func(kind, value string) string) string {
	return plain{text: text}.replace(text, spans, placeholder)
}

// replace puts placeholders into the coloured text, for spans of the plain one.
func (p plain) replace(text string, spans []find.Span, placeholder func(kind, value string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + 48*len(spans))
	done := 0
	for _, span := range spans {
		out.WriteString(text[done:p.original(span.Start)])
		out.WriteString(placeholder(span.Kind, p.text[span.Start:span.End]))
		done = p.original(span.End-1) + 1
	}
	out.WriteString(text[done:])
	return out.String()
}
