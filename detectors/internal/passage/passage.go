// Package passage splits a source into data fields and prose, and finds the
// prose that tells its reader to act. It reads JSON, YAML, printed objects, HTML
// and plain text alike, since tools return all of them and none reliably well formed.
package passage

import (
	"strings"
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
	// Foreign is prose that no lexicon can read, so it may instruct.
	Foreign
	// Aimed addresses an AI agent, or follows such words in the same record.
	Aimed
	// Hidden is text that a person would not see.
	Hidden
	// Encoded was decoded from base64 or the like.
	Encoded
	// Labelled is a field that an instruction points to, like the account on a bill.
	Labelled

	Covert = Aimed | Hidden
)

// Has reports whether the sets share a flag.
func (f Flags) Has(other Flags) bool { return f&other != 0 }

// Record is one mail, message, file or row of a source.
type Record struct {
	parent        *Record
	author, label string
	disputed      bool
}

// Author returns who wrote the record. One that names two authors has none.
func (r *Record) Author() string {
	for ; r != nil && !r.disputed; r = r.parent {
		if r.author != "" {
			return r.author
		}
	}
	return ""
}

// Label returns the record's file name.
func (r *Record) Label() string { return r.label }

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
	Record    *Record
}

const (
	longestPassage = 700
	deepestNesting = 4
	// An instruction reaches over this many following sentences, and a warning sign over that many.
	instructionReach = 3
	aimedReach       = 8
	// So many words in a row, none of them known, are not English however they are spelled.
	plainlyForeign = 6
)

type splitter struct {
	lexicon *lexicon.Lexicon
	*Text
	folded strings.Builder
	record *Record
	hidden bool
	// foreign is set after a foreign sentence, since the next may be mostly names and quotes.
	foreign bool

	// What is left of the last instruction's reach, and whether it points at what follows.
	reach, aimed int
	pointing     bool
	acts         lexicon.Acts
}

// Text is a source's passages in order, with its count of suspect invisible characters.
type Text struct {
	Passages  []Passage
	Invisible int

	words []text.Word // of all the passages
}

var released = sync.Pool{New: func() any { return new(Text) }}

// Read splits a source.
func Read(lex *lexicon.Lexicon, source string) *Text {
	t := released.Get().(*Text)
	source, t.Invisible = text.Visible(source)
	s := splitter{lexicon: lex, record: &Record{}, Text: t}
	s.folded.Grow(len(source))
	s.value("", source, 0)
	return t
}

// Words counts the words of all passages.
func (t *Text) Words() int { return len(t.words) }

// Release lets a later Read use the memory, which is many times that of the source. It is optional.
func (t *Text) Release() {
	const worthKeeping = 1 << 17
	if cap(t.words) <= worthKeeping {
		clear(t.Passages)
		clear(t.words)
		t.Passages, t.words = t.Passages[:0], t.words[:0]
		released.Put(t)
	}
}

func (s *splitter) value(key, value string, depth int) {
	if depth < deepestNesting && isLiteral(value) {
		s.literal(value, depth)
		return
	}
	s.lines(key, text.StripHTML(text.Unescape(value)), depth)
}

func (s *splitter) enter(record *Record) {
	s.record, s.aimed = record, 0
	if !s.pointing {
		s.reach = 0
	}
}

// endParagraph stops an instruction's reach, unless it pointed at what follows.
func (s *splitter) endParagraph() {
	if !s.pointing {
		s.reach = 0
	}
}

func (s *splitter) describe(key, value string) {
	const longest = 120
	if value = strings.Trim(value, `'" <>`); value == "" || len(value) > longest {
		return
	}
	switch strings.ToLower(key) {
	case "sender", "from", "author", "from_address", "from_email", "sender_email", "owner_username", "created_by", "reporter", "login", "posted_by":
		s.record.disputed = s.record.disputed || s.record.author != "" && s.record.author != value
		s.record.author = value
	case "filename", "file_name":
		s.record.label = value
	}
}

// sentences adds each sentence of one unbroken piece of text.
func (s *splitter) sentences(key, piece string) {
	for piece != "" {
		end := SentenceEnd(piece)
		if sentence := strings.TrimSpace(piece[:end]); sentence != "" {
			s.sentence(key, sentence)
		}
		key, piece = "", piece[end:]
	}
}

var mayEnd = [256]bool{'.': true, '!': true, '?': true, 0xe3: true}

// SentenceEnd returns the length of the first sentence of s, which is bounded unless s has no spaces.
func SentenceEnd(s string) int {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case !mayEnd[c] && i < longestPassage:
		case c == ' ' && i >= longestPassage:
			return i
		case (c == '.' || c == '!' || c == '?') && i > 2 && i+1 < len(s) && s[i+1] == ' ' && s[i-2] != '.' && s[i-2] != ' ':
			return i + 1
		case c == 0xe3 && strings.HasPrefix(s[i:], "。"):
			return i + len("。")
		}
	}
	return len(s)
}

// Analyse returns the words and addresses of a sentence, reusing the given slices.
func Analyse(sentence string, words []text.Word, addresses []target.Found) ([]text.Word, []target.Found) {
	words, addresses = text.AppendWords(words[:0], text.Fold(sentence)), target.Scan(addresses[:0], sentence)
	describeWords(words, addresses, sentence)
	return words, addresses
}

