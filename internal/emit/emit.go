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

// Transport is one way to the service.
type Transport interface {
	// Publish returns nil once all events are durable. Events with ids can safely be sent again.
	Publish(ctx context.Context, events []Event) error
	Check(ctx context.Context, event Event) (schema.Verdict, error)
	Close()
}

// HTTP posts events to Path.
type HTTP struct {
	Service remote.Service
	Path    string
}

// Publish sends the events as JSON Lines.
func (h HTTP) Publish(ctx context.Context, events []Event) error {
	var lines []byte
	for _, event := range events {
		lines = append(append(lines, event.Data...), '\n')
	}
	return h.Service.Do(ctx, http.MethodPost, h.Path, lines, nil)
}

// Check asks for a verdict.
func (h HTTP) Check(ctx context.Context, event Event) (verdict schema.Verdict, err error) {
	err = h.Service.Do(ctx, http.MethodPost, "/v1/check", event.Data, &verdict)
	return verdict, err
}

// Close has nothing to do.
func (HTTP) Close() {}
