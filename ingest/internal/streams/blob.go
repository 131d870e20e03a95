package streams

import (
	"context"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NextPartHeader links the parts of a blob. A blob is compressed data of any size in SNAPSHOTS or TRACES. Each part names
// the one after it, and they are written last part first. So a blob is known by
// its highest sequence, and exists only once it is whole.
const NextPartHeader = "Whoasked-Next"

// PutBlob returns the sequence that names the blob and the lowest that it takes.
func (s *Set) PutBlob(ctx context.Context, subject string, data []byte) (name, lowest uint64, err error) {
	compressed := s2.Encode(nil, data)
	for _, part := range slices.Backward(slices.Collect(slices.Chunk(compressed, s.PayloadLimit()))) {
		msg := nats.NewMsg(subject)
		msg.Data = part
		SetNumber(msg.Header, NextPartHeader, name)
		if name, err = s.Store(ctx, msg); err != nil {
			return 0, 0, err
		}
		if lowest == 0 {
			lowest = name
		}
	}
	return name, lowest, nil
}

// GetBlob also returns the lowest sequence that the blob takes.
func (s *Set) GetBlob(ctx context.Context, name uint64) (data []byte, lowest uint64, err error) {
	return ReadBlob(ctx, s.Snapshots, name)
}

// ReadBlob is getBlob for any stream.
func ReadBlob(ctx context.Context, stream jetstream.Stream, name uint64) (data []byte, lowest uint64, err error) {
	for name != 0 {
		part, err := stream.GetMsg(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		data, lowest, name = append(data, part.Data...), name, Number(part.Header, NextPartHeader)
	}
	data, err = s2.Decode(nil, data)
	return data, lowest, err
}
