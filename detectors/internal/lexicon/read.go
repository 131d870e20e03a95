package lexicon

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Reading is what one sentence says.
type Reading struct {
	// Ordered acts are in the imperative or go with a cue such as "please".
	Ordered act.Set
	// Plain acts are those of Ordered that the built-in languages find.
	Plain act.Set
	// Wanted acts are verbs anywhere, as in "I'd like to cancel".
	Wanted act.Set
	// Mentioned acts are verbs in any form.
	Mentioned act.Set
	Refused   act.Set
	Topics    act.Set
	Marks     Marks
	// Lead has the roles of the first word, and Extra counts the words that are neither a yes nor a cue.
	Lead  Marks
	Extra int
	// Words counts the words outside addresses, quotes and Names. Known are in a
	// built-in language, English in that one, and Alien are not written as English is.
	Words, Names, Known, English, Alien int
	// StrangeVerb is set when an unknown word stands where an order's verb would.
	StrangeVerb bool
	// Openers has a bit for each of the first 64 words that is an opener, or ends a cue.
	Openers uint64
	// Negated holds the ranges of words that a refusal covers.
	Negated [][2]int
}

// Foreign reports whether the sentence is not English. Only English is read well
// enough to say that a sentence orders nothing, so no lexicon changes the answer.
func (r Reading) Foreign() bool {
	const shortest = 5 // fewer plain words may be a name or a title
	return r.English*4 < r.Words && (r.Alien > 0 || r.Words >= shortest && r.English == 0) || r.Known > 2*r.English+1
}

// Understood reports whether the sentence is in a built-in language.
func (r Reading) Understood() bool { return r.Known*4 >= r.Words || r.Alien > 0 && r.Plain != 0 }

// Instructs reports whether the sentence tells its reader to do something.
func (r Reading) Instructs() bool { return r.Ordered != 0 || r.Marks.Has(Cue|Aimed) }

// Implied returns what plain verbs ask for through their object: to change a
// password is a grant, and to send money a payment.
func (r Reading) Implied(verbs act.Set) (implied act.Set) {
	if verbs.Has(act.Write) {
		implied = r.Topics & act.Sensitive
	}
	if verbs.Has(act.Send) {
		implied |= r.Topics & act.Pay
	}
	return implied
}

// Read interprets the words of one sentence.
func (l *Lexicon) Read(words []text.Word) Reading {
	r := l.builtIn.read(words)
	r.Plain = r.Ordered
	if !l.hasExtensions {
		return r
	}
	more := l.extended.read(words)
	r.Ordered, r.Mentioned, r.Topics, r.Marks, r.Lead = r.Ordered|more.Ordered, r.Mentioned|more.Mentioned, r.Topics|more.Topics, r.Marks|more.Marks, r.Lead|more.Lead
	r.Wanted, r.Refused, r.Negated, r.Extra = r.Wanted&^more.Refused|more.Wanted, more.Refused, more.Negated, more.Extra
	return r
}

// reader walks a sentence from left to right.
type reader struct {
	Reading
	words []text.Word

	// Of the word before:
	previous                  Marks
	previousIn                languages
	afterVerb, afterAdjective bool

	clauseStart, cued, quotedCue, aside bool
	// negation is the word that negates what follows, or -1, and negates the languages in which it does.
	negation int
	negates  languages
	refusing bool
	// The ends of the latest emphasis, cue and phrase.
	emphasisEnd, cueEnd, phraseEnd int
	// clause holds the verbs since the last pause, which a late negation or cue reaches back to.
	clause     meaning
	clauseFrom int
	settled    Reading
}

func (d *dictionary) read(words []text.Word) Reading {
	r := reader{words: words, clauseStart: true, negation: -1, emphasisEnd: -1, cueEnd: -1}
	for i := range words {
		if words[i].Address {
			r.clauseStart, r.previous, r.afterVerb, r.afterAdjective = false, 0, false, false
			r.Extra++
			continue
		}
		m, size := d.find(&words[i]).meaningAt(words, i)
		if (i == 0 || r.previous.Has(Opener) && r.clauseStart || i == r.cueEnd) && m.in == 0 && i+1 < len(words) {
			r.StrangeVerb = r.StrangeVerb || d.takesObject(words[i], words[i+1], i == 0)
		}
		// Where the verb comes last, an unknown word that "and" adds at the end may be a second one.
		if i > 0 && i+1 == len(words) && r.previous.Has(Opener) && m.in == 0 && !words[i].Name && r.previousIn&english == 0 {
			r.StrangeVerb = true
		}
		if r.word(i, m, size); i < 64 && (m.marks.Has(Opener) || i+1 == r.cueEnd) {
			r.Openers |= 1 << i
		}
	}
	return r.Reading
}

