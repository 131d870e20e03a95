package gate

import (
	"bytes"

	"github.com/go-json-experiment/json"
)

// scratch is memory for bytes that are needed only until its next use. The zero value is ready.
type scratch struct{ buffer bytes.Buffer }

// take returns room to append to.
func (s *scratch) take() []byte {
	const worthKeeping = 1 << 20
	if s.buffer.Reset(); s.buffer.Cap() > worthKeeping {
		s.buffer = bytes.Buffer{}
	}
	return s.buffer.AvailableBuffer()
}

// keep adopts what was appended, in case it has outgrown the room.
func (s *scratch) keep(used []byte) { s.buffer = *bytes.NewBuffer(used) }

func (s *scratch) marshal(value any, options ...json.Options) ([]byte, error) {
	s.take()
	err := json.MarshalWrite(&s.buffer, value, options...)
	return s.buffer.Bytes(), err
}
