package formats

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// maxLead caps how far from a keyword, and from each other, the pieces of a match are sought.
const maxLead = 512

// compile drops the pattern's demands on what surrounds a secret, and works out
// the cheap tests that spare most runs of it. A test compiles every rule.
func (r *Rule) compile() {
	tree, err := syntax.Parse(r.source, syntax.Perl)
	if err != nil {
		panic("redact: the pattern of " + r.Kind + ": " + err.Error())
	}
	parts := trimBoundaries(tree)
	tree = &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}

	starts, _ := prefixes(tree)
	r.anchored = !slices.ContainsFunc(starts, func(start string) bool {
		return !slices.ContainsFunc(r.Keywords, func(keyword string) bool {
			return strings.HasPrefix(start, keyword)
		})
	})
	r.starts, r.first = starts, new(shape.Class)
	for _, start := range starts {
		if start == "" {
			r.first = shape.Token
			break
		}
		r.first = r.first.With(start[:1] + strings.ToUpper(start[:1]))
	}
	r.body = new(shape.Class)
	r.findBody(tree, 0)
	r.reach = width(tree)
	r.pattern = regexp.MustCompile(`^(?:` + tree.String() + `)`)
	r.tail = shape.Ident.With("-")
	if r.body['/'] {
		r.tail = r.tail.With("+/=")
	}
}

func trimBoundaries(tree *syntax.Regexp) []*syntax.Regexp {
	if tree.Op != syntax.OpConcat {
		return []*syntax.Regexp{tree}
	}
	parts := tree.Sub
	if isBoundary(parts[0]) {
		parts = parts[1:]
	}
	if isBoundary(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	return parts
}

// isBoundary recognises \b, and a choice such as "a quote, a space or the end".
func isBoundary(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpWordBoundary, syntax.OpBeginText, syntax.OpEndText:
		return true
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, isBoundary)
	}
	return false
}

// prefixes returns lower-case strings, one of which starts every match, and
// whether they are the whole of it.
func prefixes(re *syntax.Regexp) (starts []string, whole bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{strings.ToLower(string(re.Rune))}, true
	case syntax.OpEmptyMatch, syntax.OpWordBoundary:
		return []string{""}, true
	case syntax.OpCapture:
		return prefixes(re.Sub[0])
	case syntax.OpQuest:
		starts, whole = prefixes(re.Sub[0])
		return append(starts, ""), whole
	case syntax.OpCharClass:
		for c := range unicode.MaxASCII {
			if inClass(re, c) {
				starts = append(starts, string(unicode.ToLower(c)))
			}
		}
		if len(starts) <= 8 {
			return starts, true
		}
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			more, all := prefixes(sub)
			starts, whole = append(starts, more...), whole && all
		}
		return starts, whole
	case syntax.OpConcat:
		return joinPrefixes(re.Sub)
	}
	return []string{""}, false
}

func joinPrefixes(parts []*syntax.Regexp) ([]string, bool) {
	starts := []string{""}
	for _, part := range parts {
		ends, whole := prefixes(part)
		var joined []string
		for _, start := range starts {
			for _, end := range ends {
				joined = append(joined, start+end)
			}
		}
		if starts = joined; !whole || len(starts) > 64 {
			return starts, false
		}
	}
	return starts, true
}

// findBody notes the longest run of one class that every match must have.
func (r *Rule) findBody(re *syntax.Regexp, lead int) {
	switch re.Op {
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			r.findBody(sub, lead)
			lead += width(sub)
		}
	case syntax.OpAlternate:
		r.findSharedBody(re.Sub, lead)
	case syntax.OpRepeat:
		if re.Sub[0].Op == syntax.OpCharClass && re.Min > r.bodyLen {
			r.bodyLen, r.bodyLead = re.Min, min(lead, maxLead)
			for c := range unicode.MaxASCII {
				r.body[c] = inClass(re.Sub[0], c)
			}
		}
	}
}

// findSharedBody notes the run that every one of several choices has.
func (r *Rule) findSharedBody(choices []*syntax.Regexp, lead int) {
	var body shape.Class
	bodyLen, bodyLead := maxLead, 0
	for _, choice := range choices {
		one := Rule{body: new(shape.Class)}
		one.findBody(choice, lead)
		bodyLen, bodyLead = min(bodyLen, one.bodyLen), max(bodyLead, one.bodyLead)
		for c := range body {
			body[c] = body[c] || one.body[c]
		}
	}
	if bodyLen > r.bodyLen {
		*r.body, r.bodyLen, r.bodyLead = body, bodyLen, bodyLead
	}
}

// width is the length of the longest match, with maxLead for each open-ended repeat.
func width(re *syntax.Regexp) int {
	sum, longest := 0, 0
	for _, sub := range re.Sub {
		n := width(sub)
		sum, longest = sum+n, max(longest, n)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpAlternate:
		return longest
	case syntax.OpStar, syntax.OpPlus:
		return maxLead
	case syntax.OpRepeat:
		if re.Max < 0 {
			return maxLead
		}
		return re.Max * sum
	}
	return sum
}

func inClass(class *syntax.Regexp, c rune) bool {
	for bounds := range slices.Chunk(class.Rune, 2) {
		if bounds[0] <= c && c <= bounds[1] {
			return true
		}
	}
	return false
}
