package ingest

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/pipeline"
)

func TestChecksGoThroughTheEventStreamAndGetIDsOfTheirOwn(t *testing.T) {
	const checks = 30
	r := newRig(t, nil)
	ids := map[string]bool{}
	for i := range checks {
		if i == checks/2 {
			r.restart()
		}
		verdict, err := r.Check(t.Context(), "bot", pipeline.Event{Session: "s", Data: []byte(`{"type":"action","tool":"list_files","args":{}}`)})
		must(t, err)
		ids[verdict.Action] = true
	}
	events, err := r.StateOf(t.Context(), streams.Events)
	must(t, err)
	if stored := len(r.records()); len(ids) != checks || stored != checks || events.LastSeq < checks {
		t.Errorf("%d ids, %d records, %d messages in %s", len(ids), stored, events.LastSeq, streams.Events)
	}
}

func TestACheckDoesNotOvertakeItsSession(t *testing.T) {
	r := newRig(t, nil)
	for i := range 30 {
		session := fmt.Sprint(i)
		for filler := range i % 4 {
			must(t, r.Publish(t.Context(), "bot", source(session, fmt.Sprint("f", filler), noise(50<<10))))
		}
		r.plant(session)
		r.expectCaught(session)
	}
}

func TestACheckDoesNotOvertakeWhatAnEarlierRunAcknowledged(t *testing.T) {
	r := newRig(t, nil)
	r.halt()
	conn, err := r.server.Connect()
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	var backlog []pipeline.Event
	for filler := range 20 {
		backlog = append(backlog, source("s", fmt.Sprint("f", filler), noise(50<<10)))
	}
	for _, event := range append(backlog, attack("s")...) {
		_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: subject.Events("bot", "s"), Data: event.Data})
		must(t, err)
	}
	r.Node = nil
	r.restart()
	r.expectCaught("s")
}
