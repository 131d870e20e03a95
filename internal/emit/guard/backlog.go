package guard

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/schema"
)

// Backlog holds the events that the service must have before it judges a call.
type Backlog interface {
	// Add takes an event that has its session and id, without waiting for the service.
	Add(schema.Event) error
	// Flush returns nil once the service has all events so far.
	Flush(context.Context) error
}

// Queued is a backlog in memory. Once it has lost an event, Flush fails for good, since calls would be judged on half the story.
type Queued struct {
	Queue *emit.Queue

	mu   sync.Mutex
	lost error
}

// Add sends a long source in parts.
func (q *Queued) Add(event schema.Event) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, part := range emit.Split(event) {
		encoded, err := emit.Encode(part)
		if err == nil {
			err = q.Queue.Add(encoded)
		}
		if err != nil {
			q.lost = cmp.Or(q.lost, fmt.Errorf("a %s event was lost: %w", event.Type, err))
			return err
		}
	}
	return nil
}

// Flush implements Backlog.
func (q *Queued) Flush(ctx context.Context) error {
	behind := q.Queue.Flush(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	return cmp.Or(q.lost, behind)
}
