package ingest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/whoasked/whoasked/internal/pipeline"
)

func TestAQueueKeepsEachSessionsOrderWithinItsWindow(t *testing.T) {
	const largest = 20 << 10
	random := rand.New(rand.NewPCG(1, 2))
	var l agentQueue
	added, admitted := map[string]int{}, map[string]int{}
	for round := 0; round < 300 || l.queued > 0; round++ {
		for range random.IntN(max(1, 300-round)) {
			session := fmt.Sprint(random.IntN(50))
			l.add(pendingEvent{agent: "bot", session: session, replyTo: fmt.Sprint(added[session]), data: make([]byte, random.IntN(largest))})
			added[session]++
		}
		for number, events := l.next(); events != nil; number, events = l.next() {
			for _, p := range events {
				if p.replyTo != fmt.Sprint(admitted[p.session]) || number != partitionOf(p.agent, p.session) {
					t.Fatalf("event %s of session %s came as number %d, in partition %d", p.replyTo, p.session, admitted[p.session], number)
				}
				admitted[p.session]++
			}
		}
		if l.admitted > window+burst+eventWeight+largest {
			t.Fatalf("%d bytes are admitted", l.admitted)
		}
		l.admitted -= random.IntN(l.admitted + 1)
	}
	if fmt.Sprint(added) != fmt.Sprint(admitted) {
		t.Errorf("added %v\nadmitted %v", added, admitted)
	}
}

func TestABacklogIsStoredInOrderWhateverTheSizeOfItsPacks(t *testing.T) {
	const sessions, each = 20, 100
	r := newRig(t, nil)
	var events []pipeline.Event
	for i := range sessions * each {
		events = append(events, source(fmt.Sprint(i%sessions), fmt.Sprint(i/sessions), "text"))
	}
	for size := 1; len(events) > 0; size = size*7%900 + 1 {
		size = min(size, len(events))
		must(t, r.Publish(t.Context(), "bot", events[:size]...))
		events = events[size:]
	}
	next := map[string]int{}
	records := r.records()
	for _, stored := range records {
		if stored.ID != fmt.Sprint(next[stored.Session]) {
			t.Fatalf("event %s of session %s came as number %d", stored.ID, stored.Session, next[stored.Session])
		}
		next[stored.Session]++
	}
	if len(records) != sessions*each {
		t.Errorf("%d records", len(records))
	}
}
