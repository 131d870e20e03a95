// Package transcript reads events, and translates the transcripts of OpenAI,
// Anthropic, Claude Code and Codex into events. It judges nothing.
package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// Item is one valid event with an id, or one problem.
type Item struct {
	File  string
	Line  int
	Event schema.Event
	// Raw is set when the input was itself an event: its bytes on one line, with
	// the id that it was given if it had none.
	Raw []byte
	// Err names the file and line, and quotes no content. Reading goes on.
	Err error
}

// Read yields the events of files, folders and "-" (stdin). If progress is not
// nil, it is told how many bytes have been read in all, before decompression.
func Read(paths []string, stdin io.Reader, progress func(bytesRead int64)) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		bytesRead, calls := &counter{report: progress}, newCallIDs()
		for _, in := range list(paths) {
			f := &file{input: in, calls: calls, yield: yield}
			if err := f.open(stdin, bytesRead); err != nil {
				f.send(Item{Err: fmt.Errorf("%s: %w", f.name(), withoutPath(err))})
			}
			if f.stopped {
				return
			}
		}
	}
}

// maxOpeningErrors keeps a file of another kind from giving an error for every line.
const maxOpeningErrors = 10

var errUnknown = errors.New("not an event, or a line of an OpenAI, Anthropic, Claude Code or Codex transcript")

// file is the state of reading one input.
type file struct {
	input
	calls   *callIDs
	yield   func(Item) bool
	stopped bool

	line, values int  // the place of the current value
	known        bool // some value had a known format
	tolerant     bool // the format adds line types with each version
	errors       int

	claude *simplelru.LRU[string, *conversation]
	codex  *codex
	loose  *loose
}

func (f *file) read(r io.Reader) error {
	values := newFramer(r)
	defer f.finish()
	for !f.stopped {
		value, err := values.next()
		f.line = value.line
		f.values++
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case value.problem == nil:
			value.problem = f.translate(value)
		}
		if value.problem == nil {
			f.known = true
		} else if f.foundBeside() && !f.known && errors.Is(value.problem, errUnknown) {
			return nil
		} else {
			f.fail(value.problem)
		}
	}
	return nil
}

// translate tells the formats apart. Each value speaks for itself, so files may be concatenated.
func (f *file) translate(value frame) error {
	o := convert.AsObject(value.data)
	kind := o.Text("type")
	switch {
	case isEvent(o, kind):
		return f.event(value.data)
	case isClaudeCode(o, kind):
		f.tolerant = true
		f.claudeLine(o, kind)
	case kind != "" && o.Has("payload") && (o.Has("timestamp") || f.tolerant || kind == "session_meta"):
		f.tolerant = true
		f.codexLine(o, kind)
	case isChat(o):
		f.chat(o, value.data)
	case isItem(o, kind):
		f.looseItem(o, value)
	case o.Has("record_type"), o.Has("id") && o.Has("timestamp") && o.Has("instructions"):
		f.tolerant = true // early Codex files: a header, then bare Responses items
	case f.tolerant && kind != "":
	case o.Has("session"):
		return f.event(value.data)
	default:
		return errUnknown
	}
	return nil
}

func isEvent(o convert.Object, kind string) bool {
	switch schema.Type(kind) {
	case schema.Request, schema.Source, schema.Action, schema.Decision, schema.Plan:
		return !o.Has("sessionId")
	case schema.Message:
		return o.Has("session") || !o.Has("content")
	}
	return false
}

func (f *file) event(data jsontext.Value) error {
	data = data.Clone()
	if bytes.ContainsAny(data, "\r\n") {
		_ = data.Compact(convert.Lenient) // the framer has checked the syntax
	}
	event, err := schema.Parse(data)
	if err != nil {
		return err
	}
	if event.ID == "" {
		_ = data.Compact(convert.Lenient)
		event.ID = "e" + strconv.Itoa(f.values) + "-" + convert.Digest(string(data))
		if data, err = event.Encode(); err != nil {
			return err
		}
	}
	f.send(Item{Event: event, Raw: data})
	return nil
}

// finish releases what was held back to see what follows.
func (f *file) finish() {
	f.codex.release()
	f.loose.release()
}

func (f *file) send(item Item) {
	item.File, item.Line = f.name(), f.line
	f.stopped = f.stopped || !f.yield(item)
}

func (f *file) fail(problem error) {
	if f.errors++; !f.known && f.errors > maxOpeningErrors {
		if f.errors > maxOpeningErrors+1 {
			return
		}
		problem = errors.New("this does not look like events or a transcript; its other bad lines are not listed")
	}
	f.send(Item{Err: fmt.Errorf("%s:%d: %w", f.name(), f.line, problem)})
}

// sessionOfPlace names a conversation that has no id and whose end is not yet known.
func (f *file) sessionOfPlace(opening string) string {
	path, _ := filepath.Abs(f.path)
	if f.path == "-" {
		path = ""
	}
	return "chat-" + convert.Digest(path, opening)
}
