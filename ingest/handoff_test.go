package ingest

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
)

// The store hashes what it is given, so a replay from the journal must give it the same.
func TestHandedRecordsAreThoseOfTheJournal(t *testing.T) {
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
	for _, handed := range records {
		var read record.Record
		must(t, json.Unmarshal([]byte(handed.JSON), &read))
		again, err := json.Marshal(handed, json.Deterministic(true))
		must(t, err)
		if string(again) != handed.JSON || !reflect.DeepEqual(read.Targets, handed.Targets) || !read.Received.Equal(handed.Received) {
			t.Errorf("handed %s\njournal %s", again, handed.JSON)
		}
	}
}

func TestAFollowerThatMissedTheHandoffReadsTheJournal(t *testing.T) {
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

func TestTheHandoffKeepsOnlyWhatIsExactRecentAndWanted(t *testing.T) {
	n := &node{id: "me", Options: pipeline.Options{Followers: []pipeline.Follower{
		{Wants: pipeline.All}, {Wants: pipeline.Verdicts},
	}}}
	offer := func(entry gate.Encoded) nats.Header {
		var b batch
		entry.Record = &record.Record{}
		b.add(entry)
		commit := nats.Header{}
		n.offer(b, commit)
		return commit
	}
	if commit := offer(gate.Encoded{}); n.redeem(commit) == nil || n.redeem(commit) != nil {
		t.Error("a commit that one follower wants must be handed over once")
	}
	if n.redeem(offer(gate.Encoded{Mended: true})) != nil {
		t.Error("a record that differs from its JSON was handed over")
	}
	mine := offer(gate.Encoded{})
	if n.redeem(nats.Header{ticketHeader: {"earlier." + lastToken(mine.Get(ticketHeader))}}) != nil {
		t.Error("an earlier run's ticket was honoured")
	}
	large := gate.Encoded{Private: make([]byte, handoffBytes*2/3)}
	first, second := offer(large), offer(large)
	if n.redeem(mine) != nil || n.redeem(first) != nil || n.redeem(second) == nil || n.handoff.bytes != 0 {
		t.Errorf("only the newest commit fits, and %d bytes are left", n.handoff.bytes)
	}
}
