package ingest

import (
	"context"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A blob is compressed data of any size in SNAPSHOTS or TRACES. Each part names
// the one after it, and they are written last part first. So a blob is known by
// its highest sequence, and exists only once it is whole.
const nextPartHeader = "Whoasked-Next"

// putBlob returns the sequence that names the blob and the lowest that it takes.
func (n *Node) putBlob(ctx context.Context, subject string, data []byte) (name, lowest uint64, err error) {
	compressed := s2.Encode(nil, data)
	for _, part := range slices.Backward(slices.Collect(slices.Chunk(compressed, n.payloadLimit()))) {
		msg := nats.NewMsg(subject)
		msg.Data = part
		setNumber(msg.Header, nextPartHeader, name)
		if name, err = n.store(ctx, msg); err != nil {
			return 0, 0, err
		}
		if lowest == 0 {
			lowest = name
		}
	}
	return name, lowest, nil
}

// getBlob also returns the lowest sequence that the blob takes.
func (n *Node) getBlob(ctx context.Context, name uint64) (data []byte, lowest uint64, err error) {
	return readBlob(ctx, n.snapshots, name)
}

func readBlob(ctx context.Context, stream jetstream.Stream, name uint64) (data []byte, lowest uint64, err error) {
	for name != 0 {
		part, err := stream.GetMsg(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		data, lowest, name = append(data, part.Data...), name, number(part.Header, nextPartHeader)
	}
	data, err = s2.Decode(nil, data)
	return data, lowest, err
}
