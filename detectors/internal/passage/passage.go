// Package passage splits a source into data fields and prose, and finds the
// prose that tells its reader to act.
package passage

import (
	"strings"
	"sync"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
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
	// Whole is all of a value in structured data, whatever its words say. Only the reader of a source sees this bit.
	Whole
	// Guessed instructs only by the words of an operator's lexicon.
	Guessed
	// Relayed has an author whom only a line of plain text names, after another's lines. That one may have written the line.
	Relayed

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
	Acts act.Set
	// Continues is set when the passage belongs to the instruction just before.
	Continues bool
	Words     []text.Word
	Addresses []target.Found
	// Path is the keys down to the passage, with list indexes and ids left out.
	Path string
	Record
}

// Record is one mail, message, file or row of a source.
type Record struct {
	Author string
	// Presumed says that no key names an author, and that Author is the one mail address beside the record's prose.
	Presumed bool
	// Relayed is the flag of that name.
	Relayed bool
	// Written marks the lines of a long text inside a record.
	Written bool
	// Label is the record's file name.
	Label string
	// Object is the innermost one that holds the passage.
	Object int32
}

// Object is a set of fields. The first of a source is its whole text.
type Object struct {
	Parent int32 `json:"parent,omitzero"`
	// Item says that it is one of a list.
	Item bool `json:"item,omitzero"`
	// Only says that the list has no other.
	Only bool `json:"only,omitzero"`
}

// Text is a source's passages in order.
type Text struct {
	Passages []Passage
	Objects  []Object
	// Skimmed says that the source was so long that, of its later part, only the lines with an address were read.
	Skimmed bool
	// Invisible counts the suspect invisible characters, and Tagged is what some of them spell.
	Invisible int
	Tagged    string

	words  []text.Word // of the latest passages
	shared bool
}

var released = sync.Pool{New: func() any { return new(Text) }}

// Read splits a source. Workspace says that it is the repository's own text.
func Read(lex *lexicon.Lexicon, source string, workspace bool) *Text {
	return readInto(released.Get().(*Text), lex, source, workspace)
}

func readInto(into *Text, lex *lexicon.Lexicon, source string, workspace bool) *Text {
	s := splitter{lexicon: lex, workspace: workspace, Text: into}
	s.Objects = append(s.Objects, Object{})
	source, rest := cutAtLine(source, mostRead)
	s.folded.Grow(len(source))
	s.value("", source, 0)
	if s.Skimmed = rest != ""; s.Skimmed {
		s.inBody = true
		s.value("", addressed(rest), deepestString)
	}
	return s.Text
}

// mostRead bounds what one source costs, so that it keeps no other agent's check waiting. No model reads more at once.
const mostRead = 1 << 20

func cutAtLine(source string, limit int) (head, rest string) {
	if len(source) <= limit {
		return source, ""
	}
	end := limit/2 + strings.LastIndexByte(source[limit/2:limit], '\n') + 1
	if end == limit/2 {
		end = limit
	}
	return source[:end], source[end:]
}

// addressed returns the text around the addresses of s, as far as there is room.
func addressed(s string) string {
	const around, room = 300, mostRead / 4
	var kept strings.Builder
	for s != "" && kept.Len() < room {
		var piece string
		if piece, s = cutAtLine(s, 2*around); len(target.Scan(nil, piece+s[:min(len(s), around/3)])) > 0 {
			kept.WriteString(piece + s[:min(len(s), around/3)] + "\n\n")
		}
	}
	return kept.String()
}

// Release lets a later Read use the memory, which is many times that of the source. It is optional.
func (t *Text) Release() {
	const worthKeeping = 1 << 13
	if !t.shared && max(cap(t.words), cap(t.Passages)) <= worthKeeping {
		clear(t.Passages)
		clear(t.words)
		*t = Text{Passages: t.Passages[:0], Objects: t.Objects[:0], words: t.words[:0]}
		released.Put(t)
	}
}
