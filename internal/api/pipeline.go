package api

import (
	"context"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/schema"
)

// Pipeline is what the routes need of ingest, the one way into the log.
type Pipeline interface {
	// Publish returns nil once all events are durable, in order. After an error some may be.
	Publish(ctx context.Context, agent string, events ...pipeline.Event) error
	// Export returns nil once what an OTLP exporter has sent is durable. The Translator then gets it.
	Export(ctx context.Context, agent string, export []byte) error
	// Check publishes an event, which must have an id, and waits for its durable verdict.
	Check(ctx context.Context, agent string, event pipeline.Event) (*schema.Verdict, error)
	// Command is carried out after all that the partition has acknowledged, and is answered once journaled.
	// While the streams are full, a revocation goes first.
	Command(ctx context.Context, partition int, command gate.Command) (gate.Answer, error)
	// Broadcast returns when every partition has journaled the command.
	Broadcast(ctx context.Context, command gate.Command) ([]gate.Answer, error)
	// Query merges the views of all partitions.
	Query(ctx context.Context, query gate.Query) (gate.View, error)
	// PartitionOf is where a session lives.
	PartitionOf(agent, session string) int
	// Watch signals when the approval is settled or anything is revoked, until stop is called.
	Watch(approval string) (changed <-chan struct{}, stop func())
	// Sync waits until a follower has dealt with all that was acknowledged before the call.
	Sync(ctx context.Context, follower string) error
	// Erase takes a value out of the sessions, the streams and what waits for a follower of a Selection.
	// Followers of All have had every record with it when this returns. Unless change is set, it only counts.
	Erase(ctx context.Context, eraser *erase.Eraser, change bool) (gate.Swept, error)
	// Errand is durable, so it is run to its end whatever becomes of the caller. It returns the first answer.
	Errand(ctx context.Context, errand []byte) ([]byte, error)
	// Ready returns nil when this process can take events and answer checks.
	Ready() error
	Status(ctx context.Context) (record.Status, error)
}
