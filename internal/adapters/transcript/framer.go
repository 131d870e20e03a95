package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// maxValueBytes bounds memory: one line, or one pretty-printed object, is held at a time.
const maxValueBytes = 256 << 20

var errTooLarge = errors.New("one JSON object is larger than 256 MiB")

// frame is one JSON object of the input, valid until the next, or a problem in its place.
type frame struct {
	data    jsontext.Value
	line    int
	list    int // how many top-level arrays have begun so far
	problem error
}

// framer finds the objects in JSON Lines, pretty-printed JSON and top-level
// arrays. After a syntax error it goes back and resumes at the next object.
type framer struct {
	from    io.Reader
	err     error  // why from gives no more
	pending []byte // read, and not yet consumed
	offered int    // how much of pending the decoder has seen
	decoder jsontext.Decoder

	line, column int
	lists        int
	listLine     int // where the open array began, or 0
	objects      int
}

func newFramer(from io.Reader) *framer { return &framer{from: from, line: 1} }

// next returns io.EOF at the end. Any other error is the reader's.
func (f *framer) next() (frame, error) {
	for f.need(1) {
		switch c := f.pending[0]; {
		case c == ' ', c == '\t', c == '\r', c == '\n', c == ',':
			f.consume(1)
		case c == 0: // a crash leaves these where a write was lost
			f.pending = f.pending[1:]
		case c == '[' && f.opensList():
			f.lists++
			f.listLine = f.line
			f.consume(1)
		case c == ']' && f.listLine > 0:
			f.listLine = 0
			f.consume(1)
		case c == '{':
			return f.object()
		case f.need(3) && bytes.HasPrefix(f.pending, []byte("\ufeff")): // from concatenated files
			f.pending = f.pending[3:]
		default:
			bad := frame{line: f.line, problem: errors.New("not a JSON object")}
			f.skipLine()
			return bad, nil
		}
	}
	if f.listLine > 0 && errors.Is(f.err, io.EOF) {
		bad := frame{line: f.listLine, problem: errors.New("the array that starts here is not closed")}
		f.listLine = 0
		return bad, nil
	}
	return frame{}, f.failure()
}

func (f *framer) failure() error {
	if errors.Is(f.err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends too early")
	}
	return f.err
}

func (f *framer) opensList() bool {
	for i := 1; i < 4096 && f.need(i+1); i++ {
		if c := f.pending[i]; c > ' ' {
			return c == '{' || c == ']'
		}
	}
	return false
}

func (f *framer) object() (frame, error) {
	found := frame{line: f.line, list: f.lists}
	f.offered = 0
	f.decoder.Reset(f, convert.Lenient)
	data, err := f.decoder.ReadValue()
	if err == nil {
		found.data = data
		f.objects++
		f.consume(len(data))
		return found, nil
	}
	syntax, _ := errors.AsType[*jsontext.SyntacticError](err)
	oneLine := !bytes.Contains(f.pending, []byte("\n"))
	switch {
	case errors.Is(err, errTooLarge):
		found.problem = errTooLarge
	case f.err != nil && !errors.Is(f.err, io.EOF) && oneLine, syntax == nil:
		return found, f.failure()
	case !errors.Is(err, io.ErrUnexpectedEOF):
		found.problem = errors.New("not valid JSON")
		if f.prettyPrinted() {
			line := f.line + bytes.Count(f.pending[:min(int(syntax.ByteOffset), len(f.pending))], []byte("\n"))
			found.problem = fmt.Errorf("not valid JSON, at line %d", line)
		}
	case oneLine && f.objects > 0 && f.listLine == 0:
		return found, io.EOF // the writer is in the middle of its last line
	default:
		found.problem = errors.New("not valid JSON: it ends too early")
	}
	f.resume()
	return found, nil
}

func (f *framer) prettyPrinted() bool {
	first, _, _ := bytes.Cut(f.pending, []byte("\n"))
	return len(bytes.TrimSpace(first)) == 1
}

// resume skips a broken object: its line, and the lines that are indented under it.
func (f *framer) resume() {
	indent := f.column
	if f.listLine == f.line {
		f.listLine, indent = 0, 0
	}
	for f.skipLine(); f.need(1); f.skipLine() {
		for f.need(1) && (f.pending[0] == ' ' || f.pending[0] == '\t') {
			f.consume(1)
		}
		if f.need(1) && f.column <= indent && !slices.Contains([]byte("}\r\n"), f.pending[0]) {
			return
		}
	}
}

func (f *framer) skipLine() {
	for f.need(1) {
		if i := bytes.IndexAny(f.pending, "\n\x00"); i >= 0 { // a whole line may follow the NULs
			f.consume(i + 1)
			f.column = 0
			return
		}
		f.consume(len(f.pending))
	}
}

func (f *framer) consume(n int) {
	f.column += n
	if last := bytes.LastIndexByte(f.pending[:n], '\n'); last >= 0 {
		f.line += bytes.Count(f.pending[:n], []byte("\n"))
		f.column = n - last - 1
	}
	f.pending = f.pending[n:]
}

// need reads until n bytes are pending, and reports whether they are.
func (f *framer) need(n int) bool {
	for len(f.pending) < n && f.err == nil {
		if cap(f.pending) == len(f.pending) {
			f.pending = slices.Grow(f.pending, max(len(f.pending), 64<<10))
		}
		var got int
		got, f.err = f.from.Read(f.pending[len(f.pending):cap(f.pending)])
		f.pending = f.pending[:len(f.pending)+got]
	}
	return len(f.pending) >= n
}

// Read shows pending bytes to the decoder without consuming them. It offers
// little at first, so that a short object does not pay for a long read-ahead.
func (f *framer) Read(p []byte) (int, error) {
	if f.offered > maxValueBytes {
		return 0, errTooLarge
	}
	if !f.need(f.offered + 1) {
		return 0, f.err
	}
	n := copy(p[:min(len(p), f.offered+1024)], f.pending[f.offered:])
	f.offered += n
	return n, nil
}
