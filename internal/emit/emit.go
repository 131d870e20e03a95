// Package emit sends an agent's events to a service, over NATS or HTTP.
package emit

import (
	"context"
	"net/http"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// The most that one call of Publish should carry, beyond its first event.
const (
	BatchEvents = 2000
	BatchBytes  = 4 << 20
)

// Event is one line of JSON and its session.
type Event struct {
	Session string
	Data    []byte
}

// Encode refuses here what the service would, so that one bad event cannot sink a batch.
func Encode(event schema.Event) (Event, error) {
	data, err := event.Encode()
	if err == nil {
		_, err = schema.Parse(data)
	}
	return Event{Session: event.Session, Data: data}, err
}

// Lines joins events as JSON Lines.
func Lines(events []Event) (lines []byte) {
	for _, event := range events {
		lines = append(append(lines, event.Data...), '\n')
	}
	return lines
}

// Batches divides events among calls of Publish.
func Batches(events []Event) (batches [][]Event) {
	for len(events) > 0 {
		batch, _ := firstBatch(events)
		batches, events = append(batches, batch), events[len(batch):]
	}
	return batches
}

func firstBatch(events []Event) (batch []Event, size int) {
	count := 0
	for ; count < min(len(events), BatchEvents) && size < BatchBytes; count++ {
		size += len(events[count].Data)
	}
	return events[:count], size
}

// Publisher takes events to the service.
type Publisher interface {
	// Publish returns nil once all events are durable. Events with ids can safely be sent again.
	Publish(ctx context.Context, events []Event) error
	Close()
}

// Transport is one way to the service.
type Transport interface {
	Publisher
	Check(ctx context.Context, event Event) (schema.Verdict, error)
}

// HTTP posts events to Path.
type HTTP struct {
	Service remote.Service
	Path    string
}

// Publish sends the events as JSON Lines.
func (h HTTP) Publish(ctx context.Context, events []Event) error {
	return h.Service.Do(ctx, http.MethodPost, h.Path, Lines(events), nil)
}

// Check asks for a verdict.
func (h HTTP) Check(ctx context.Context, event Event) (verdict schema.Verdict, err error) {
	err = h.Service.Do(ctx, http.MethodPost, "/v1/check", event.Data, &verdict)
	return verdict, err
}

// Close has nothing to do.
func (HTTP) Close() {}
