package traces

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
)

// tracesCheckpoint stands for all of TRACES up to a position. It is a stored format.
type tracesCheckpoint struct {
	Translator []byte `json:"translator"`
	// Unfinished holds the exports whose last part has not come.
	Unfinished map[string]unfinishedExport `json:"unfinished"`

	// sequence is that of the message that names this checkpoint. The next one is fenced by it.
	sequence uint64
}

type unfinishedExport struct {
	Data []byte    `json:"data"`
	At   time.Time `json:"at"`
}

// join adds a part to its export.
func (c *tracesCheckpoint) join(part streams.Delivery) (export []byte, whole bool) {
	// The sender of these has got an error by now.
	maps.DeleteFunc(c.Unfinished, func(_ string, e unfinishedExport) bool { return part.Stored.Sub(e.At) > 2*exportTimeout })
	id := part.Headers().Get(exportHeader)
	export, whole = append(c.Unfinished[id].Data, part.Data()...), part.Headers().Get(agentHeader) != ""
	if delete(c.Unfinished, id); !whole {
		c.Unfinished[id] = unfinishedExport{export, part.Stored}
	}
	return export, whole
}

// lastCheckpoint returns an empty message if there is none.
func (t *translation) lastCheckpoint(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	last, err := t.stream.GetLastMsgForSubject(ctx, tracesCheckpointSubject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &jetstream.RawStreamMsg{}, nil
	}
	return last, err
}

func (t *translation) restore(ctx context.Context) error {
	last, err := t.lastCheckpoint(ctx)
	if err != nil {
		return err
	}
	t.sequence, t.position, t.Unfinished = last.Sequence, streams.Number(last.Header, streams.PositionHeader), map[string]unfinishedExport{}
	if last.Sequence != 0 {
		var data []byte
		if data, _, err = streams.ReadBlob(ctx, t.stream, streams.Number(last.Header, streams.NextPartHeader)); err == nil {
			err = json.Unmarshal(data, &t.tracesCheckpoint)
		} else if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, s2.ErrCorrupt) {
			err = t.explainGap(ctx)
		}
	}
	if err == nil {
		t.translator, err = t.NewTranslator(t.Translator)
	}
	t.Translator = nil
	return err
}

// explainGap tells messages that another process has dealt with from those that are lost.
func (t *translation) explainGap(ctx context.Context) error {
	last, err := t.lastCheckpoint(ctx)
	if err != nil {
		return err
	}
	if last.Sequence != t.sequence {
		return streams.ErrFenced
	}
	t.Log.Error("messages are missing, and their spans are lost", "stream", streams.Traces, "after", t.position)
	return nil
}

// save writes a checkpoint, and drops the raw exports before it.
func (t *translation) save(ctx context.Context) error {
	if err := t.publishEvents(ctx); err != nil {
		return err
	}
	state, err := t.translator.Save()
	if err != nil {
		return err
	}
	data, err := json.Marshal(tracesCheckpoint{Translator: state, Unfinished: t.Unfinished})
	if err != nil {
		return err
	}
	blob, _, err := t.PutBlob(ctx, tracesStateSubject, data)
	if err != nil {
		return err
	}
	msg := nats.NewMsg(tracesCheckpointSubject)
	streams.SetNumber(msg.Header, streams.NextPartHeader, blob)
	streams.SetNumber(msg.Header, streams.PositionHeader, t.position)
	streams.SetNumber(msg.Header, jetstream.ExpectedLastSubjSeqHeader, t.sequence)
	if t.sequence, err = t.Store(ctx, msg); err != nil {
		return err
	}
	if _, err := t.Cursors.Put(ctx, ReachedKey, streams.Cursor{Sequence: t.sequence}.Encode()); err != nil {
		return err
	}
	t.unsaved = false
	return t.stream.Purge(ctx, jetstream.WithPurgeSequence(t.position+1))
}