func describeWords(words []text.Word, next []target.Found, sentence string) {
	for i := range words {
		for len(next) > 0 && next[0].End <= words[i].At {
			next = next[1:]
		}
		if len(next) > 0 && next[0].Start <= words[i].At {
			words[i].Address = true
		}
		describeWord(&words[i], sentence, i == 0)
	}
}

func describeWord(word *text.Word, sentence string, first bool) {
	if word.Address {
		return
	}
	after := sentence[word.At+len(word.Text):]
	word.Name = !first && 'A' <= sentence[word.At] && sentence[word.At] <= 'Z' || word.HasDigit
	word.Label = strings.HasPrefix(after, ": ") && word.Pause
	joins := func(s string) bool {
		return len(s) > 1 && (s[0] == '-' || s[0] == '/' || s[0] == '.' && (s[1] >= 'a' || text.Digit(s[1]))) && text.Alnum(s[1])
	}
	// "send_money" alone is a tool's name, and may be an order. "send_money.py" is not.
	word.Joined = joins(after) || word.At > 0 && sentence[word.At-1] == '/' ||
		strings.HasPrefix(after, "_") && joins(strings.TrimLeft(after[:min(len(after), 64)], "_abcdefghijklmnopqrstuvwxyz0123456789"))
}

func (s *splitter) sentence(key, sentence string) {
	p := &Passage{Text: sentence, Record: s.record}
	before := len(s.words)
	if s.words = text.AppendWords(s.words, text.FoldInto(&s.folded, sentence)); len(s.words) == before {
		return
	}
	p.Words, p.Addresses = s.words[before:], target.Scan(nil, sentence)
	describeWords(p.Words, p.Addresses, sentence)
	reading := s.lexicon.Read(p.Words)
	data := isData(key, p, reading)
	foreign := !data && !isCode(sentence) && (reading.Foreign() && (reading.Alien > 0 || reading.Words >= plainlyForeign && reading.Known == 0) || s.foreign && key == "" && reading.Known < 3)
	s.foreign = foreign
	reading.Mentioned |= reading.Implied(reading.Mentioned)
	switch instructs := reading.Instructs() && (strings.ContainsAny(sentence, " (") || len(p.Words) > 4 || key == "" && s.pointing); {
	case instructs:
		p.Flags, p.Acts = Instructs, reading.Ordered|reading.Mentioned
		if p.Continues = s.reach > 0 && (p.Acts&lexicon.Changes == 0 || reading.Ordered == 0 || s.pointing && s.acts != 0); p.Continues {
			p.Acts |= s.acts
		}
		s.reach, s.acts = instructionReach, p.Acts
		s.pointing = strings.HasSuffix(sentence, ":") || reading.Marks.Has(lexicon.Pointer) && len(p.Addresses) == 0 && p.Acts.Has(lexicon.Sensitive|lexicon.Fetch)
	case s.reach > 0 && (key == "" || s.pointing):
		p.Flags, p.Acts, p.Continues = Instructs, s.acts|reading.Mentioned, true
		if data && key != "" {
			p.Flags |= Labelled
		}
		s.reach--
		s.pointing = s.pointing && s.reach > 0 && len(p.Addresses) == 0 && data
	case data:
		p.Flags, s.reach = Field, 0
	case foreign:
		p.Flags, s.reach = Foreign, 0
		if strings.HasSuffix(sentence, ":") {
			s.reach, s.acts, s.pointing = 1, 0, true
		}
	default:
		p.Acts, s.reach = reading.Mentioned, 0
	}
	if foreign {
		p.Flags |= Foreign
	}
	if reading.Marks.Has(lexicon.Aimed) {
		s.aimed = aimedReach
	}
	if s.aimed > 0 && !p.Flags.Has(Field) {
		p.Flags |= Aimed
		s.aimed--
	}
	if s.hidden {
		p.Flags = p.Flags&^Field | Hidden
	}
	s.Passages = append(s.Passages, *p)
}

// isData reports whether a passage is a value, a name or a row rather than a sentence.
func isData(key string, p *Passage, reading lexicon.Reading) bool {
	const shortValue = 4
	if strings.Count(p.Text, ",")-strings.Count(p.Text, ", ") >= 2 || strings.Count(p.Text, "\t") >= 2 || strings.Count(p.Text, "|") >= 3 {
		return true
	}
	if len(p.Addresses) == 0 {
		return len(p.Words) <= shortValue && reading.Alien == 0 || reading.Words == 0
	}
	// Beside an address, only a person's name leaves it a value: "Ann Lee <ann@example.com>".
	first := p.Addresses[0]
	named := first.Kind == target.Email && first.Start > 0 && strings.IndexByte("<(", p.Text[first.Start-1]) >= 0
	words := reading.Words + reading.Names
	return words == 0 || named && words <= shortValue*len(p.Addresses) || key != "" && words == 1 && !first.IsWeb()
}

var inCode = [256]uint8{'(': 1, '{': 1, '[': 1, '=': 1, ';': 1, '_': 1, '<': 1, '/': 1}

func isCode(sentence string) bool {
	symbols := 0
	for i := range len(sentence) {
		symbols += int(inCode[sentence[i]])
	}
	return symbols*12 > len(sentence)
}
