package session

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// enclosed finds material between fences, tags or quotation marks.
var enclosed = regexp.MustCompile("(?s)```.*```|\"\"\".*\"\"\"|<[\\w-]+>.*</[\\w-]+>|\".{80,}\"|“.{80,}”")

// CutPasted splits a request that asks only to read into the user's own words and the material that it brings along.
// Material is empty for any other request.
func CutPasted(lex *lexicon.Lexicon, request string) (own, material string) {
	const shortestMaterial = 40
	request = strings.TrimSpace(request)
	if len(request) < shortestMaterial {
		return request, ""
	}
	if at := enclosed.FindStringIndex(request); at != nil && !strings.Contains(strings.TrimSpace(request[:at[0]]), "\n") {
		own, material = request[:at[0]]+"\n"+request[at[1]:], request[at[0]:at[1]]
		if len(material) >= shortestMaterial && onlyReads(briefly(lex, own)) {
			return own, material
		}
		return request, ""
	}
	// Nothing marks where such material ends, so the user's own words are only those before it, or only those after it.
	for _, separator := range [...]string{"\n\n", "\n", ": "} {
		if own, material, _ = strings.Cut(request, separator); len(material) >= shortestMaterial && introduces(lex, own, separator, material) {
			return own, material
		}
	}
	if last := strings.LastIndex(request, "\n\n"); last >= shortestMaterial {
		if closing := briefly(lex, request[last:]); onlyReads(closing) && pointsAtText(closing) && !opensWithRequest(lex, request) {
			return request[last:], request[:last]
		}
	}
	return request, ""
}

// briefly reads what is short enough to introduce some material.
func briefly(lex *lexicon.Lexicon, own string) []sentence {
	const longest = 600
	if len(own) > longest {
		return nil
	}
	return sentences(lex, own)
}

// introduces reports whether an opening asks only to read what follows it.
// Unless it points at that, what follows must not read as more of the request.
func introduces(lex *lexicon.Lexicon, opening, separator, material string) bool {
	turn := briefly(lex, opening)
	if !onlyReads(turn) || !slices.ContainsFunc(turn, func(s sentence) bool { return s.Ordered.Has(act.Read) || s.isQuestion() }) {
		return false
	}
	announced := strings.HasSuffix(strings.TrimSpace(opening), ":") || strings.HasSuffix(opening, "：")
	return announced || pointsAtText(turn) || separator == "\n\n" && len(turn) == 1 && !opensWithRequest(lex, material)
}

// pointsAtText reports whether the last sentence has a word such as "this", and no address that it could mean.
func pointsAtText(turn []sentence) bool {
	last := turn[len(turn)-1]
	return last.Marks.Has(lexicon.Deictic) && len(last.addresses) == 0
}

func opensWithRequest(lex *lexicon.Lexicon, s string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return slices.ContainsFunc(sentences(lex, text.Cut(line, 600)), func(s sentence) bool { return s.Ordered != 0 || s.Lead.Has(lexicon.Opener) })
}
