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
	// Words counts the words outside addresses, quotes and Names. Known are in the
	// lexicon, and Alien are plainly of another language.
	Words, Names, Known, Alien int
	// Negated holds the ranges of words that a refusal covers.
	Negated [][2]int
}

// Foreign reports whether the sentence seems to be in a language without a lexicon.
func (r Reading) Foreign() bool { return r.Known*4 < r.Words || r.Alien >= 2 && r.Alien >= r.Known }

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
	var afterVerb, afterAdjective bool
	clauseStart, cued, quotedCue, aside, refusing := true, false, false, false, false
	negation, emphasisEnd, cueEnd, phraseEnd := -1, -1, -1, 0
	for i := range words {
		word := &words[i]
		if word.Address {
			clauseStart, previous, afterVerb, afterAdjective = false, 0, false, false
			continue
		}
		found := l.find(word.Text, word.Hash)
		m, known, size := found.meaningAt(words, i)
		r.count(word, m, known, found != nil && found.alien)
		if i < phraseEnd {
			m.marks &^= Agreement // "make sure" agrees to nothing
		}
		inName := size == 1 && (word.Joined || word.Label) || i < phraseEnd && words[i-1].Joined
		phraseEnd = max(phraseEnd, i+size)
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
		if m.marks.Has(Cue) {
			cued, quotedCue, cueEnd = true, word.Quoted, i+size
		}
		// In "check mail" and "the double charge?", the last word is no verb.
		noun := previous.Has(Determiner) || !word.Pause && (afterVerb || afterAdjective && (i+1 == len(words) || words[i+1].Pause))
		afterVerb, afterAdjective = m.verb != 0 && !noun && size == 1, previous.Has(Determiner) && !known
		if m.idiom != 0 && !noun && !inName && !aside && !word.Quoted && negation < 0 && (clauseStart || i == cueEnd) {
			r.Wanted |= m.idiom
		}
		switch acts := m.verb | m.participle; {
		case acts == 0 || noun || inName:
		case negation >= 0:
			r.Refused |= m.verb
			refusing = refusing || m.verb != 0
		default:
			r.Mentioned |= acts
			if cued && (!word.Quoted || quotedCue) {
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

func (r *Reading) count(word *text.Word, m meaning, known, alien bool) {
	switch {
	case word.Quoted:
	case known && (len(word.Text) > 2 || m.marks.Has(Common)): // short words are shared by many languages
		r.Words, r.Known = r.Words+1, r.Known+1
	case word.Name || word.Joined:
		r.Names++
	default:
		if r.Words++; alien || !isASCII(word.Text) {
			r.Alien++
		}
	}
}

func isASCII(word string) bool {
	for i := range len(word) {
		if word[i] > '~' {
			return false
		}
	}
	return true
}

// meaningAt joins the meanings of a word and of the phrases that start with it.
func (e *entry) meaningAt(words []text.Word, i int) (m meaning, known bool, size int) {
	if e == nil {
		return m, false, 1
	}
	if m, size = e.meaning, 1; i+1 == len(words) || e.seconds&bitOf(words[i+1].Text) == 0 {
		return m, m != meaning{}, size
	}
	literal := false
	for j := range e.phrases {
		p := &e.phrases[j]
		if p.gap {
			if p.startsAt(words, i+2) || p.startsAt(words, i+3) || p.startsAt(words, i+4) {
				m.idiom |= p.idiom
			}
		} else if end := i + 1 + len(p.rest); p.startsAt(words, i+1) {
			literal = literal || p.idiom == 0
			// In "make sure" and "give me", the first word does not ask for what it does alone.
			if size == 1 && (p.marks.Has(Cue) || p.verb != 0) {
				m.verb = 0
			}
			m.add(p.meaning)
			size = max(size, end-i)
		}
	}
	known = m != meaning{}
	if literal {
		m.idiom = 0 // "tell me" and "thank you" send nothing
	}
	return m, known, size
}

// startsAt reports whether the phrase's rest begins at words[from].
func (p *phrase) startsAt(words []text.Word, from int) bool {
	end := from + len(p.rest)
	return (end == len(words) || end < len(words) && !p.final) &&
		slices.EqualFunc(p.rest, words[from:end], func(want string, word text.Word) bool { return want == word.Text && !word.Tied })
}
