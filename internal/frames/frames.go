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

// Each visits frames of width fields. The slice that it passes is reused.
func Each(data []byte, width int, visit func(fields [][]byte) error) error {
	fields := make([][]byte, width)
	for len(data) > 0 {
		for i := range fields {
			size, used := binary.Uvarint(data)
			if used <= 0 || size > uint64(len(data)-used) {
				return ErrDamaged
			}
			fields[i], data = data[used:][:size], data[used:][size:]
		}
		if err := visit(fields); err != nil {
			return err
		}
	}
	return nil
}
