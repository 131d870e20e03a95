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
	exportTimeout     = time.Minute
)

func (n *node) Export(ctx context.Context, agent string, export []byte) error {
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

// roomForTraces keeps the stream's limit. A stream that refused writes would also refuse the checkpoint that empties it.
func (n *node) roomForTraces(ctx context.Context) error {
	settings := n.Policy().Config
	limit := int64(settings.Limits.EventsStream)
	state, err := n.stateOf(ctx, tracesStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = provision.Stream(ctx, n.js, jetstream.StreamConfig{
			Name: tracesStream, Subjects: []string{"whoasked.traces.*"}, Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
			Replicas: settings.NATS.Replicas, Metadata: map[string]string{formatKey: strconv.Itoa(tracesFormat)},
		}, 2*limit)
	}
	if err == nil && (state.Bytes > uint64(limit) || n.journalFull.Load()) {
		return pipeline.ErrFull
	}
	return err
}

// awaitTranslated returns once all that is in TRACES now has become events, or waits for its request.
func (n *node) awaitTranslated(ctx context.Context) error {
	traces, err := n.stateOf(ctx, tracesStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	for {
		asking, cancel := context.WithTimeout(ctx, time.Second)
		answer, err := n.Conn.RequestWithContext(asking, translatedSubject, nil)
		cancel()
		if err == nil && number(answer.Header, positionHeader) >= traces.LastSeq {
			return nil
		}
		if !pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}
