package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// event is one server-sent event.
type event struct {
	object
	name string
	data []byte
	// other are its comments and its fields id and retry.
	other []byte
}

func newEvent(name string, values fields) event {
	return event{name: name}.with(values).with(fields{"type": name})
}

func (e event) with(changes fields) event {
	e.object = with(e.object, changes)
	e.data = encode(e.object)
	return e
}

func (e event) kind() string { return cmp.Or(e.Text("type"), e.name) }

func (e event) isDone() bool { return string(bytes.TrimSpace(e.data)) == "[DONE]" }

// stream is the way to the client. It keeps its first error.
type stream struct {
	to   io.Writer
	err  error
	kept int
}

// pass writes an event that must hold no call.
func (s *stream) pass(e event) error {
	if HoldsCall(e.data) || isCallPiece(e.name) {
		return ErrUnreadCall
	}
	s.write(e)
	return nil
}

// write ends every line with \n alone, so the client divides the stream as we did.
func (s *stream) write(e event) {
	frame := append(make([]byte, 0, len(e.other)+len(e.name)+len(e.data)+20), e.other...)
	if e.name != "" {
		frame = append(append(append(frame, "event: "...), e.name...), '\n')
	}
	for line := range bytes.Lines(e.data) {
		frame = append(append(append(frame, "data: "...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
	}
	if s.err == nil {
		_, s.err = s.to.Write(append(frame, '\n'))
	}
}

// keep counts what a format holds on to.
func (s *stream) keep(size int) {
	if s.kept += size; s.kept > MaxBytes {
		s.err = cmp.Or(s.err, ErrTooLarge)
	}
}

// Stream passes server-sent events on, each in one Write. If that fails, the client gets an error event.
func Stream(format Format, from io.Reader, to io.Writer) error {
	out := &stream{to: to}
	err := readEvents(from, func(e event) error {
		if len(e.data) == 0 {
			out.write(e)
			return out.err
		}
		if !e.isDone() && !isObject(e.data) {
			return ErrMalformed
		}
		e.object = convert.AsObject(e.data)
		return cmp.Or(format.next(e, out), out.err)
	})
	if err == nil && format.unfinished() {
		err = errCutOff
	}
	if err != nil {
		(&stream{to: to}).write(format.failure(err.Error()))
	}
	return err
}

func readEvents(from io.Reader, each func(event) error) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, MaxBytes)
	lines.Split(splitLines())
	var e event
	dispatch := func() error {
		whole := e
		if e = (event{}); whole.name == "" && whole.data == nil && whole.other == nil {
			return nil
		}
		whole.data = bytes.TrimSuffix(whole.data, []byte("\n"))
		return each(whole)
	}
	for lines.Scan() {
		line := convert.TrimBOM(lines.Bytes())
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); {
		case len(line) == 0:
			if err := dispatch(); err != nil {
				return err
			}
		case len(e.data)+len(e.other) > MaxBytes:
			return ErrTooLarge
		case string(field) == "data":
			e.data = append(append(e.data, value...), '\n')
		case string(field) == "event":
			e.name = string(value)
		case len(field) == 0, string(field) == "id", string(field) == "retry":
			e.other = append(append(e.other, line...), '\n')
		default:
			return ErrMalformed
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrTooLarge
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return dispatch()
}

// splitLines ends a line at \n, \r or both, without waiting to see what follows a \r.
func splitLines() bufio.SplitFunc {
	afterReturn, searched := false, 0
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		start := 0
		if afterReturn && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		if end := bytes.IndexAny(data[from:], "\r\n"); end >= 0 {
			afterReturn, searched = data[from+end] == '\r', 0
			return from + end + 1, data[start : from+end], nil
		}
		if searched = len(data); atEOF && len(data) > start {
			searched = 0
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	}
}
