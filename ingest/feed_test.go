package ingest

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
)

// The store hashes what it is given, so a replay from the journal must give it the same.
func TestAFollowersRecordsAgreeWithTheirJSON(t *testing.T) {
	r := newRig(t, nil)
	r.plant("s")
	r.expectCaught("s")
	// The link decodes to a host that is not UTF-8, and the second event is cut inside a character.
	must(t, r.Publish(t.Context(), "bot",
		pipeline.Event{Session: "s", Data: []byte(`{"type":"action","id":"b","tool":"fetch","args":{"url":"https://a%ff%fe.example/%ff%fe"}}`)},
		pipeline.Event{Session: "s", Data: []byte("{\"type\":\"action\",\"id\":\"c\",\"tool\":\"note\xe2\x80\",\"args\":{\"path\":\"/a\xe2\x80\"}}")}))
	records := r.records()
	if len(records) != 5 {
		t.Fatalf("%d records", len(records))
	}
	for _, given := range records {
		var read record.Record
		must(t, json.Unmarshal([]byte(given.JSON), &read))
		again, err := json.Marshal(given, json.Deterministic(true))
		must(t, err)
		if string(again) != given.JSON || !reflect.DeepEqual(read.Targets, given.Targets) || !read.Received.Equal(given.Received) {
			t.Errorf("given %s\njournal %s", again, given.JSON)
		}
	}
}

func TestAStuckFollowerCatchesUpAfterARestart(t *testing.T) {
	r := newRig(t, nil)
	r.stuck.Store(true)
	for i := range 20 {
		r.plant(fmt.Sprint(i))
		r.expectCaught(fmt.Sprint(i))
	}
	r.restart()
	r.stuck.Store(false)
	if stored := len(r.records()); stored != 60 {
		t.Errorf("%d records", stored)
	}
}

func TestSyncWritesNothingOnceTheFollowerHasCaughtUp(t *testing.T) {
	r := newRig(t, nil)
	r.plant("s")
	if stored := len(r.records()); stored != 2 {
		t.Fatalf("%d records", stored)
	}
	before, err := r.StateOf(t.Context(), streams.Events)
	must(t, err)
	r.records()
	after, err := r.StateOf(t.Context(), streams.Events)
	if must(t, err); after.LastSeq != before.LastSeq {
		t.Errorf("%s went from message %d to %d", streams.Events, before.LastSeq, after.LastSeq)
	}
}
