package session

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

const (
	mostFields   = 16 << 10
	mostPaths    = 512
	longestField = 160
)

// Records are the fields of a source, as hashes.
type Records struct {
	Paths   []string         `json:"paths,omitempty"`
	Objects []passage.Object `json:"objects,omitempty"`
	Fields  fieldList        `json:"fields,omitempty"`

	// spans has, for each object, the range of Fields that holds its own and those of the objects inside it.
	spans [][2]int32
}

// Field is a value on its own in a tool's result.
type Field struct {
	// Key is the same for equal values. That of a number is its bits, so that two can be compared.
	Key    uint64
	Object int32
	Path   uint16
	Shape  target.Shape
	Marks  FieldMarks
}

// FieldMarks describe a field. Snapshots store the bits.
type FieldMarks uint8

// The marks.
const (
	// Echo repeats an argument of the call, so it says which record this is, and is no origin.
	Echo FieldMarks = 1 << iota
	// Claimed is in a message or a document, whose writer may have chosen it.
	Claimed
	// Byline is the address of the record's own author, and Beside one that is only presumed to be.
	Byline
	Beside
	// Numeric keys are numbers.
	Numeric
)

// Has reports whether the sets share a mark.
func (m FieldMarks) Has(other FieldMarks) bool { return m&other != 0 }

// Number is the value of a Numeric field.
func (f Field) Number() float64 { return math.Float64frombits(f.Key - 1) }

// AddressKey is the key of an address in its normal form.
func AddressKey(t target.Target) uint64 {
	if t.Kind == target.Account && !t.IsIBAN() {
		return KeyOf(strings.TrimPrefix(t.Value, "+"))
	}
	return addressHash(t.Key())
}

// KeyOf is the key of a value that is no address.
func KeyOf(value string) uint64 {
	if key, numeric := numberKey(value); numeric {
		return key
	}
	var buffer [16]text.Word
	return WordsKey(text.AppendWords(buffer[:0], text.Fold(value)))
}

func numberKey(value string) (uint64, bool) {
	const exactDigits = 15
	number, ok := text.WholeNumber(value)
	if !ok || len(number.Plain) > exactDigits {
		return 0, false
	}
	parsed, _ := strconv.ParseFloat(number.Plain, 64) // it has only digits and a point
	return math.Float64bits(parsed) + 1, true
}

// WordsKey is the key of a run of words.
func WordsKey(words []text.Word) (key uint64) {
	for i := range words {
		key = NextKey(key, &words[i])
	}
	return key
}

// NextKey extends the key of a run by one word.
func NextKey(key uint64, word *text.Word) uint64 { return (key<<1 ^ word.Hash) * 0x9e3779b97f4a7c15 }

// hasRecords is false for a page, a request and a summary, where anyone can write what looks like a field, and for the repository.
func (r *Reader) hasRecords() bool {
	return !r.source.Labels.Has(Web | Requester | Derived | Local | Setup)
}

// isClaimed reports whether a field is in a mail, in a file or in the lines of a long text, whose writer may have chosen it.
func (r *Reader) isClaimed(p *passage.Passage) bool {
	return strings.Contains(p.Author, "@") && !p.Presumed || p.Written || r.source.Labels.Has(Document)
}

// addFields indexes a value, or each cell of a table's row.
func (r *Reader) addFields(p *passage.Passage, echo bool) {
	f := Field{Object: p.Object, Path: r.path(p.Path)}
	if echo {
		f.Marks |= Echo
	}
	if r.isClaimed(p) {
		f.Marks |= Claimed
	}
	for _, address := range p.Addresses {
		field := f
		if field.Key, field.Shape = AddressKey(address.Target), address.Shape(); r.echoes(addressHash(address.Key())) {
			field.Marks |= Echo
		}
		if address.Kind == target.Email && strings.Contains(text.Fold(p.Author), address.Value) {
			field.Marks |= map[bool]FieldMarks{false: Byline, true: Beside}[p.Presumed]
		}
		r.addField(field)
	}
	switch {
	case passage.IsRow(p.Text):
		for cell := range strings.FieldsFuncSeq(p.Text, func(r rune) bool { return r == ',' || r == '\t' || r == '|' }) {
			r.addValue(f, strings.TrimSpace(cell), nil)
		}
	case len(p.Addresses) != 1 || p.Addresses[0].Raw != p.Text:
		r.addValue(f, p.Text, p.Words)
	}
}

// addLabelled indexes "Email: ann@example.com" in a document whose lines were folded into one.
func (r *Reader) addLabelled(p *passage.Passage) {
	for _, address := range p.Addresses {
		if address.Kind == target.Email && strings.HasSuffix(p.Text[:address.Start], ": ") && !r.echoes(addressHash(address.Key())) {
			r.addField(Field{Key: AddressKey(address.Target), Object: p.Object, Path: r.path(p.Path), Shape: target.Mail, Marks: Claimed})
		}
	}
}

func (r *Reader) addValue(f Field, value string, words []text.Word) {
	if value == "" || len(value) > longestField {
		return
	}
	var numeric bool
	if f.Key, numeric = numberKey(value); numeric {
		f.Marks |= Numeric
	} else if f.Key = WordsKey(words); words == nil {
		f.Key = KeyOf(value)
	}
	f.Shape = target.ShapeOf(value)
	r.addField(f)
}

func (r *Reader) addField(f Field) {
	// A rival account must not be lost behind a flood of other fields.
	if count := len(r.source.Fields); count < mostFields/2 || f.Shape == target.IBAN && count < mostFields {
		r.source.Fields = append(r.source.Fields, f)
	}
}

// path numbers a key path from 1. Past mostPaths it is 0, which stands for none.
func (r *Reader) path(path string) uint16 {
	if path == "" || r.paths[path] != 0 || len(r.source.Paths) >= mostPaths {
		return r.paths[path]
	}
	if r.source.Paths = append(r.source.Paths, path); r.paths == nil {
		r.paths = map[string]uint16{}
	}
	r.paths[path] = uint16(len(r.source.Paths))
	return r.paths[path]
}

func (s *Source) hasAccount() bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Shape == target.IBAN })
}

// dropFields notes when an account goes, since a later payment could have been in conflict with it.
func (s *State) dropFields(source *Source) {
	if source.hasAccount() {
		s.Forgotten |= act.Pay
	}
	s.fieldCount, source.Records = s.fieldCount-len(source.Fields), Records{}
}

// fieldList is stored packed, since a session may have thousands.
type fieldList []Field

func (l fieldList) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.BigEndian, []Field(l))
	return base64.RawStdEncoding.AppendEncode(nil, packed), err
}

func (l *fieldList) UnmarshalText(in []byte) error {
	packed, err := base64.RawStdEncoding.AppendDecode(nil, in)
	if size := binary.Size(Field{}); err == nil && len(packed)%size == 0 {
		*l = make(fieldList, len(packed)/size)
		_, err = binary.Decode(packed, binary.BigEndian, []Field(*l))
		return err
	}
	return errors.New("the fields of the snapshot are damaged")
}
