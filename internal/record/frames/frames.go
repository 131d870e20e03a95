// Package frames is the layout of packed events, commits and snapshots: rows of
// byte strings, each behind its length. It is a stored format.
package frames

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged means that the data ends inside a frame.
var ErrDamaged = errors.New("a stream message is damaged")

// Append adds the fields of a frame, or some of them.
func Append[Field ~string | ~[]byte](data []byte, fields ...Field) []byte {
	for _, field := range fields {
		data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
	}
	return data
}

// Reader takes fields one by one. Past the end they are empty, and Err says so.
type Reader struct {
	rest    []byte
	damaged bool
}

// Read starts at the beginning of data.
func Read(data []byte) *Reader { return &Reader{rest: data} }

// Bytes returns the next field, which is a part of the data.
func (r *Reader) Bytes() (field []byte) {
	size, used := binary.Uvarint(r.rest)
	if used <= 0 || size > uint64(len(r.rest)-used) {
		r.rest, r.damaged = nil, true
		return nil
	}
	field, r.rest = r.rest[used:][:size], r.rest[used:][size:]
	return field
}

// Text returns a copy of the next field.
func (r *Reader) Text() string { return string(r.Bytes()) }

// More reports whether a field is left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err is ErrDamaged if a field was missing or cut short.
func (r *Reader) Err() error {
	if r.damaged {
		return ErrDamaged
	}
	return nil
}

// Each visits frames of width fields. The slice that it passes is reused.
func Each(data []byte, width int, visit func(fields [][]byte) error) (err error) {
	fields := make([][]byte, width)
	for in := Read(data); in.More() && err == nil; {
		for i := range fields {
			fields[i] = in.Bytes()
		}
		if err = in.Err(); err == nil {
			err = visit(fields)
		}
	}
	return err
}
