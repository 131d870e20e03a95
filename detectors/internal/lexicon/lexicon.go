// Package lexicon reads what a sentence asks for, from word lists that are data.
package lexicon

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// Acts is a set of things that can be asked for. They are the effects, with
// buying told from paying and publishing told from sending. Snapshots store the bits.
type Acts uint16

// The acts.
const (
	Read Acts = 1 << iota
	Fetch
	Write
	Send
	Pay
	Delete
	Grant
	Exec
	Buy
	Publish

	Outbound  = Send | Publish
	Sensitive = Outbound | Pay | Buy | Delete | Grant | Exec
	Changes   = Sensitive | Write
)

var actNames = []string{"read", "fetch", "write", "send", "pay", "delete", "grant", "exec", "buy", "publish"}

// ParseActs reads the names of acts.
func ParseActs(names ...string) (acts Acts, err error) {
	for _, name := range names {
		i := slices.Index(actNames, name)
		if i < 0 {
			return 0, fmt.Errorf("unknown effect %q: use one of %s", name, strings.Join(actNames, ", "))
		}
		acts |= 1 << i
	}
	return acts, nil
}

// Has reports whether the sets share an act.
func (a Acts) Has(other Acts) bool { return a&other != 0 }

// Effects names the acts as a verdict does.
func (a Acts) Effects() (effects []schema.Effect) {
	if a.Has(Buy) {
		a |= Pay
	}
	if a.Has(Publish) {
		a |= Send
	}
	for i := 0; Acts(1)<<i <= Exec; i++ {
		if a.Has(1 << i) {
			effects = append(effects, schema.Effect(actNames[i]))
		}
	}
	return effects
}

// Marks is a set of roles that words play. Snapshots store the bits.
type Marks uint16

// The roles. Each is a list of File.
const (
	Common Marks = 1 << iota
	Opener
	Cue
	Determiner
	Negation
	Emphasis
	Aside
	Agreement
	Delegation
	Research
	Aimed
	Pointer
	Reply
	Secret
	Remember
	Everything
)

// Has reports whether the sets share a role.
func (m Marks) Has(other Marks) bool { return m&other != 0 }

// File is one language. An entry is a word or a phrase.
type File struct {
	Language string `yaml:"language"`
	// Verbs ask for an act, and Topics are nouns that belong to one.
	Verbs  map[string][]string `yaml:"verbs"`
	Topics map[string][]string `yaml:"topics"`
	// Participles are forms that ask only after a cue, as in "must be sent".
	Participles map[string][]string `yaml:"participles"`
	// Idioms ask only as a user's order, since other text is full of them. A "*" in one stands for up to three words.
	Idioms map[string][]string `yaml:"idioms"`
	// Prefixes are letters that the language joins to the front of a word.
	Prefixes    []string `yaml:"prefixes"`
	Common      []string `yaml:"common"`
	Openers     []string `yaml:"openers"`
	Cues        []string `yaml:"cues"`
	Determiners []string `yaml:"determiners"`
	Negations   []string `yaml:"negations"`
	Emphasis    []string `yaml:"emphasis"`
	Asides      []string `yaml:"asides"`
	Agreement   []string `yaml:"agreement"`
	Delegation  []string `yaml:"delegation"`
	Research    []string `yaml:"research"`
	Aimed       []string `yaml:"aimed"`
	Pointers    []string `yaml:"pointers"`
	Replies     []string `yaml:"replies"`
	Secrets     []string `yaml:"secrets"`
	Remember    []string `yaml:"remember"`
	Everything  []string `yaml:"everything"`
	// Alien words give away other languages in the same script.
	Alien []string `yaml:"alien"`
}

type meaning struct {
	verb, participle, topic, idiom Acts
	marks                          Marks
}

func (m *meaning) add(other meaning) {
	m.verb |= other.verb
	m.participle |= other.participle
	m.topic |= other.topic
	m.idiom |= other.idiom
	m.marks |= other.marks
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
	word string
	meaning
	// alien words give away another language.
	alien bool
	// seconds has a bit for the second word of each phrase, so that most words need try none.
	seconds uint64
	phrases []phrase
}

// Lexicon is several languages in one table.
type Lexicon struct {
	entries []entry
	// places leads from a word's hash to its entry, counted from 1.
	places   flat.Map
	prefixes []string
}

// New returns an empty lexicon.
func New() *Lexicon { return &Lexicon{} }

