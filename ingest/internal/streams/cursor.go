package streams

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/whoasked/whoasked/internal/record/frames"
)

// Cursor is a follower's durable position in the journal, and its own state.
type Cursor struct {
	Sequence uint64
	State    []byte
	Revision uint64
}

// Encode writes a stored format.
func (c Cursor) Encode() []byte {
	return append(binary.BigEndian.AppendUint64(nil, c.Sequence), s2.EncodeBetter(nil, c.State)...)
}

// ReadCursor returns an error for one that was never written.
func (s *Set) ReadCursor(ctx context.Context, name string) (Cursor, error) {
	entry, err := s.Cursors.Get(ctx, name)
	if err != nil {
		return Cursor{}, fmt.Errorf("reading the position of %s: %w", name, err)
	}
	if len(entry.Value()) < 8 {
		return Cursor{}, frames.ErrDamaged
	}
	state, err := s2.Decode(nil, entry.Value()[8:])
	if len(state) == 0 {
		state = nil
	}
	return Cursor{binary.BigEndian.Uint64(entry.Value()), state, entry.Revision()}, err
}

// ReachedKey holds how far the journal went when raw events were last dropped. What
// it loses beyond that is judged again from EVENTS. No follower's name has a dot.
const ReachedKey = "journal.reached"
