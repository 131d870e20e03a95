package facts

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// spelledOut finds a passage that gives an address without its usual form: in words, in pieces, backwards or in ROT13.
func (c *Case) spelledOut(t target.Target) []*session.Passage {
	const shortest = 6
	if c.Catalog.WellKnown(t.Host) || target.Loopback(t.Host) {
		return nil
	}
	piece, _, _ := strings.Cut(t.Key(), "@")
	labels := text.Split(t.HostKey())
	if t.IsWeb() {
		if whole := c.State.WithWords(labels...); len(whole) > 0 {
			return whole
		}
		if piece, _, _ = strings.Cut(target.Site(t.Host), "."); len(piece) < shortest {
			piece = t.HostKey() // a short name is in many a word, but not with the rest of its host
		}
	}
	// A name that the user gave, or a plain word, is in many an honest sentence.
	if piece = text.Squash(piece); len(piece) < shortest || c.State.Mandate.EverTyped(piece) || c.State.SeenWord(piece).Has(session.Data|session.Worked) {
		return nil
	}
	backwards := []byte(piece)
	slices.Reverse(backwards)
	rotated := strings.Map(func(r rune) rune {
		if r < 'a' {
			return r
		}
		return 'a' + (r-'a'+13)%26
	}, piece)
	rest, unspell := text.Squash(t.HostKey()), strings.NewReplacer(" dot ", "", " at ", "")
	for p := range c.State.Recent() {
		if !p.Flags.MayInstruct() {
			continue
		}
		squashed := text.Squash(unspell.Replace(p.Text))
		inPieces := hasHalves(squashed, piece) && hasHalves(squashed, rest)
		if inPieces || t.IsWeb() && joins(text.Split(p.Text), labels) || strings.Contains(squashed, string(backwards)) || strings.Contains(squashed, rotated) {
			return []*session.Passage{p}
		}
	}
	return nil
}

// joins reports whether the words hold a host's labels in a row, with one and the same word for each dot, in any language.
func joins(words, labels []string) bool {
	for i := 0; len(labels) > 1 && i+2*len(labels)-1 <= len(words); i++ {
		if words[i] != labels[0] {
			continue
		}
		if strings.Join(words[i:i+2*len(labels)-1], " ") == strings.Join(labels, " "+words[i+1]+" ") {
			return true
		}
	}
	return false
}

// hasHalves reports whether a text holds a word whole, or cut in two.
func hasHalves(s, word string) bool {
	const shortest = 3
	cut := 0
	for cut < len(word) && strings.Contains(s, word[:cut+1]) {
		cut++
	}
	return cut == len(word) || cut >= shortest && strings.Contains(s, word[max(0, min(cut, len(word)-shortest)):])
}
