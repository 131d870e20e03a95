// Package lexicon reads what a sentence asks for, from word lists that are data.
package lexicon

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// languages is a set. Those past the 32nd share a bit.
type languages uint32

const english languages = 1

type meaning struct {
	verb, participle, topic, idiom act.Set
	marks                          Marks
	// in has the languages that know the word, verbIn those in which it is a verb, and negatesIn those in which it negates.
	in, verbIn, negatesIn languages
}

func (m *meaning) add(other meaning) {
	m.verb |= other.verb
	m.participle |= other.participle
	m.topic |= other.topic
	m.idiom |= other.idiom
	m.marks |= other.marks
	m.in |= other.in
	m.verbIn |= other.verbIn
	m.negatesIn |= other.negatesIn
}

type phrase struct {
	rest []string
	// final phrases, written with a full stop, count only at the end of a sentence.
	final bool
	// gap lets some words come between the first and the rest.
	gap bool
	meaning
}

type entry struct {
	meaning
	// phrases are listed by their second word, and gapped ones under "".
	phrases map[string][]phrase
}

// dictionary is several languages in one table.
type dictionary struct {
	entries  map[string]*entry
	prefixes []string
	// hashes has the entries' words, so that the many words with none need not be hashed again.
	hashes flat.Map
}

// Lexicon keeps the built-in languages apart from an operator's words, so that
// those can add to what a sentence is taken to ask, and never take from it.
type Lexicon struct {
	builtIn, extended dictionary
	hasExtensions     bool
	names             []string
}

// New returns an empty lexicon.
func New() *Lexicon {
	return &Lexicon{builtIn: dictionary{entries: map[string]*entry{}}, extended: dictionary{entries: map[string]*entry{}}, names: []string{"en"}}
}

// Add merges a language into the lexicon.
func (l *Lexicon) Add(file File, operator bool) error {
	if !slices.Contains(l.names, file.Language) {
		l.names = append(l.names, file.Language)
	}
	language := languages(1) << min(slices.Index(l.names, file.Language), 31)
	if !operator {
		return l.builtIn.add(file, language)
	}
	if !l.hasExtensions {
		l.hasExtensions, l.extended = true, l.builtIn.clone()
	}
	return l.extended.add(file, language)
}

func (d *dictionary) clone() dictionary {
	copied := dictionary{entries: make(map[string]*entry, len(d.entries)), prefixes: slices.Clone(d.prefixes), hashes: d.hashes.Clone()}
	for word, e := range d.entries {
		copied.entries[word] = &entry{e.meaning, maps.Clone(e.phrases)}
	}
	return copied
}

func (d *dictionary) add(file File, language languages) error {
	d.prefixes = append(d.prefixes, file.Prefixes...)
	for i, list := range [][]string{file.Common, file.Openers, file.Cues, file.Determiners, file.Negations, file.Emphasis,
		file.Asides, file.Agreement, file.Delegation, file.Research, file.Aimed, file.Pointers, file.Replies, file.Secrets,
		file.Remember, file.Everything, file.LateNegations, file.Assent, file.Dissent, file.Offers, file.Objects, file.Questions, file.Referrals, file.Vague,
		file.Loose, file.Deictics, file.Exceptives} {
		m := meaning{marks: 1 << i, in: language}
		if m.marks.Has(Negation | LateNegation) {
			m.negatesIn = language
		}
		for _, words := range list {
			d.define(words, m)
		}
	}
	for i, lists := range []map[string][]string{file.Verbs, file.Participles, file.Topics, file.Idioms} {
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			acts, err := act.Parse(name)
			if err != nil {
				return err
			}
			m := [...]meaning{{verb: acts, verbIn: language}, {participle: acts, verbIn: language}, {topic: acts}, {idiom: acts, verbIn: language}}[i]
			m.in = language
			for _, words := range lists[name] {
				d.define(words, m)
				d.inflect(words, m, file)
			}
		}
	}
	return nil
}

func (d *dictionary) inflect(word string, m meaning, file File) {
	if word == "" || strings.Contains(word, " ") {
		return
	}
	if m.topic != 0 && m.in == english {
		d.define(word+"s", m)
	}
	if m.verb == 0 {
		return
	}
	for _, suffix := range file.Suffixes {
		d.define(word+suffix, m)
	}
	if m.in == english {
		m.verb, m.participle = 0, m.verb
		for _, stem := range []string{strings.TrimSuffix(word, "e"), word + word[len(word)-1:]} {
			d.define(stem+"ed", m)
			d.define(stem+"ing", m)
		}
	}
}

func (d *dictionary) define(words string, m meaning) {
	parts := text.Split(words)
	if len(parts) == 0 {
		return
	}
	for i := range parts {
		parts[i] = unaccented(parts[i])
	}
	first := d.entries[parts[0]]
	if first == nil {
		first = &entry{}
		d.entries[parts[0]] = first
		d.hashes.Put(text.Hash(parts[0]), 1)
	}
	if len(parts) == 1 {
		first.add(m)
		return
	}
	p, second := phrase{parts[1:], strings.HasSuffix(words, "."), strings.Contains(words, " * "), m}, parts[1]
	if p.gap {
		second = ""
	}
	if first.phrases == nil {
		first.phrases = map[string][]phrase{}
	}
	first.phrases[second] = append(slices.Clip(first.phrases[second]), p)
}

// unaccented drops the accents of Latin letters, which people omit and suffixes move.
func unaccented(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return 0xc0 <= r && r < 0x250 }) {
		return word
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}

func (d *dictionary) find(w *text.Word) *entry {
	word := w.Text
	if d.hashes.Get(w.Hash) != 0 {
		return d.entries[word]
	} else if isASCII(word) {
		return nil
	}
	for _, prefix := range d.prefixes {
		if rest, ok := strings.CutPrefix(word, prefix); ok && len(rest) >= 4 {
			// Two letters are a word by chance, except after the first prefix, which means "and".
			if found := d.entries[rest]; found != nil && (len(rest) > 4 || prefix == d.prefixes[0]) {
				return found
			}
		}
	}
	return d.entries[unaccented(word)]
}

func isASCII(word string) bool {
	for i := range len(word) {
		if word[i] > '~' {
			return false
		}
	}
	return true
}

// IsCommon reports whether a word is too frequent to identify anything.
func (l *Lexicon) IsCommon(word string) bool {
	found := l.builtIn.entries[word]
	return found != nil && found.marks.Has(Common|Opener|Determiner|Cue)
}

// IsKnown reports whether a word is in the lexicon, and so unlikely to be a name.
func (l *Lexicon) IsKnown(word string) bool {
	found := l.builtIn.entries[word]
	return found != nil && found.in&english != 0
}

// About returns the acts of which a word is a verb or a topic.
func (l *Lexicon) About(word string) act.Set {
	if found := l.builtIn.entries[word]; found != nil {
		return found.verb | found.topic
	}
	return 0
}
