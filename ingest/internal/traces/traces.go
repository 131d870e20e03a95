// Package traces keeps OTLP exports in a stream of their own, until a translator has made events of them.
package traces

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The TRACES stream holds OTLP exports until they have become events. It is made by the first
// export, so a NATS account needs no room for it otherwise. The names below are a stored format.
const (
	tracesFormat = 1
	// ReachedKey, in the followers' bucket, says that the stream was made, and how far it has gone at least.
	ReachedKey = "traces.reached"

	exportSubject = "whoasked.traces.export"
	// A tick says that time has passed. It is in the stream, so that a replay ends each wait at the same place.
	tickSubject             = "whoasked.traces.tick"
	tracesStateSubject      = "whoasked.traces.state"
	tracesCheckpointSubject = "whoasked.traces.checkpoint"

	// An export is compressed, and comes in parts that have the same exportHeader. The last has agentHeader.
	exportHeader = "Whoasked-Export"
	agentHeader  = "Whoasked-Agent"
)

const (
	// translatedSubject is answered with the sequence up to which TRACES has become events.
	translatedSubject = "whoasked.translated"
	// tracesMadeSubject tells the worker that translates, so that a service without traces need not keep asking.
	tracesMadeSubject = "whoasked.traces-made"
	exportTimeout     = time.Minute
)

// Traces is the stream, with what it takes to turn its exports into events.
type Traces struct {
	*streams.Set
	NewTranslator func(state []byte) (pipeline.Translator, error)
	Publish       func(ctx context.Context, agent string, events ...pipeline.Event) error
}

// Export returns nil once what an OTLP exporter has sent is durable.
func (ts *Traces) Export(ctx context.Context, agent string, export []byte) error {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	if err := ts.roomForTraces(ctx); err != nil {
		return err
	}
	id, parts := rand.Text(), slices.Collect(slices.Chunk(s2.Encode(nil, export), ts.PayloadLimit()))
	for i, part := range parts {
		msg := &nats.Msg{Subject: exportSubject, Data: part, Header: nats.Header{exportHeader: {id}}}
		if i == len(parts)-1 {
			msg.Header.Set(agentHeader, agent)
		}
		if _, err := ts.Store(ctx, msg); err != nil {
			return err
		}
	}
	return nil
}

var errForeignTraces = errors.New("stream " + streams.Traces + " belongs to another program, or to a newer whoasked")

func (ts *Traces) findTraces(ctx context.Context) (jetstream.Stream, error) {
	stream, err := ts.JS.Stream(ctx, streams.Traces)
	if err == nil && stream.CachedInfo().Config.Metadata[streams.FormatKey] != strconv.Itoa(tracesFormat) {
		return nil, errForeignTraces
	}
	return stream, err
}

// noTraces reports whether an error of findTraces means that no export has been taken.
func noTraces(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, errForeignTraces)
}

func (ts *Traces) provisionTraces(ctx context.Context) (jetstream.Stream, error) {
	settings := ts.Policy().Config
	stream, err := provision.Stream(ctx, ts.JS, jetstream.StreamConfig{
		Name: streams.Traces, Subjects: []string{"whoasked.traces.*"}, Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
		Replicas: settings.NATS.Replicas, Metadata: map[string]string{streams.FormatKey: strconv.Itoa(tracesFormat)},
	}, 2*int64(settings.Limits.EventsStream))
	if err != nil {
		return nil, err
	}
	if _, err := ts.Cursors.Create(ctx, ReachedKey, streams.Cursor{}.Encode()); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
		return nil, err
	}
	return stream, nil
}

// Check finds the loss of a stream that was once made.
func (ts *Traces) Check(ctx context.Context) error {
	reached, err := ts.ReadCursor(ctx, ReachedKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil
	}
	var stream jetstream.Stream
	if err == nil {
		stream, err = ts.findTraces(ctx)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return streams.Damaged(streams.Traces, streams.Unreadable)
	case err == nil && stream.CachedInfo().State.LastSeq < reached.Sequence:
		return streams.EndsEarly(streams.Traces, stream.CachedInfo().State.LastSeq, reached.Sequence)
	}
	return err
}

// Replace gives up a stream that is damaged.
func (ts *Traces) Replace(ctx context.Context) error {
	create := func() error {
		_, err := ts.provisionTraces(ctx)
		return err
	}
	if err := ts.Recreate(ctx, create, streams.Traces); err != nil {
		return err
	}
	_, err := ts.Cursors.Put(ctx, ReachedKey, streams.Cursor{}.Encode())
	return err
}

// roomForTraces keeps the stream's limit. A stream that refused writes would also refuse the checkpoint that empties it.
func (ts *Traces) roomForTraces(ctx context.Context) error {
	stream, err := ts.findTraces(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = ts.provisionTraces(ctx)
		_ = ts.Conn.Publish(tracesMadeSubject, nil)
	}
	if err == nil && (stream.CachedInfo().State.Bytes > uint64(ts.Policy().Config.Limits.EventsStream) || ts.JournalFull.Load()) {
		return pipeline.ErrFull
	}
	return err
}

// Await returns once all that is in TRACES now has become events, or waits for its request.
func (ts *Traces) Await(ctx context.Context) error {
	stream, err := ts.findTraces(ctx)
	if noTraces(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for {
		asking, cancel := context.WithTimeout(ctx, time.Second)
		answer, err := ts.Conn.RequestWithContext(asking, translatedSubject, nil)
		cancel()
		if err == nil && streams.Number(answer.Header, streams.PositionHeader) >= stream.CachedInfo().State.LastSeq {
			return nil
		}
		if !streams.Pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}
