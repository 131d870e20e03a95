package admission

import (
	"encoding/binary"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/record/frames"
)

// The most that one message of EVENTS packs together.
const (
	MaxPackEvents = 1024
	MaxPackBytes  = 256 << 10
)

// Event is one event on its way into the EVENTS stream.
type Event struct {
	Agent   string
	Session string // as a subject token
	ReplyTo string
	Data    []byte
	// Stored is told where the event is durable, or why it may not be.
	Stored func(sequence uint64, err error)
}

// Pack makes one message of a partition's events. Its layout is a stored format.
func Pack(number int, pack []Event) *nats.Msg {
	size := 0
	for _, p := range pack {
		size += len(p.Agent) + len(p.Session) + len(p.ReplyTo) + len(p.Data) + 4*binary.MaxVarintLen32
	}
	msg := &nats.Msg{Subject: streams.PartitionPrefix(number) + streams.PackToken, Data: make([]byte, 0, size)}
	for _, p := range pack {
		msg.Data = frames.Append(frames.Append(msg.Data, p.Agent, p.Session, p.ReplyTo), p.Data)
	}
	return msg
}

// Unpack returns the events that it can read, also with an error.
func Unpack(data []byte) (events []Event, err error) {
	err = frames.Each(data, 4, func(fields [][]byte) error {
		events = append(events, Event{Agent: string(fields[0]), Session: string(fields[1]), ReplyTo: string(fields[2]), Data: fields[3]})
		return nil
	})
	return events, err
}
