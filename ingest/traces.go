package ingest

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

	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The TRACES stream holds OTLP exports until they have become events. It is made by the first
// export, so a NATS account needs no room for it otherwise. The names below are a stored format.
const (
	tracesStream = "TRACES"
	tracesFormat = 1
	// tracesReachedKey, in the followers' bucket, says that the stream was made, and how far it has gone at least.
	tracesReachedKey = "traces.reached"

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

func (n *Node) Export(ctx context.Context, agent string, export []byte) error {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	if err := n.roomForTraces(ctx); err != nil {
		return err
	}
	id, parts := rand.Text(), slices.Collect(slices.Chunk(s2.Encode(nil, export), n.payloadLimit()))
	for i, part := range parts {
		msg := &nats.Msg{Subject: exportSubject, Data: part, Header: nats.Header{exportHeader: {id}}}
		if i == len(parts)-1 {
			msg.Header.Set(agentHeader, agent)
		}
		if _, err := n.store(ctx, msg); err != nil {
			return err
		}
	}
	return nil
}

var errForeignTraces = errors.New("stream " + tracesStream + " belongs to another program, or to a newer whoasked")

func (n *Node) findTraces(ctx context.Context) (jetstream.Stream, error) {
	stream, err := n.js.Stream(ctx, tracesStream)
	if err == nil && stream.CachedInfo().Config.Metadata[formatKey] != strconv.Itoa(tracesFormat) {
		return nil, errForeignTraces
	}
	return stream, err
}

// noTraces reports whether an error of findTraces means that no export has been taken.
func noTraces(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, errForeignTraces)
}

func (n *Node) provisionTraces(ctx context.Context) (jetstream.Stream, error) {
	settings := n.Policy().Config
	stream, err := provision.Stream(ctx, n.js, jetstream.StreamConfig{
		Name: tracesStream, Subjects: []string{"whoasked.traces.*"}, Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
		Replicas: settings.NATS.Replicas, Metadata: map[string]string{formatKey: strconv.Itoa(tracesFormat)},
	}, 2*int64(settings.Limits.EventsStream))
	if err != nil {
		return nil, err
	}
	if _, err := n.cursors.Create(ctx, tracesReachedKey, cursor{}.encode()); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
		return nil, err
	}
	return stream, nil
}

// checkTraces finds the loss of a stream that was once made.
func (n *Node) checkTraces(ctx context.Context) error {
	reached, err := n.readCursor(ctx, tracesReachedKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil
	}
	var stream jetstream.Stream
	if err == nil {
		stream, err = n.findTraces(ctx)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return damaged(tracesStream, unreadable)
	case err == nil && stream.CachedInfo().State.LastSeq < reached.sequence:
		return endsEarly(tracesStream, stream.CachedInfo().State.LastSeq, reached.sequence)
	}
	return err
}

func (n *Node) replaceTraces(ctx context.Context) error {
	create := func() error {
		_, err := n.provisionTraces(ctx)
		return err
	}
	if err := n.recreate(ctx, create, tracesStream); err != nil {
		return err
	}
	_, err := n.cursors.Put(ctx, tracesReachedKey, cursor{}.encode())
	return err
}

// roomForTraces keeps the stream's limit. A stream that refused writes would also refuse the checkpoint that empties it.
func (n *Node) roomForTraces(ctx context.Context) error {
	stream, err := n.findTraces(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = n.provisionTraces(ctx)
		_ = n.Conn.Publish(tracesMadeSubject, nil)
	}
	if err == nil && (stream.CachedInfo().State.Bytes > uint64(n.Policy().Config.Limits.EventsStream) || n.journalFull.Load()) {
		return pipeline.ErrFull
	}
	return err
}

// awaitTranslated returns once all that is in TRACES now has become events, or waits for its request.
func (n *Node) awaitTranslated(ctx context.Context) error {
	stream, err := n.findTraces(ctx)
	if noTraces(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for {
		asking, cancel := context.WithTimeout(ctx, time.Second)
		answer, err := n.Conn.RequestWithContext(asking, translatedSubject, nil)
		cancel()
		if err == nil && number(answer.Header, positionHeader) >= stream.CachedInfo().State.LastSeq {
			return nil
		}
		if !pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}
