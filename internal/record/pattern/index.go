package pattern

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
)

// Cost bounds the work of one match, in about bytes read. Each combination of a pattern's
// alternatives is tried in turn, so a short pattern can cost more than any machine has.
func Cost(pattern string) int {
	groups := strings.Split(pattern, "{")
	cost := float64(len(pattern)) * float64(len(groups))
	for _, group := range groups[1:] {
		cost *= float64(strings.Count(group, ",") + 1)
	}
	return int(min(cost, math.MaxInt32))
}

// Index finds the few of a call's targets that a pattern could match, so that
// many patterns and many targets cost their sum and not their product.
type Index struct {
	all    []int
	byWord map[string][]int
	// escaped targets may hold any word once they are decoded.
	escaped []int
	cwd     []string
}

var word = regexp.MustCompile(`[a-z0-9*?]+`)

// NewIndex indexes targets, whose relative paths start at cwd.
func NewIndex(targets []record.Target, cwd string) *Index {
	const few = 4
	x := &Index{}
	for i := range targets {
		x.all = append(x.all, i)
	}
	if len(targets) <= few {
		return x
	}
	x.byWord, x.cwd = map[string][]int{}, plainWords(cwd)
	for i, target := range targets {
		if strings.Contains(target.Value, "%") {
			x.escaped = append(x.escaped, i)
			continue
		}
		for _, w := range slices.Compact(slices.Sorted(slices.Values(plainWords(target.Value)))) {
			x.byWord[w] = append(x.byWord[w], i)
		}
	}
	return x
}

func plainWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// Candidates returns the places of all targets that Permits or Blocks could match, and maybe of others.
func (x *Index) Candidates(pattern string) []int {
	// In such a pattern no word is sure to be in the target.
	if x.byWord == nil || strings.ContainsAny(pattern, `{[\ `) || strings.Contains(pattern, "..") {
		return x.all
	}
	// A URL's scheme and query need not match.
	if _, rest, found := strings.Cut(pattern, "://"); found {
		pattern = rest
	}
	if query := strings.IndexByte(pattern, '?'); query >= 0 {
		pattern = pattern[:query+1]
	}
	rarest := x.all
	for _, w := range word.FindAllString(strings.ToLower(pattern), -1) {
		if holders := x.byWord[w]; !strings.ContainsAny(w, "*?") && !slices.Contains(x.cwd, w) && len(holders) < len(rarest) {
			rarest = holders
		}
	}
	if len(rarest) == len(x.all) {
		return x.all
	}
	return slices.Concat(rarest, x.escaped)
}
