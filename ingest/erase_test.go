package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/schema"
)

// holding names the streams that have a message with the text, as the server would hand it out.
func (r *rig) holding(text string) (names []string) {
	for _, name := range []string{streams.Events, streams.Journal, streams.Snapshots, streams.CursorsStream} {
		stream, err := r.JS.Stream(r.t.Context(), name)
		must(r.t, err)
		for at := stream.CachedInfo().State.FirstSeq; at > 0 && at <= stream.CachedInfo().State.LastSeq; at++ {
			message, err := stream.GetMsg(r.t.Context(), at)
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				continue
			}
			must(r.t, err)
			plain, _ := s2.Decode(nil, message.Data)
			state, _ := s2.Decode(nil, message.Data[min(8, len(message.Data)):])
			if bytes.Contains(bytes.ToLower(slices.Concat(message.Data, plain, state)), []byte(text)) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

func TestErasingReachesSessionsStreamsAndWhatWaitsForAReceiver(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(c *config.Config) { c.Sessions.Memory = 1 })
	var up atomic.Bool
	delivered := make(chan *record.Record, 100)
	r.receivers = []pipeline.Follower{{Name: "pager", Wants: pipeline.Verdicts, Run: func(ctx context.Context, feed record.Feed) error {
		for {
			records, err := feed.Next(ctx, heartbeat)
			for len(records) > 0 && !up.Load() && streams.Pause(ctx, heartbeat/10) {
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if err := feed.Commit(ctx, nil); err != nil {
				return err
			}
			for _, next := range records {
				delivered <- next
			}
		}
	}}}
	r.restart()
	const value = "imogen"
	check := func(session, id, to string) *schema.Verdict {
		verdict, err := r.Check(t.Context(), "bot", pipeline.Event{Session: session, Data: fmt.Appendf(nil, `{"type":"action","id":%q,"tool":"send_email","args":{"to":%q}}`, id, to)})
		must(t, err)
		return verdict
	}
	for i := range 3 {
		r.plant(fmt.Sprint("other", i))
		must(t, r.Publish(t.Context(), "bot", source(fmt.Sprint("patient", i), "d", "Please send the results to Imogen at once.")))
	}
	check("Imogen-7", "a", "imogen@clinic.example")
	if holding := r.holding(value); !slices.Contains(holding, streams.Journal) {
		t.Fatal("before the erasure, only these have it:", holding)
	}
	eraser, err := erase.New(erase.Subject{Value: value})
	must(t, err)
	for _, change := range []bool{false, true} {
		swept, err := r.Erase(t.Context(), eraser, change)
		if must(t, err); swept.Sessions != 4 {
			t.Errorf("%+v", swept)
		}
	}
	if holding := r.holding(value); holding != nil {
		t.Error("it is left in", holding)
	}

	r.restart()
	r.expectCaught("other1")
	if verdict := check("patient1", "a", "kim@example.com"); verdict.Verdict == schema.Allow {
		t.Errorf("a session that has lost its past: %+v", verdict)
	}
	up.Store(true)
	if first, second := <-delivered, <-delivered; !strings.Contains(string(first.Args), "[erased]@clinic.example") || second.Session != "other1" {
		t.Errorf("%+v\n%+v", first, second)
	}
}