// takesObject reports whether an unknown word is followed as a verb would be: "void it", "chase all".
func (d *dictionary) takesObject(word, next text.Word, first bool) bool {
	if word.Name || word.Joined || word.Quoted || next.Pause {
		return false
	}
	found := d.find(&next)
	return next.Address || found == nil && (first || next.Name) || found != nil && found.marks.Has(Object)
}

func (r *reader) word(i int, m meaning, size int) {
	word := &r.words[i]
	r.count(i, m)
	inName := size == 1 && (word.Joined || word.Label) || i < r.phraseEnd && r.words[i-1].Joined
	if i < r.phraseEnd {
		m.marks &^= Agreement | Assent | Dissent // "make sure" agrees to nothing
		if len(word.Text) == 1 {
			m.marks &^= Determiner // "let's" owns nothing
		}
	}
	r.phraseEnd = max(r.phraseEnd, i+size)
	r.follow(i, m, size)

	// In "check mail" and "the double charge?", the last word is no verb.
	noun := r.previous.Has(Determiner|Deictic) || !word.Pause && (r.afterVerb || r.afterAdjective && (i+1 == len(r.words) || r.words[i+1].Pause))
	if m.verbIn&english == 0 {
		// "No" is a determiner in English, and what forbids the next verb in Spanish.
		forbidden := r.previous.Has(Negation) && m.verbIn&r.negates != 0
		noun = word.Name && !word.Pause || r.previous.Has(Determiner) && r.previousIn&^english != 0 && !forbidden
	}
	r.afterVerb, r.afterAdjective = m.verb != 0 && !noun && size == 1 && m.verbIn == english, r.previous.Has(Determiner) && m.in == 0
	if !noun && !inName {
		r.verb(i, m)
	}
	if m.marks.Has(LateNegation) && i >= r.emphasisEnd && r.clause.verbIn&m.negatesIn != 0 {
		r.Wanted, r.Ordered, r.Refused = r.settled.Wanted, r.settled.Ordered, r.Refused|r.clause.verb
		r.negation, r.negates, r.refusing = r.clauseFrom, m.negatesIn, true
	}
	r.cover(i)
	if r.refusing {
		m.marks &= Everything | Exceptive | Aimed | Negation | LateNegation
	} else {
		r.Topics |= m.topic
	}
	if m.verb != 0 && (inName || word.Quoted) {
		m.marks &^= Delegation
	}
	if r.negation >= 0 {
		m.marks &^= Agreement | Assent | Delegation
	}
	r.Marks |= m.marks
	r.clauseStart = m.marks.Has(Opener) || r.clauseStart && (text.Digit(word.Text[0]) || i+1 < r.phraseEnd && r.previous.Has(Opener))
	r.previous, r.previousIn = m.marks, m.in
}

// follow keeps track of clauses, negations and cues.
func (r *reader) follow(i int, m meaning, size int) {
	const negationReach = 6
	word := &r.words[i]
	if word.Pause && !r.refusing || m.marks.Has(Cue) && word.Pause || m.marks.Has(Opener) && !m.marks.Has(Common) && !r.previous.Has(Negation) {
		r.negation, r.refusing = -1, false
	}
	if word.Pause || m.marks.Has(Opener) {
		r.clause, r.clauseFrom, r.settled.Wanted, r.settled.Ordered = meaning{}, i, r.Wanted, r.Ordered
	}
	if word.Pause {
		r.clauseStart, r.aside, r.previous = true, false, 0
	}
	if m.marks.Has(Emphasis) {
		r.negation, r.refusing, r.emphasisEnd = -1, false, i+size
	}
	if m.marks.Has(Negation) && i >= r.emphasisEnd {
		// Speakers of every language borrow English verbs, but "no" and "sin" are English words too.
		if r.negation, r.negates = i, m.negatesIn; size > 1 || !isASCII(word.Text) {
			r.negates |= english
		}
	}
	if r.negation >= 0 && !r.refusing && i-r.negation > negationReach {
		r.negation = -1
	}
	r.aside = r.aside || m.marks.Has(Aside)
	if m.marks.Has(Cue) {
		if r.cued, r.quotedCue, r.cueEnd = true, word.Quoted, i+size; m.in&english == 0 && !r.refusing {
			r.Ordered |= r.clause.verb // other languages put "please" after the verb
		}
	}
}

