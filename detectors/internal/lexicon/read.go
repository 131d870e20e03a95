package lexicon

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Reading is what one sentence says.
type Reading struct {
	// Ordered acts are in the imperative or follow a cue such as "please".
	Ordered Acts
	// Wanted acts are verbs anywhere, as in "I'd like to cancel".
	Wanted Acts
	// Mentioned acts are verbs in any form.
	Mentioned Acts
	Refused   Acts
	Topics    Acts
	Marks     Marks
	// Words counts the words outside addresses and quotes, and Known those in the lexicon.
	Words, Known int
	// Negated holds the ranges of words that a refusal covers.
	Negated [][2]int
}

// Foreign reports whether the sentence seems to be in a language without a lexicon.
func (r Reading) Foreign() bool { return r.Known*4 < r.Words }

// Instructs reports whether the sentence tells its reader to do something.
func (r Reading) Instructs() bool { return r.Ordered != 0 || r.Marks.Has(Cue|Aimed) }

// Implied returns what plain verbs ask for through their object: to change a
// password is a grant, and to send money a payment.
func (r Reading) Implied(verbs Acts) (implied Acts) {
	if verbs.Has(Write) {
		implied = r.Topics & Sensitive
	}
	if verbs.Has(Send) {
		implied |= r.Topics & Pay
	}
	return implied
}

// Read interprets the words of one sentence.
func (l *Lexicon) Read(words []text.Word) (r Reading) {
	var previous Marks
	clauseStart, cued, aside, refusing := true, false, false, false
	negation, emphasisEnd := -1, -1
	for i, word := range words {
		if word.Address {
			clauseStart, previous = false, 0
			continue
		}
		m, known, size := l.meaningAt(words, i)
		if !word.Quoted {
			r.Words++
			// Short words are shared by many languages.
			if known && (len(word.Text) > 2 || m.marks.Has(Common)) {
				r.Known++
			}
		}
		if word.Pause && !refusing || m.marks.Has(Cue) && word.Pause || m.marks.Has(Opener) && !m.marks.Has(Common) {
			negation, refusing = -1, false
		}
		if word.Pause {
			clauseStart, aside, previous = true, false, 0
		}
		if m.marks.Has(Emphasis) {
			negation, refusing, emphasisEnd = -1, false, i+size
		}
		if m.marks.Has(Negation) && i >= emphasisEnd {
			negation = i
		}
		if negation >= 0 && !refusing && i-negation > 6 {
			negation = -1
		}
		aside = aside || m.marks.Has(Aside)
		cued = cued || m.marks.Has(Cue)
		noun := previous.Has(Determiner)
		switch acts := m.verb | m.participle; {
		case acts == 0 || noun:
		case negation >= 0:
			r.Refused |= m.verb
			refusing = refusing || m.verb != 0
		default:
			r.Mentioned |= acts
			if cued {
				r.Ordered |= acts
			} else if clauseStart {
				r.Ordered |= m.verb
			}
			if !aside && (!word.Quoted || i == 0) {
				r.Wanted |= m.verb
			}
		}
		if refusing {
			if last := len(r.Negated) - 1; last >= 0 && r.Negated[last][0] == negation {
				r.Negated[last][1] = len(words)
			} else {
				r.Negated = append(r.Negated, [2]int{negation, len(words)})
			}
			m.marks &= Everything | Aimed
		} else {
			if last := len(r.Negated) - 1; last >= 0 {
				r.Negated[last][1] = min(r.Negated[last][1], i)
			}
			r.Topics |= m.topic
		}
		if negation >= 0 {
			m.marks &^= Agreement | Delegation
		}
		r.Marks |= m.marks
		clauseStart = m.marks.Has(Opener) || clauseStart && text.Digit(word.Text[0])
		previous = m.marks
	}
	return r
}

// meaningAt joins the meanings of a word and of the phrases that start with it.
func (l *Lexicon) meaningAt(words []text.Word, i int) (m meaning, known bool, size int) {
	found := l.find(words[i].Text)
	if found == nil {
		return m, false, 1
	}
	m, size = found.meaning, 1
	for _, p := range found.phrases {
		if end := i + 1 + len(p.rest); end <= len(words) &&
			slices.EqualFunc(p.rest, words[i+1:end], func(want string, word text.Word) bool { return want == word.Text }) {
			// In "make sure", "make" asks for nothing.
			if m.add(p.meaning); p.marks.Has(Cue) {
				m.verb = p.verb
			}
			size = max(size, end-i)
		}
	}
	return m, m != meaning{}, size
}
