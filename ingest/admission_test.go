package ingest

import (
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/internal/pipeline"
)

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
