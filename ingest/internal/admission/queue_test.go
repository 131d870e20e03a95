package admission

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/whoasked/whoasked/ingest/internal/streams"
)

func TestAQueueKeepsEachSessionsOrderWithinItsWindow(t *testing.T) {
	const largest = 20 << 10
	random := rand.New(rand.NewPCG(1, 2))
	var l agentQueue
	added, admitted := map[string]int{}, map[string]int{}
	for round := 0; round < 300 || l.queued > 0; round++ {
		for range random.IntN(max(1, 300-round)) {
			session := fmt.Sprint(random.IntN(50))
			l.add(Event{Agent: "bot", Session: session, ReplyTo: fmt.Sprint(added[session]), Data: make([]byte, random.IntN(largest))})
			added[session]++
		}
		for number, events := l.next(); events != nil; number, events = l.next() {
			for _, p := range events {
				if p.ReplyTo != fmt.Sprint(admitted[p.Session]) || number != streams.PartitionOf(p.Agent, p.Session) {
					t.Fatalf("event %s of session %s came as number %d, in partition %d", p.ReplyTo, p.Session, admitted[p.Session], number)
				}
				admitted[p.Session]++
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
