// Package transcript reads events, and translates the transcripts of model APIs
// and coding agents into events. It judges nothing.
package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"regexp"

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

	encoded []byte // if checking the event has already written it
}

// Encode returns the event as it is to be sent.
func (item Item) Encode() ([]byte, error) {
	switch {
	case item.Raw != nil:
		return item.Raw, nil
	case item.encoded != nil:
		return item.encoded, nil
	}
	return item.Event.Encode()
}

// Read yields the events of files, folders and "-" (stdin). If progress is not
// nil, it is told how many bytes have been read in all, before decompression.
func Read(paths []string, stdin io.Reader, progress func(bytesRead int64)) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		bytesRead, calls, forks := &counter{report: progress}, newCallIDs(), map[string]string{}
		for _, in := range list(paths) {
			f := &file{input: in, calls: calls, forks: forks, yield: yield}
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

var (
	errUnknown = errors.New("not an event, or a line of a transcript in a known format")
	// errUnknownKind is no error if the file turns out to be of a format that adds kinds of lines.
	errUnknownKind = fmt.Errorf("%w", errUnknown)
	errUnreadCall  = errors.New("a line of an unknown kind seems to hold a tool call, which was not judged")
)

var holdsCall = regexp.MustCompile(`"type": ?"(\w*tool_use|function_call|\w*tool_call)"|"(toolCalls|tool_calls|toolRequests)": ?\[\s*\{`)

// file is the state of reading one input.
type file struct {
	input
	calls   *callIDs
	forks   map[string]string // the session that each fork joins
	yield   func(Item) bool
	stopped bool

	line, values int   // the place of the current value
	known        bool  // some value had a known format
	tolerant     bool  // the format adds line types with each version
	undecided    []int // lines of unknown kinds, before the format is known
	errors       int
	formats      []format

	// For a hook that follows the file as it grows:
	growing    bool
	about      About
	unfinished int // the line of a call whose end is still to come, or 0
}

// format reads the values of one kind of input, and has a file of its own.
type format interface {
	// read reports whether the value is of this format.
	read(v value) bool
	// finish emits what was held back to see what follows.
	finish()
}

// value is one line of a file, or one item of its list.
type value struct {
	convert.Object
	frame
	kind string
}

func (f *file) read(r io.Reader) error {
	f.formats = []format{&gemini{file: f}, &claudeCode{file: f}, &codex{file: f}, &copilot{file: f}, openCode{f}, exports{f}, chats{f}, &bareMessages{file: f}}
	values := newFramer(r)
	defer f.finish()
	for !f.stopped {
		next, err := values.next()
		f.line = next.line
		f.values++
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case next.problem == nil:
			next.problem = f.translate(next)
		}
		switch {
		case next.problem == nil:
			f.known = true
		case f.foundBeside() && !f.known && errors.Is(next.problem, errUnknown):
			return nil
		case errors.Is(next.problem, errUnknownKind) && !f.known && len(f.undecided) < maxOpeningErrors:
			f.undecided = append(f.undecided, f.line)
		default:
			f.decide()
			f.fail(next.problem)
		}
		if f.known {
			f.decide()
		}
	}
	return nil
}

// translate tells the formats apart. Each value speaks for itself, so files may be concatenated.
func (f *file) translate(next frame) error {
	o := convert.AsObject(bytes.Clone(next.data)) // the framer reuses its buffer
	v := value{o, next, o.Text("type")}
	if isEvent(v) && (!f.tolerant || v.Has("session")) {
		return f.event(v.data)
	}
	for _, format := range f.formats {
		if format.read(v) {
			return nil
		}
	}
	switch {
	case v.Has("session") && (!f.tolerant || v.kind == ""):
		return f.event(v.data)
	case holdsCall.Match(v.data) && f.tolerant:
		return errUnreadCall
	case f.tolerant:
		return nil
	case v.kind != "" && !holdsCall.Match(v.data):
		return errUnknownKind
	}
	return errUnknown
}

// decide reports the opening lines of unknown kinds, unless the format has explained them.
func (f *file) decide() {
	current := f.line
	for _, f.line = range f.undecided {
		if !f.tolerant {
			f.fail(errUnknown)
		}
	}
	f.line, f.undecided = current, nil
}

func (f *file) finish() {
	f.decide()
	for _, format := range f.formats {
		format.finish()
	}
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
