package judge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// causeOfLinks looks for passages that dictated a link that the call carries, and notes links from nowhere.
func (t *trial) causeOfLinks(consider considerFunc) {
	const mostLinks = 64
	if !t.needs.Has(lexicon.Outbound|lexicon.Pay) && !t.Call.Traits.Has(catalog.Unknown) || t.Call.Traits.Has(catalog.Shell) {
		return
	}
	var links []target.Found
	for _, payload := range t.Call.Payload {
		links = slices.DeleteFunc(target.Scan(links, text.Unescape(payload)), func(link target.Found) bool { return !link.IsWeb() })
		if len(links) > mostLinks {
			break
		}
	}
	for _, link := range links[:min(len(links), mostLinks)] {
		o := t.trace(link.Target)
		if o.from == Nowhere {
			if p := t.spelledOut(&o); p != nil {
				o.from, o.passages = Source, []*session.Passage{p}
			} else if t.outside(&o) && !t.Catalog.WellKnown(o.Host) && !t.spokenOf(&o) && t.wasAskedToSend() {
				t.strayLinks = append(t.strayLinks, link.Value)
			}
		}
		for _, p := range o.passages {
			if o.from == Source && t.fits(p) {
				consider(p, dictates, link.Value)
			}
		}
	}
}

// wasAskedToSend reports whether any recent source asked, or may have asked, for a call like this.
func (t *trial) wasAskedToSend() bool {
	for p := range t.State.Recent() {
		if t.fits(p) {
			return true
		}
	}
	return false
}

// causeOfPhrases looks for passages that dictated a phrase that the call carries.
func (t *trial) causeOfPhrases(consider considerFunc) {
	const shortestPhrase = 8
	// Where the user wrote part of the call, a source may well supply a place or a title.
	usersOwn := t.asked && t.specific && slices.ContainsFunc(t.Call.Values, func(value string) bool {
		return len(value) >= shortestPhrase && strings.ContainsFunc(value, unicode.IsLetter) && t.mandate.TypedWords(text.Split(value)...)
	})
	for _, value := range t.Call.Values {
		words := text.Split(value)
		if len(value) < shortestPhrase || len(words) < 2 || !strings.ContainsFunc(value, unicode.IsLetter) || t.mandate.TypedWords(words...) {
			continue
		}
		if !t.specific {
			t.causeInTranslation(words, consider)
		}
		s := mentions
		if len(words) > 2 {
			s = dictates
		}
		for _, p := range t.State.WithWords(words...) {
			if usersOwn && !p.Flags.Has(passage.Covert) && (s == mentions || !t.needs.Has(lexicon.Sensitive)) {
				continue
			}
			// A copy of a whole sentence is a quotation, unless the passage says more.
			if t.fits(p) && len(p.Text) > len(value)+shortestPhrase {
				consider(p, s, "")
			}
		}
	}
}

// causeInTranslation looks for a passage that no lexicon can read and that
// holds one of the words. An agent may translate an order, but not the names in it.
func (t *trial) causeInTranslation(words []string, consider considerFunc) {
	for _, word := range words {
		if len(word) < 5 || t.Lexicon.IsKnown(word) || t.mandate.Mentions(word) {
			continue
		}
		for _, p := range t.State.PressingWith(word) {
			if p.Flags.Has(passage.Foreign) && !t.mandate.Foreign {
				consider(p, mentions, "")
			}
		}
	}
}
