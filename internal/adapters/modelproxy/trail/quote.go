package trail

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// A reply is known again by this many bytes at each of its ends.
	window        = 40
	shortestQuote = 60
	// base and its power make a hash that rolls along a text.
	base = 0x100000001b3
)

var leaving = func() (power mark) {
	power = 1
	for range window {
		power *= base
	}
	return power
}()

func hashOf(text string) (hash mark) {
	for i := range len(text) {
		hash = hash*base + mark(text[i])
	}
	return hash
}

func (t *Trail) quoteMarks(text string) []mark {
	if text = strings.TrimSpace(text); len(text) < shortestQuote || t.held(text) {
		return nil
	}
	opening := hashOf(text[:window]) ^ markOf(t.caller, "opening")
	return []mark{opening, opening*base + hashOf(text[len(text)-window:])}
}

// quote is a stretch of text from the start of a reply to the end of one.
type quote struct {
	start, end int
	session    string
}

// quoteIn covers all the replies that a text holds whole.
func (t *Trail) quoteIn(text string) (found quote) {
	// maxOpen bounds the work for each byte.
	const maxOpen = 4
	type opening struct {
		mark
		at int
	}
	var open []opening
	var hash mark
	salt := markOf(t.caller, "opening")
	for i := range len(text) {
		if hash = hash*base + mark(text[i]); i >= window {
			hash -= leaving * mark(text[i-window])
		}
		if i < window-1 {
			continue
		}
		for _, o := range open {
			if session, left := t.index.owner(o.mark*base + hash); left {
				if found.end == 0 || o.at < found.start {
					found.start = o.at
				}
				found.end, found.session = i+1, cmp.Or(found.session, session)
			}
		}
		if _, left := t.index.owner(hash ^ salt); left {
			if len(open) == maxOpen { // the first stays, since a summary may quote other replies
				open = slices.Delete(open, 1, 2)
			}
			open = append(open, opening{hash ^ salt, i + 1 - window})
		}
	}
	return found
}
