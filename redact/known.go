package redact

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/redact/internal/find"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	maxKnown = 512
	// Values outside these lengths are hidden only where their context or format shows them.
	minRecalled, maxRecalled = 6, 255
	// maxPieces is how many delimiters a value may hold and still be recognised.
	maxPieces = 8
)

// Known is what a session remembers of its hidden values: the placeholders of
// the latest 512, and nothing that a placeholder does not show. The zero value
// and nil are empty. Add must not run at the same time as any other use.
type Known struct {
	placeholders []string // oldest first
	byID         map[id]string
	lengths      lengthSet
}

// Add remembers the value behind a placeholder. Other text is ignored, as is a nil k.
func (k *Known) Add(placeholder string) {
	value, size := parse(placeholder)
	if k == nil || size == 0 || size != len(placeholder) || k.byID[value] != "" {
		return
	}
	if k.byID == nil {
		k.byID = map[id]string{}
	}
	if len(k.placeholders) == maxKnown {
		oldest, _ := parse(k.placeholders[0])
		delete(k.byID, oldest)
		k.placeholders = k.placeholders[1:]
	}
	placeholder = strings.Clone(placeholder) // it may be a slice of a large text
	k.placeholders, k.byID[value] = append(k.placeholders, placeholder), placeholder
	k.lengths.add(value.length)
}

// MarshalJSON writes a list of placeholders.
func (k Known) MarshalJSON() ([]byte, error) { return json.Marshal(k.placeholders) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (k *Known) UnmarshalJSON(data []byte) error {
	var placeholders []string
	if err := json.Unmarshal(data, &placeholders); err != nil {
		return fmt.Errorf("read the list of known placeholders: %w", err)
	}
	*k = Known{}
	for _, placeholder := range placeholders {
		k.Add(placeholder)
	}
	return nil
}

type lengthSet [(maxRecalled + 1) / 64]uint64

func (s *lengthSet) add(n int) {
	if n >= minRecalled && n <= maxRecalled {
		s[n/64] |= 1 << (n % 64)
	}
}

func (s *lengthSet) has(n int) bool { return n <= maxRecalled && s[n/64]&(1<<(n%64)) != 0 }

// recall returns the placeholder that the session already has for value, under any key.
func (j *job) recall(value string) (string, bool) {
	if j.known == nil || len(j.known.byID) == 0 {
		return "", false
	}
	for _, key := range j.keys {
		if placeholder, ok := j.known.byID[id{key.fingerprint(value), len(value)}]; ok {
			return placeholder, true
		}
	}
	return "", false
}

// distinctive reports whether a value can be hidden wherever it stands without
// harm to honest text. Addresses cannot: a source could then hide its target
// from approvers by calling it a password first.
func distinctive(value string) bool {
	if shape.Digit.All(value) {
		return len(value) >= 8
	}
	return (len(value) >= 20 || !shape.Plain(value)) && shape.Alnum.Any(value) && !shape.Address(value)
}

var (
	delimiter = shape.Of("\"'`=:,;()[]{}<>/@|*&?!.\\#" + string(shape.Mask))
	wordEnd   = delimiter.With(" \t\r\n\x00")
	nonSpace  = func() *shape.Class {
		class := new(shape.Class)
		for c := range class {
			class[c] = !shape.Space[c]
		}
		return class
	}()
)

// repeats appends the places where a hidden value stands again, between spaces or delimiters.
func (j *job) repeats(spans []find.Span, text string) []find.Span {
	lengths := j.lengths
	if j.known != nil {
		for i := range lengths {
			lengths[i] |= j.known.lengths[i]
		}
	}
	if lengths == (lengthSet{}) {
		return spans
	}
	shortest := minRecalled
	for !lengths.has(shortest) {
		shortest++
	}
	for start := nonSpace.Run(text, 0, shortest); start >= 0; {
		end := shape.Space.Until(text, start)
		for i := start; i+shortest <= end; i = nextEdge(text, i) {
			spans = j.repeatsAt(spans, text[:end], i, &lengths)
		}
		start = nonSpace.Run(text, end, shortest)
	}
	return spans
}

func (j *job) repeatsAt(spans []find.Span, text string, start int, lengths *lengthSet) []find.Span {
	text = shape.Clip(text, start, maxRecalled+1)
	for end, edges := start, 0; end < len(text) && text[end] != shape.Mask && edges <= 2*maxPieces; edges++ {
		if end = nextEdge(text, end); !lengths.has(end - start) {
			continue
		}
		value := text[start:end]
		_, hidden := j.byValue[value]
		if hidden {
			hidden = distinctive(value)
		} else if j.known != nil && j.known.lengths.has(len(value)) && distinctive(value) {
			_, hidden = j.recall(value)
		}
		if hidden {
			spans = append(spans, find.Span{Start: start, End: end, Kind: find.Secret, Rank: math.MaxInt})
		}
	}
	return spans
}

// nextEdge returns the first place after i at which a value could start or end.
func nextEdge(text string, i int) int {
	if isEdge(text[i]) || i > 0 && text[i-1] == '\\' {
		return i + 1
	}
	for i++; i < len(text) && !isEdge(text[i]); {
		i++
	}
	return i
}

// Typographic quotes and dashes start with 0xE2 0x80 and end in 0x93 to 0x9D.
func isEdge(c byte) bool { return wordEnd[c] || c == 0xE2 || c >= 0x93 && c <= 0x9D }
