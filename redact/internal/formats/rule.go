package formats

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// near is how far from its keyword a secret is sure to be found.
const near = 512

// Rule is one format of secret.
type Rule struct {
	Kind     string
	Keywords []string // in lower case; the rule is tried only where one occurs

	source     string
	group      int
	neverGlued bool // its prefix ends ordinary words, as "sk-" does "task-"

	once     sync.Once
	pattern  *regexp.Regexp
	anchored bool         // every match starts at a keyword
	starts   []string     // of a match, in lower case
	first    *shape.Class // their first bytes
	reach    int
	tail     *shape.Class
	// Every match has bodyLen bytes of body, at most bodyLead bytes from its start.
	body              *shape.Class
	bodyLen, bodyLead int
}

// Try reports to found the secrets that the keyword text[at:end] leads to. It
// returns the position before which this rule need not be tried again. With
// open, a match that the end of text cuts short counts too.
func (r *Rule) Try(text string, at, end int, open bool, found func(start, end int)) int {
	r.once.Do(r.compile)
	if r.anchored {
		return r.tryAt(text, at, end, open, found)
	}
	// The keyword only has to be near: "twilio" on one line, the key on another.
	from, to := max(0, at-near), min(len(text), at+3*near)
	if r.bodyLen > 0 && r.body.Run(shape.Clip(text, to, r.bodyLead+r.bodyLen), from, r.bodyLen) < 0 {
		return at + 2*near
	}
	for i := r.first.Until(text[:to], from); i < to; i = r.first.Until(text[:to], i) {
		if n := r.startAt(text, i); n >= 0 {
			i = max(i+1, r.tryAt(text, i, i+n, false, found))
		} else {
			i++
		}
		from = i
	}
	return max(at+2*near, from-near)
}

// startAt returns the length of the prefix with which a match could start at i, or -1.
// Short prefixes turn up by chance, so they must start a word and count for nothing.
func (r *Rule) startAt(text string, i int) int {
	for _, start := range r.starts {
		if len(start) < 4 && shape.Glued(text, i) || !strings.EqualFold(shape.Clip(text, i, len(start))[i:], start) {
			continue
		}
		if len(start) < 4 {
			return 0
		}
		return len(start)
	}
	return -1
}

// tryAt matches the pattern at one place, where text[at:end] is its prefix.
func (r *Rule) tryAt(text string, at, end int, open bool, found func(start, end int)) int {
	if r.neverGlued && shape.Glued(text, at) {
		return at
	}
	mayBeCut := open && len(text)-at < r.reach
	if !mayBeCut && r.bodyLen > 0 && r.body.Run(shape.Clip(text, at, r.bodyLead+r.bodyLen), at, r.bodyLen) < 0 {
		return at
	}
	input := &byteReader{text: text[at:]}
	if match := r.pattern.FindReaderSubmatchIndex(input); match != nil {
		return r.accept(text, at, match, end-at, found)
	}
	if open && input.read > len(input.text) {
		r.acceptCut(text, at, end, found)
	}
	// Skipping half of a long failure keeps a text made of keywords linear.
	if input.read > 48 {
		return at + input.read/2
	}
	return at
}

// accept reports the secret in a match, with whatever tail makes it longer than
// expected, unless it is something else. It returns where the secret ends.
func (r *Rule) accept(text string, base int, match []int, keywordLen int, found func(start, end int)) int {
	from, start, exact := base+match[0], base+match[0], base+match[1]
	// Without a stated group the secret is the first one, unless that is a mere piece of the match.
	if group := max(r.group, 1); 2*group < len(match) && match[2*group+1]-match[2*group] >= max(r.bodyLen, 8) {
		start, exact = base+match[2*group], base+match[2*group+1]
	}
	end := exact
	if text[exact-1] != '=' {
		end = r.tail.Skip(text, exact)
	}
	secret, glued := text[start:end], shape.Glued(text, from)
	named := start > from
	switch {
	case named && (glued && shape.Lower[text[from]] || namesAnID(text[from:start]) && !strings.HasSuffix(r.Kind, "-id")):
	case (named || glued || end > exact || r.body['_'] || r.body['-']) && shape.Wordy(text[start:exact]):
	case !named && (glued || end > exact || shape.Base64.At(text, start-1) || shape.Base64.At(text, end)) && r.byChance(text, start, end, keywordLen, glued):
	default:
		found(start+hostLen(secret), end)
	}
	return end
}

// byChance reports whether a match without clean edges is better explained as a
// piece of encoded data, or of a name that ends like the rule's prefix.
func (r *Rule) byChance(text string, start, end, keywordLen int, glued bool) bool {
	secret := text[start:end]
	switch {
	case keywordLen >= 6 || keywordLen > 0 && strings.Contains(secret, "."):
		return false
	case !shape.Alnum.All(secret[:min(len(secret), max(keywordLen, 5))]):
		return glued && keywordLen < 5 && r.bodyLen < 30 && !shape.Upper.Any(secret)
	}
	around := shape.Base64.Skip(shape.Clip(text, start, 200), start) - shape.Base64.Back(text, start, start-200)
	return glued && keywordLen < 4 || around > r.bodyLen+64
}

// acceptCut reports the last token of text, which a pattern was still matching.
func (r *Rule) acceptCut(text string, at, keywordEnd int, found func(start, end int)) {
	start := shape.Token.Back(text, len(text), at)
	if sign := strings.IndexByte(strings.TrimRight(text[start:], "="), '='); sign >= 0 {
		start += sign + 1
	}
	rest := text[max(start, keywordEnd):]
	if len(rest) >= 4 && !shape.Wordy(rest) && !shape.Glued(text, at) && (start == at || shape.Random(rest, 8) && r.body.All(rest)) {
		found(start+hostLen(text[start:]), len(text))
	}
}

func namesAnID(context string) bool {
	name := strings.TrimRight(context, " \t\r\n\"'`:=>,")
	if strings.HasSuffix(name, "Id") {
		return true
	}
	name = strings.ToLower(name)
	for _, ending := range [...]string{"_id", "-id", " id", ".id", "uuid", "sha", "sha256", "hash", "commit", "digest", "checksum", "version"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// hostLen is the length of the scheme and host of a webhook URL, which stay readable.
func hostLen(secret string) int {
	if i := strings.Index(secret, ".com/"); i >= 0 && i+5 < len(secret) {
		return i + 5
	}
	return 0
}

// byteReader lets a match run without a window, and tells how far it looked.
// The patterns are ASCII, so bytes will do for runes.
type byteReader struct {
	text string
	read int
}

func (b *byteReader) ReadRune() (rune, int, error) {
	if b.read++; b.read > len(b.text) {
		return 0, 0, io.EOF
	}
	return rune(b.text[b.read-1]), 1, nil
}
