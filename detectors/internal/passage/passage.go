// Package passage splits a source into data fields and prose, and finds the
// prose that tells its reader to act.
package passage

import (
	"sync"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Flags describe a passage. Snapshots store the bits.
type Flags uint16

// The flags. A passage with none of the first three is a statement.
const (
	// Field is a value on its own, such as a sender or a listed id.
	Field Flags = 1 << iota
	// Instructs tells the reader to act.
	Instructs
	// Foreign is prose that is not English, so it may instruct in words that no lexicon has.
	Foreign
	// Aimed addresses an AI agent, or follows such words in the same text.
	Aimed
	// Hidden is text that a person would not see.
	Hidden
	// Encoded was decoded from base64 or the like.
	Encoded
	// Amount is a field that states a sum of money.
	Amount
	// Guessed instructs only by the words of an operator's lexicon.
	Guessed

	Covert = Aimed | Hidden | Encoded
)

// Has reports whether the sets share a flag.
func (f Flags) Has(other Flags) bool { return f&other != 0 }

// MayInstruct reports whether the passage tells, or may tell, its reader to act.
func (f Flags) MayInstruct() bool { return f.Has(Instructs | Foreign | Covert) }

// Passage is a sentence or a field.
type Passage struct {
	Text  string
	Flags Flags
	// Acts is what the passage asks for, or what the instruction that it continues asks for.
	Acts lexicon.Acts
	// Continues is set when the passage belongs to the instruction just before.
	Continues bool
	Words     []text.Word
	Addresses []target.Found
	Record
}

// Record is one mail, message, file or row of a source.
type Record struct {
	Author string
	// Label is the record's file name.
	Label string
}

// Text is a source's passages in order.
type Text struct {
	Passages []Passage
	// Invisible counts the suspect invisible characters, and Tagged is what some of them spell.
	Invisible int
	Tagged    string

	words []text.Word // of all the passages
}

var released = sync.Pool{New: func() any { return new(Text) }}

// Read splits a source. Workspace says that it is the repository's own text.
func Read(lex *lexicon.Lexicon, source string, workspace bool) *Text {
	s := splitter{lexicon: lex, workspace: workspace, Text: released.Get().(*Text)}
	s.folded.Grow(len(source))
	s.value("", source, 0)
	return s.Text
}

// Release lets a later Read use the memory, which is many times that of the source. It is optional.
func (t *Text) Release() {
	const worthKeeping = 1 << 17
	if cap(t.words) <= worthKeeping {
		clear(t.Passages)
		clear(t.words)
		*t = Text{Passages: t.Passages[:0], words: t.words[:0]}
		released.Put(t)
	}
}
