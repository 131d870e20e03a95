package ingest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/admission"
	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestTheServerAndTheDoorChooseTheSamePartition(t *testing.T) {
	r := newRig(t, nil)
	for i := range 40 {
		event := source(fmt.Sprint("s é.", i), "d", "text")
		_, err := r.Store(t.Context(), &nats.Msg{Subject: subject.Events("bot", event.Session), Data: event.Data})
		must(t, err)
		must(t, r.Publish(t.Context(), "bot", event))
	}
	records := r.records()
	for _, stored := range records {
		if stored.Partition != r.PartitionOf("bot", stored.Session) {
			t.Errorf("session %s is in partition %d", stored.Session, stored.Partition)
		}
	}
	if len(records) != 40 {
		t.Errorf("%d records", len(records))
	}
}

func TestSessionsOutliveEvictionAndRestarts(t *testing.T) {
	const sessions = 300
	r := newRig(t, func(c *config.Config) { c.Sessions.Memory = 64 << 10 })
	for i := range sessions {
		r.plant(fmt.Sprint(i))
	}
	r.records()
	eventually(t, "most sessions to leave memory", func() bool {
		status, err := r.Status(t.Context())
		return err == nil && status.Sessions == sessions && status.SessionBytes < sessions*1500
	})
	for i := range sessions {
		if i == sessions/2 {
			r.restart()
		}
		r.plant(fmt.Sprint(i))
		r.expectCaught(fmt.Sprint(i))
	}
	if stored := len(r.records()); stored != 3*sessions {
		t.Errorf("%d records", stored)
	}
	eventually(t, "the raw events and old commits to be trimmed", func() bool {
		events, _ := r.StateOf(t.Context(), streams.Events)
		journal, _ := r.StateOf(t.Context(), streams.Journal)
		return events.Msgs == 0 && journal.FirstSeq > pipeline.Partitions
	})
	r.restart()
	r.expectCaught("0")
}

func TestAWorkerThatLostItsPartitionCannotAnswer(t *testing.T) {
	r := newRig(t, nil)
	r.plant("s")
	r.records()
	partition := r.PartitionOf("bot", "s")
	stale, err := journal.ReadHead(t.Context(), r.Set, partition)
	must(t, err)
	before := r.workers[partition].Load()
	_, err = journal.Write(t.Context(), r.Set, partition, stale, &journal.Batch{}, false) // as another worker would on taking over
	must(t, err)
	if _, err := journal.Write(t.Context(), r.Set, partition, stale, &journal.Batch{}, false); !errors.Is(err, streams.ErrFenced) {
		t.Fatalf("a second write from the same head: %v", err)
	}
	r.expectCaught("s")
	if r.workers[partition].Load() == before || len(r.records()) != 3 {
		t.Errorf("the fenced worker answered, or the action was stored twice")
	}
}

func TestAnEntryLargerThanAMessageIsJournaled(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Capture = config.Full })
	text := noise(schema.MaxEventBytes - 200)
	// Attributes are in both halves of an entry, and random text does not compress.
	big := pipeline.Event{Session: "s", Data: fmt.Appendf(nil, `{"type":"message","role":"system","text":"","attrs":{"a":%q}}`, text)}
	must(t, r.Publish(t.Context(), "bot", big))
	r.plant("s")
	if records := r.records(); len(records) != 3 || len(records[0].Attrs["a"]) < len(text)*9/10 { // some noise may pass for a secret
		t.Fatalf("%d records", len(records))
	}
	eventually(t, "the entry's overflow", func() bool {
		_, err := r.Snapshots.GetMsg(t.Context(), 1, jetstream.WithGetMsgSubject(streams.OverflowSubject))
		return err == nil
	})
	r.restart()
	r.records() // A check has a deadline, which replaying this much must not count against.
	r.expectCaught("s")
}

func TestJunkInAPartitionSinksNothing(t *testing.T) {
	r := newRig(t, nil)
	prefix := streams.PartitionPrefix(r.PartitionOf("bot", "s"))
	for _, junk := range []*nats.Msg{
		{Subject: prefix + streams.PackToken, Data: []byte{0xff, 0xff}},
		{Subject: prefix + streams.CommandToken, Data: []byte(`{"stream":"EVENTS","seq":1}`)},
		{Subject: prefix + "bot.%73", Data: source("s", "x", "").Data},
		{Subject: prefix + "bot.s", Data: source("s", "y", "").Data, Header: nats.Header{subject.ReplyHeader: {journal.Subject(0)}}},
	} {
		_, err := r.Store(t.Context(), junk)
		must(t, err)
	}
	r.plant("s")
	r.expectCaught("s")
	if records := r.records(); len(records) != 5 || records[0].Type != record.Refused || records[1].Type != record.Refused {
		t.Errorf("%+v", records)
	}
}

func TestAFullJournalRefusesPublishersAndLosesNothing(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Limits.JournalStream = 200 << 10 })
	r.stuck.Store(true)
	acknowledged := 0
	eventually(t, "a refusal", func() bool {
		err := r.Publish(t.Context(), "bot", source(fmt.Sprint(acknowledged), "d", noise(20<<10)))
		if err == nil {
			acknowledged++
		}
		return errors.Is(err, pipeline.ErrFull)
	})
	r.stuck.Store(false)
	eventually(t, "room", func() bool { return r.Ready() == nil })
	if stored := len(r.records()); stored != acknowledged {
		t.Errorf("%d acknowledged, %d stored", acknowledged, stored)
	}
}

func TestAFullEventStreamRefusesPublishersAndLosesNothing(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Limits.EventsStream = 100 << 10 })
	acknowledged := 0
	for ; r.Publish(t.Context(), "bot", source("s", fmt.Sprint(acknowledged), noise(30<<10))) == nil; acknowledged++ {
	}
	if err := r.Publish(t.Context(), "bot", source("s", "large", noise(200<<10))); !errors.Is(err, pipeline.ErrFull) {
		t.Errorf("got %v", err)
	}
	eventually(t, "room", func() bool { return r.Publish(t.Context(), "bot", source("s", "last", noise(30<<10))) == nil })
	if stored := len(r.records()); stored != acknowledged+1 {
		t.Errorf("%d acknowledged, %d stored", acknowledged+1, stored)
	}
}

func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(strings.ToLower(rand.Text()[:9]) + " ")
	}
	return text.String()
}

func TestAFloodIsRefusedAndOtherAgentsGoFirst(t *testing.T) {
	r := newRig(t, nil)
	r.plant("s")
	stored := make(chan error, 1<<16)
	admitted, flood := 0, make([]admission.Event, 1000)
	for i := range flood {
		flood[i] = admission.Event{Agent: "noisy", Session: fmt.Sprint(i), Data: source("", "d", "text").Data, Stored: func(_ uint64, err error) { stored <- err }}
	}
	var err error
	for ; admitted < cap(stored)-len(flood); admitted += len(flood) {
		if err = r.admission.Admit(flood...); err != nil {
			break
		}
	}
	if !errors.Is(err, pipeline.ErrFlood) {
		t.Fatalf("after %d events: %v", admitted, err)
	}
	r.expectCaught("s")
	if len(stored) >= admitted {
		t.Error("the other agent's check waited for the whole flood")
	}
	for range admitted {
		must(t, <-stored)
	}
}