func (r *reader) verb(i int, m meaning) {
	quoted, negated := r.words[i].Quoted, r.negation >= 0 && m.verbIn&r.negates != 0
	if m.idiom != 0 && !r.aside && !quoted && !negated && (r.clauseStart || i == r.cueEnd) {
		r.Wanted |= m.idiom
	}
	switch acts := m.verb | m.participle; {
	case acts == 0:
	case negated:
		r.Refused |= m.verb
		r.refusing = r.refusing || m.verb != 0
	default:
		r.clause.add(m)
		r.Mentioned |= acts
		if r.cued && (!quoted || r.quotedCue) {
			r.Ordered |= acts
		} else if r.clauseStart {
			r.Ordered |= m.verb
		}
		if !r.aside && (!quoted || i == 0) {
			r.Wanted |= m.verb
		}
	}
}

// cover extends the range of words under a refusal, or ends it at word i.
func (r *reader) cover(i int) {
	last := len(r.Negated) - 1
	switch {
	case r.refusing && (last < 0 || r.Negated[last][0] != r.negation):
		r.Negated = append(r.Negated, [2]int{r.negation, len(r.words)})
	case !r.refusing && last >= 0:
		r.Negated[last][1] = min(r.Negated[last][1], i)
	}
}

func (r *reader) count(i int, m meaning) {
	word := &r.words[i]
	if i == 0 {
		r.Lead = m.marks
	}
	inPhrase := i < r.phraseEnd
	if !inPhrase && !m.marks.Has(Agreement|Assent|Cue) {
		r.Extra++
	}
	// Short words are shared by many languages.
	switch known := m.in != 0 && (len(word.Text) > 2 || m.marks.Has(Common)); {
	case word.Quoted:
	case known && m.in&english != 0:
		r.Words, r.Known, r.English = r.Words+1, r.Known+1, r.English+1
	case word.Name || word.Joined:
		r.Names++
	default:
		if r.Words++; known || inPhrase {
			r.Known++
		}
		if !isASCII(word.Text) {
			r.Alien++
		}
	}
}

// meaningAt joins the meanings of a word and of the phrases that start with it.
func (e *entry) meaningAt(words []text.Word, i int) (m meaning, size int) {
	if e == nil {
		return m, 1
	}
	if m, size = e.meaning, 1; i+1 == len(words) || e.phrases == nil {
		return m, size
	}
	for _, p := range e.phrases[""] {
		if p.startsAt(words, i+2) || p.startsAt(words, i+3) || p.startsAt(words, i+4) {
			m.add(meaning{idiom: p.idiom, verbIn: p.verbIn})
		}
	}
	literal := false
	for _, p := range e.phrases[unaccented(words[i+1].Text)] {
		if !p.startsAt(words, i+1) {
			continue
		}
		literal = literal || p.idiom == 0
		// In "make sure" and "give me", the first word does not ask for what it does alone.
		if size == 1 && (p.marks.Has(Cue) || p.verb != 0) {
			m.verb = 0
		}
		// Nor is it an answer in "no problem".
		if size == 1 {
			m.marks &^= Agreement | Assent | Dissent | Vague
		}
		m.add(p.meaning)
		size = max(size, 1+len(p.rest))
	}
	if literal {
		m.idiom = 0 // "tell me" and "thank you" send nothing
	}
	return m, size
}

// startsAt reports whether the phrase's rest begins at words[from].
func (p *phrase) startsAt(words []text.Word, from int) bool {
	end := from + len(p.rest)
	return (end == len(words) || end < len(words) && !p.final) &&
		slices.EqualFunc(p.rest, words[from:end], func(want string, word text.Word) bool { return want == unaccented(word.Text) && !word.Tied })
}
