// Package pipeline describes what ingest offers the rest of the service.
package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
	"github.com/whoasked/whoasked/internal/record"
)

// Partitions is how many workers share the sessions.
const Partitions = record.Partitions

// Errors that tell a publisher what to do. Nothing that got one was acknowledged.
var (
	ErrFlood    = errors.New("this agent has too many events waiting; slow down and send them again")
	ErrFull     = errors.New("the streams are full; try again when the store and the alert receivers have caught up")
	ErrTooLarge = errors.New("the event is larger than the NATS server's max_payload")
	ErrStopping = errors.New("the service is shutting down; try again")
)

// Options configures a pipeline.
type Options struct {
	// Conn belongs to the core account.
	Conn *nats.Conn
	// Shared says that other processes may work on the same streams.
	Shared bool
	// Used says that an earlier start has written to the streams, so that empty ones are a loss.
	Used bool
	// AcceptLoss names the streams to replace if they are lost or damaged. Otherwise that stops the start.
	AcceptLoss []string
	// OpenBuckets is called once the streams are known to be intact, and before any event is judged.
	OpenBuckets func(context.Context, provision.Opener) error
	// Policy returns the policy in force. It is called for every batch.
	Policy    func() *policy.Policy
	Followers []Follower
	// NewTranslator makes the reader of OTLP exports from its saved state, which is empty at first.
	NewTranslator func(state []byte) (Translator, error)
	// RunErrand is given each errand, one at a time, and again until it is done.
	RunErrand func(ctx context.Context, errand []byte) (answer []byte, done bool)
	Log       *slog.Logger
	// OnRecord sees each record of this process's partitions once it is durable.
	OnRecord func(*record.Record)
	// OnVerdict gets the time from a check's arrival to its answer.
	OnVerdict func(time.Duration)
	// OnInput gets the size of each large event, before it is judged.
	OnInput func(bytes int)
	// OnFlood is called for each event that is turned away with ErrFlood.
	OnFlood func(agent string)
}

// Follower is one reader of the journal. One process at a time runs it.
type Follower struct {
	// Name keys its position: letters, digits, "_" and "-".
	Name string
	// Signs, strongest first, let it find its position again if its name has changed or gone to another.
	Signs []string
	Run   record.Follower
	// Wants picks its records.
	Wants Selection
	// Brief leaves their Evidence unread, which is the larger part of a call's record. Their JSON is whole.
	Brief bool
}

// Selection is a set of records that can be picked without decoding them.
type Selection byte

// The selections. Only a follower of All starts at the journal's beginning; others start with their first run.
const (
	All      Selection = 0
	Notable  Selection = 1
	Verdicts Selection = 2
	// Revocations are the records that revoke or restore.
	Revocations Selection = 4
)

// Has reports whether a record or commit with these selections is among the wanted.
func (s Selection) Has(wanted Selection) bool { return s&wanted == wanted }

// Event is an encoded event and its session.
type Event struct {
	Session string
	Data    []byte
}