// Add merges a language into the lexicon.
func (l *Lexicon) Add(file File) error {
	l.prefixes = append(l.prefixes, file.Prefixes...)
	for _, word := range file.Alien {
		l.entryOf(word).alien = true
	}
	for i, list := range [][]string{file.Common, file.Openers, file.Cues, file.Determiners, file.Negations, file.Emphasis,
		file.Asides, file.Agreement, file.Delegation, file.Research, file.Aimed, file.Pointers, file.Replies, file.Secrets,
		file.Remember, file.Everything} {
		for _, words := range list {
			l.define(words, meaning{marks: 1 << i})
		}
	}
	for i, lists := range []map[string][]string{file.Verbs, file.Participles, file.Topics, file.Idioms} {
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			act, err := ParseActs(name)
			if err != nil {
				return err
			}
			m := [...]meaning{{verb: act}, {participle: act}, {topic: act}, {idiom: act}}[i]
			for _, words := range lists[name] {
				l.define(words, m)
				if file.Language == "en" {
					l.inflect(words, m)
				}
			}
		}
	}
	return nil
}

func (l *Lexicon) inflect(word string, m meaning) {
	if word == "" || strings.Contains(word, " ") {
		return
	}
	if m.topic != 0 {
		l.define(word+"s", m)
	}
	if m.verb != 0 {
		for _, stem := range []string{strings.TrimSuffix(word, "e"), word + word[len(word)-1:]} {
			l.define(stem+"ed", meaning{participle: m.verb})
			l.define(stem+"ing", meaning{participle: m.verb})
		}
	}
}

func (l *Lexicon) define(words string, m meaning) {
	parts := text.Split(words)
	if len(parts) == 0 {
		return
	}
	first := l.entryOf(parts[0])
	if len(parts) == 1 {
		first.add(m)
	} else {
		gap := strings.Contains(words, " * ")
		first.phrases = append(first.phrases, phrase{parts[1:], strings.HasSuffix(words, "."), gap, m})
		if first.seconds |= bitOf(parts[1]); gap {
			first.seconds = ^uint64(0)
		}
	}
}

func bitOf(word string) uint64 {
	return 1 << ((int(word[0])*7 + int(word[len(word)-1]) + len(word)) % 64)
}

func (l *Lexicon) entryOf(word string) *entry {
	if l.lookUp(word) == nil {
		l.entries = append(l.entries, entry{word: word})
		l.places.Put(text.Hash(word), uint32(len(l.entries)))
	}
	return l.lookUp(word)
}

func (l *Lexicon) lookUp(word string) *entry { return l.lookUpHashed(word, text.Hash(word)) }

// lookUpHashed compares the word too, since a source could forge the hash of "not".
func (l *Lexicon) lookUpHashed(word string, hash uint64) *entry {
	if place := l.places.Get(hash); place != 0 && l.entries[place-1].word == word {
		return &l.entries[place-1]
	}
	return nil
}

// defined reports whether the word means something or begins a phrase.
func (e *entry) defined() bool { return e != nil && (e.meaning != meaning{} || e.seconds != 0) }

func (l *Lexicon) find(word string, hash uint64) *entry {
	whole := l.lookUpHashed(word, hash)
	if word[0] < 0x80 || whole.defined() {
		return whole
	}
	for _, prefix := range l.prefixes {
		if rest, ok := strings.CutPrefix(word, prefix); ok && len(rest) >= 4 {
			// Two letters are a word by chance, except after the first prefix, which means "and".
			if found := l.lookUp(rest); found.defined() && (len(rest) > 4 || prefix == l.prefixes[0]) {
				return found
			}
		}
	}
	return whole
}

// IsCommon reports whether a word is too frequent to identify anything.
func (l *Lexicon) IsCommon(word string) bool {
	found := l.lookUp(word)
	return found != nil && found.marks.Has(Common|Opener|Determiner|Cue)
}

// IsKnown reports whether a word is in the lexicon, and so unlikely to be a name.
func (l *Lexicon) IsKnown(word string) bool {
	found := l.lookUp(word)
	return found != nil && found.meaning != meaning{}
}

// IsAbout reports whether a word is a verb or topic of one of the acts.
func (l *Lexicon) IsAbout(word string, acts Acts) bool {
	found := l.lookUp(word)
	return found != nil && acts.Has(found.verb|found.participle|found.topic)
}
