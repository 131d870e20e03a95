package ingest

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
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
func (c *tracesCheckpoint) join(part delivery) (export []byte, whole bool) {
	// The sender of these has got an error by now.
	maps.DeleteFunc(c.Unfinished, func(_ string, e unfinishedExport) bool { return part.stored.Sub(e.At) > 2*exportTimeout })
	id := part.Headers().Get(exportHeader)
	export, whole = append(c.Unfinished[id].Data, part.Data()...), part.Headers().Get(agentHeader) != ""
	if delete(c.Unfinished, id); !whole {
		c.Unfinished[id] = unfinishedExport{export, part.stored}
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
	t.sequence, t.position, t.Unfinished = last.Sequence, number(last.Header, positionHeader), map[string]unfinishedExport{}
	if last.Sequence != 0 {
		var data []byte
		if data, _, err = readBlob(ctx, t.stream, number(last.Header, nextPartHeader)); err == nil {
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
		return errFenced
	}
	t.Log.Error("messages are missing, and their spans are lost", "stream", tracesStream, "after", t.position)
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
	blob, _, err := t.putBlob(ctx, tracesStateSubject, data)
	if err != nil {
		return err
	}
	msg := nats.NewMsg(tracesCheckpointSubject)
	setNumber(msg.Header, nextPartHeader, blob)
	setNumber(msg.Header, positionHeader, t.position)
	setNumber(msg.Header, jetstream.ExpectedLastSubjSeqHeader, t.sequence)
	if t.sequence, err = t.store(ctx, msg); err != nil {
		return err
	}
	if _, err := t.cursors.Put(ctx, tracesReachedKey, cursor{sequence: t.sequence}.encode()); err != nil {
		return err
	}
	t.unsaved = false
	return t.stream.Purge(ctx, jetstream.WithPurgeSequence(t.position+1))
}
