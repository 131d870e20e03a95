package gate

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// spelling is a text that stands for one of the event's secrets.
type spelling struct {
	text   string
	secret int
}

// spellingsOf returns a sorted list. The trie of a strings.Replacer would take twenty times the secrets' size.
func spellingsOf(secrets []redact.Secret) []spelling {
	const shortest = 4 // anything shorter would match inside ordinary words
	list := make([]spelling, 0, 4*len(secrets))
	for i, secret := range secrets {
		if value := secret.Value; len(value) >= shortest {
			// A placeholder maps to itself, so that no value is sought inside one.
			list = append(list, spelling{secret.Placeholder, i}, spelling{value, i})
			list = append(list, spelling{strings.ToLower(value), i}, spelling{strings.ToUpper(value), i})
		}
	}
	slices.SortFunc(list, func(a, b spelling) int { return cmp.Or(strings.Compare(a.text, b.text), a.secret-b.secret) })
	return slices.CompactFunc(list, func(a, b spelling) bool { return a.text == b.text })
}

// longestAt returns the longest spelling with which text starts, or an empty one.
func longestAt(list []spelling, text string) (longest spelling) {
	for n := 0; n < len(text) && len(list) > 0; n++ {
		list = list[sort.Search(len(list), func(i int) bool { return list[i].text[n] >= text[n] }):]
		list = list[:sort.Search(len(list), func(i int) bool { return list[i].text[n] > text[n] })]
		if len(list) > 0 && len(list[0].text) == n+1 {
			longest, list = list[0], list[1:]
		}
	}
	return longest
}

// scrub redacts text that the detectors took from the original event, where a
// secret may have lost its context or its case.
func (r *redaction) scrub(text string) string {
	text, _ = r.redactor.Text(r.replaceSpellings(text), r.known)
	return text
}

func (r *redaction) replaceSpellings(text string) string {
	if len(r.secrets) == 0 || text == "" {
		return text
	}
	if r.spellings == nil {
		r.spellings = spellingsOf(r.secrets)
	}
	var out strings.Builder
	for text != "" {
		found := longestAt(r.spellings, text)
		if found.text == "" {
			out.WriteByte(text[0])
		} else {
			out.WriteString(r.secrets[found.secret].Placeholder)
		}
		text = text[max(1, len(found.text)):]
	}
	return out.String()
}

// wordsOf yields each run of letters and digits, and each placeholder, with its offset.
func wordsOf(text string) iter.Seq2[int, string] {
	const opening = "[redacted:"
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return func(yield func(int, string) bool) {
		stop := 0 // the next "]" or space, which is sought once for all the openings before it
		for at := 0; at < len(text); {
			rest := text[at:]
			size := len(rest)
			if end := strings.IndexFunc(rest, apart); end >= 0 {
				size = end
			}
			if size == 0 && strings.EqualFold(rest[:min(len(rest), len(opening))], opening) {
				for stop = max(stop, at); stop < len(text) && strings.IndexByte("] \t\n\f\r", text[stop]) < 0; {
					stop++
				}
				if strings.HasPrefix(text[stop:], "]") {
					size = stop + 1 - at
				}
			}
			if size == 0 {
				_, size = utf8.DecodeRuneInString(rest)
			} else if !yield(at, rest[:size]) {
				return
			}
			at += size
		}
	}
}

// scrubPiece is scrub for text that was cut out of the original event. The cut may have
// gone through a secret, as when a password with an "@" in it is taken for an address.
func (r *redaction) scrubPiece(text string) string {
	if text = r.scrub(text); len(r.secrets) == 0 {
		return text
	}
	if r.pieces == nil {
		r.findPieces()
	}
	var out strings.Builder
	kept := 0
	for at, word := range wordsOf(text) {
		if secret, hidden := r.pieces[strings.ToLower(word)]; hidden {
			out.WriteString(text[kept:at] + r.secrets[secret].Placeholder)
			kept = at + len(word)
		}
	}
	return out.String() + text[kept:]
}

func (r *redaction) findPieces() {
	r.pieces = map[string]int{}
	for i, secret := range r.secrets {
		for _, word := range wordsOf(secret.Value) {
			r.pieces[strings.ToLower(word)] = i
		}
	}
	// What the redacted event shows anyway is no secret, and stays readable.
	shown := []string{r.event.Text, string(r.event.Args)}
	for _, step := range r.event.Steps {
		shown = append(shown, string(step.Args))
	}
	for _, text := range shown {
		for _, word := range wordsOf(text) {
			delete(r.pieces, strings.ToLower(word))
		}
	}
}

func (r *redaction) scrubFindings(findings []schema.Finding) []schema.Finding {
	for i := range findings {
		findings[i].Summary = r.scrub(findings[i].Summary)
	}
	return findings
}

func (r *redaction) scrubTargets(targets []record.Target) []record.Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Value = r.scrubPiece(targets[i].Value)
	}
	return targets
}
