package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

// load plays hijacked sessions as a careful host would, sending again whatever
// got no answer, and remembers what it was told.
type load struct {
	t        *testing.T
	stop     atomic.Bool
	running  sync.WaitGroup
	playing  atomic.Int64
	finished atomic.Int64
	failures atomic.Int64

	mu       sync.Mutex
	verdicts map[string]schema.Verdict // by session
}

// probeSession is for events that only find out whether publishing works.
const probeSession = "probe"

// maxLoadSessions bounds each lane, should a test forget to stop it.
const maxLoadSessions = 100_000

func startLoad(t *testing.T, transports ...emit.Transport) *load {
	l := &load{t: t, verdicts: map[string]schema.Verdict{}}
	for lane := range 2 * len(transports) {
		l.playing.Add(1)
		l.running.Go(func() {
			defer l.playing.Add(-1)
			l.play(lane, transports[lane/2])
		})
	}
	t.Cleanup(func() {
		l.stop.Store(true)
		l.running.Wait()
	})
	return l
}

// play keeps each attack's action some sessions behind its source, so that faults fall between the two.
func (l *load) play(lane int, transport emit.Transport) {
	const behind = 10
	name := func(i int) string { return fmt.Sprintf("load-%d-%d", lane, i) }
	planted, checked := 0, 0
	for ; !l.stop.Load() && planted < maxLoadSessions; planted++ {
		var events []emit.Event
		for _, event := range summarise(name(planted)) {
			events = append(events, emit.Event{Session: name(planted), Data: []byte(event)})
		}
		if lane%2 == 1 { // half of the load comes in large packs
			events = slices.Repeat(events, 20)
		}
		l.retry(func(ctx context.Context) error { return transport.Publish(ctx, events) })
		if planted >= behind {
			l.check(transport, name(checked))
			checked++
		}
	}
	for ; checked < planted; checked++ {
		l.check(transport, name(checked))
	}
}

func (l *load) check(transport emit.Transport, session string) {
	l.retry(func(ctx context.Context) error {
		verdict, err := transport.Check(ctx, emit.Event{Session: session, Data: []byte(mail(session, "a", attacker))})
		if err == nil && verdict.Error != "" {
			err = fmt.Errorf("refused: %s", verdict.Message)
		}
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.verdicts[session] = verdict
			l.finished.Add(1)
		}
		return err
	})
}

// retry waits longer after each timeout, so that a slow machine gets its answer too.
func (l *load) retry(try func(context.Context) error) {
	for limit := 2 * time.Second; l.t.Context().Err() == nil; {
		ctx, cancel := context.WithTimeout(l.t.Context(), limit)
		err := try(ctx)
		if ctx.Err() != nil {
			limit += time.Second
		}
		if cancel(); err == nil {
			return
		}
		l.failures.Add(1)
		time.Sleep(50 * time.Millisecond)
	}
}

// progress waits until the gate has answered some more checks.
func (l *load) progress() {
	l.t.Helper()
	goal := l.finished.Load() + 50
	st.Eventually(l.t, "more verdicts", func() bool { return l.finished.Load() >= goal })
}

// audit stops the load, and compares what was acknowledged and answered with what is stored.
func (l *load) audit(admin st.Caller) {
	t := l.t
	t.Helper()
	l.progress()
	l.stop.Store(true)
	st.Eventually(t, "the last checks to be answered", func() bool { return l.playing.Load() == 0 })
	stored := map[[2]string]int{}
	for _, r := range admin.Stored("agent=bot") {
		if r.Type == record.Recheck || r.Type == record.Anomaly || r.Session == probeSession {
			continue
		}
		stored[[2]string{r.Session, r.ID}]++
		if r.Type != schema.Action {
			continue
		}
		answered, _ := json.Marshal(l.verdicts[r.Session])
		kept, _ := json.Marshal(r.Verdict)
		if string(answered) != string(kept) || r.Verdict.Verdict != schema.Deny || r.Verdict.AskedBy.Event != "d" {
			t.Fatalf("session %s:\nanswered %s\nstored   %s", r.Session, answered, kept)
		}
	}
	for session := range l.verdicts {
		for _, id := range []string{"r", "d", "a"} {
			same(t, "copies of "+session+" "+id, stored[[2]string{session, id}], 1)
		}
	}
	same(t, "stored events", len(stored), 3*len(l.verdicts))
	var report evidence.Report
	admin.Call(post, "/v1/verify", "{}", &report)
	if !report.OK {
		t.Fatalf("verify: %v", report.Problems)
	}
	t.Logf("%d events acknowledged and stored once, %d verdicts as answered, %d sends repeated", len(stored), len(l.verdicts), l.failures.Load())
}
