package ingest

import (
	"encoding/binary"
	"errors"
)

// Packed events, commits and snapshots are all lists of frames: rows of byte
// strings, each behind its length.

func appendFrame(data []byte, fields ...[]byte) []byte {
	for _, field := range fields {
		data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
	}
	return data
}

// eachFrame visits frames of width fields. The slice that it passes is reused.
func eachFrame(data []byte, width int, visit func(fields [][]byte) error) error {
	fields := make([][]byte, width)
	for len(data) > 0 {
		for i := range fields {
			size, used := binary.Uvarint(data)
			if used <= 0 || size > uint64(len(data)-used) {
				return errDamaged
			}
			fields[i], data = data[used:][:size], data[used:][size:]
		}
		if err := visit(fields); err != nil {
			return err
		}
	}
	return nil
}

var errDamaged = errors.New("a stream message is damaged")
