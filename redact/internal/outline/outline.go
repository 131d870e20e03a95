// Package outline reads the structure of JSON, YAML, HCL, command lines and
// tables, wherever they stand in other text. No library's parser would do: the
// text may be cut off, numbered or surrounded by prose, and offsets must be exact.
package outline

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// Scalar is the value text[Start:End], without its quotes.
type Scalar struct {
	Start, End int
	// Expression says that it stands bare after "=" or before a comma, where it may be code.
	Expression bool
	// Many says that it runs over all values of a field from the 65,536th on.
	Many bool
}

// In returns the value.
func (s Scalar) In(text string) string { return text[s.Start:s.End] }

// Field is a key, in lower case, and all the scalars under it at any depth.
type Field struct {
	Key     string
	Scalars []Scalar
}

// A Visitor hears of each object and list when it ends. It must not keep the slices.
type Visitor interface {
	// Keeps chooses the keys that Object is given.
	Keeps(key string) bool
	// Object is given an object's kept fields, if it has more than one.
	Object(fields []Field)
	// Header is given a list that may name columns, and reports whether it wants the rows.
	Header(cells []Scalar) bool
	Row(cells []Scalar)
}

const (
	maxDepth   = 128
	maxNesting = 3       // of documents within scalars
	maxScalars = 1 << 16 // that are told apart in one field
	maxKey     = 24
)

// A frame is an object or list that the reader is inside of.
type frame struct {
	closer   byte // 0 if its indentation ends it
	indent   int
	key      string // that it stands under
	kept     bool   // whether it is within a kept field
	inField  bool   // whether its latest key is kept
	fields   int    // where its own start in reader.fields
	cells    int    // and in reader.cells
	children int
}

type reader struct {
	text    string
	marks   []int
	visitor Visitor
	nesting int

	frames  []frame
	fields  []field
	object  []Field  // reused for each visit
	scalars []Scalar // of kept fields
	cells   []Scalar // of open lists
	table   int      // the depth of the frame that holds a header, or 0
	values  bool     // within SQL's VALUES

	key     string
	pending bool // the key has no value yet
}

// A field's scalars are reader.scalars[from:to]. Until it ends, to is -1.
type field struct {
	key      string
	from, to int
}

// Read visits what text holds. A scalar with one of the sorted marks inside is also read as a document of its own.
func Read(text string, marks []int, visitor Visitor) { read(text, 0, marks, visitor, 0) }

func read(text string, i int, marks []int, visitor Visitor, nesting int) {
	r := reader{text: text, marks: marks, visitor: visitor, nesting: nesting, frames: make([]frame, 1, 8)}
	for i < len(text) {
		i = r.line(i)
	}
	r.closeAll()
}

func (r *reader) top() *frame { return &r.frames[len(r.frames)-1] }

func (r *reader) open(closer byte, indent int) {
	if len(r.frames) == maxDepth {
		r.closeAll()
	}
	parent := r.top()
	parent.children++
	next := frame{closer: closer, indent: indent, kept: parent.kept || parent.inField, fields: len(r.fields), cells: len(r.cells)}
	if r.pending {
		next.key = r.key
	}
	r.frames = append(r.frames, next)
}

func (r *reader) close() {
	r.endObject()
	r.cells = r.cells[:r.top().cells]
	if r.frames = r.frames[:len(r.frames)-1]; len(r.frames) < r.table {
		r.table = 0
	}
	r.pending = false
}

func (r *reader) closeAll() {
	for len(r.frames) > 1 {
		r.close()
	}
	r.endObject()
	r.pending = false
}

// closeBracket ends the innermost bracket, at i. A stray one ends everything.
func (r *reader) closeBracket(i int) {
	for len(r.frames) > 1 && r.top().closer == 0 {
		r.close()
	}
	if len(r.frames) == 1 {
		r.closeAll()
		return
	}
	if cells := r.cells[r.top().cells:]; len(cells) > 0 {
		r.list(cells, strings.TrimLeft(shape.Clip(r.text, i, 32)[i+1:], " \t\r\n"))
	}
	r.close()
	r.endField()
}

var headerKeys = []string{"columns", "column_names", "header", "headers", "fields"}

// list tells a table's header and rows from other lists. The text after follows its bracket.
func (r *reader) list(cells []Scalar, after string) {
	list, parent := r.top(), r.frames[len(r.frames)-2]
	quoted := shape.Quote.At(r.text, cells[0].Start-1)
	switch {
	case list.closer == ')' && strings.EqualFold(shape.Clip(after, 0, 6), "values"):
		r.values = r.visitor.Header(cells)
	case list.closer == ')' && r.values:
		r.visitor.Row(cells)
		r.values = strings.HasPrefix(after, ",")
	case parent.closer == ']' && r.table > 0:
		r.visitor.Row(cells)
	case quoted && (slices.Contains(headerKeys, list.key) || parent.closer == ']' && parent.children == 1):
		if r.table = 0; r.visitor.Header(cells) {
			r.table = len(r.frames) - 1
		}
	}
}

func (r *reader) endField() {
	if top := r.top(); top.inField {
		r.fields[len(r.fields)-1].to, top.inField = len(r.scalars), false
	}
}

func (r *reader) endObject() {
	r.endField()
	top := r.top()
	if own := r.fields[top.fields:]; len(own) > 1 {
		r.object = r.object[:0]
		for _, f := range own {
			r.object = append(r.object, Field{f.key, r.scalars[f.from:f.to]})
		}
		r.visitor.Object(r.object)
	}
	if r.fields = r.fields[:top.fields]; !top.kept {
		r.scalars = r.scalars[:r.firstUnused()]
	}
}

// firstUnused is the end of the scalars that enclosing objects still need.
func (r *reader) firstUnused() int {
	if len(r.fields) == 0 {
		return 0
	}
	return r.fields[len(r.fields)-1].to
}

// startField notes a key. One that the object already has starts the next object.
func (r *reader) startField(key string) {
	r.endField()
	if r.key, r.pending = "", true; len(key) > maxKey {
		return
	}
	if r.key = strings.ToLower(key); !r.visitor.Keeps(r.key) {
		return
	}
	if slices.ContainsFunc(r.fields[r.top().fields:], func(f field) bool { return f.key == r.key }) {
		r.endObject()
	}
	r.fields, r.top().inField = append(r.fields, field{r.key, len(r.scalars), -1}), true
}

// scalar takes the value of the pending key, or an element of a list.
func (r *reader) scalar(s Scalar) {
	top := r.top()
	inList := !r.pending && (top.closer == ']' || top.closer == ')')
	if inList && len(r.cells)-top.cells < maxCells {
		r.cells = append(r.cells, s)
	}
	if r.pending || inList {
		r.keep(s)
	}
	r.pending = false
	r.endField()
}

func (r *reader) keep(s Scalar) {
	switch top := r.top(); {
	case !top.kept && !top.inField:
	case len(r.fields) > 0 && len(r.scalars)-r.fields[len(r.fields)-1].from >= maxScalars:
		last := &r.scalars[len(r.scalars)-1]
		last.End, last.Many = s.End, true
	default:
		r.scalars = append(r.scalars, s)
	}
}

// nested reads text[start:end] as a document, if a mark lies in it that is not all of it.
func (r *reader) nested(start, end int) {
	if at, _ := slices.BinarySearch(r.marks, start+1); at < len(r.marks) && r.marks[at] < end && r.nesting < maxNesting {
		read(r.text[:end], start, r.marks, r.visitor, r.nesting+1)
	}
}
