package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/emit"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// recordedSessions returns the AgentDojo runs, in a fixed shuffle so that any part of them is a fair sample.
func recordedSessions(b *testing.B) (sessions [][]schema.Event) {
	var runs [][]schema.Event
	for item := range transcript.Read([]string{filepath.Join(corpusDir(), "agentdojo.jsonl.gz")}, nil, nil) {
		st.Must(b, item.Err)
		if len(runs) == 0 || runs[len(runs)-1][0].Session != item.Event.Session {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], item.Event)
	}
	const stride = 7919 // a prime
	for i := range runs {
		sessions = append(sessions, runs[i*stride%len(runs)])
	}
	return sessions
}

type timedEvent struct {
	emit.Event
	action bool
}

// interleave plays count sessions under new names, live of them at a time, one event of each in turn.
func interleave(b *testing.B, sessions [][]schema.Event, first, count, live int) (events []timedEvent) {
	type playing struct {
		name string
		rest []schema.Event
	}
	var turns []playing
	for next := first; next < first+count || len(turns) > 0; {
		for ; next < first+count && len(turns) < live; next++ {
			turns = append(turns, playing{fmt.Sprint("s", next), sessions[next%len(sessions)]})
		}
		now := turns[0]
		event := now.rest[0]
		event.Session = now.name
		data, err := event.Encode()
		st.Must(b, err)
		events = append(events, timedEvent{emit.Event{Session: now.name, Data: data}, event.Type == schema.Action})
		if turns, now.rest = turns[1:], now.rest[1:]; len(now.rest) > 0 {
			turns = append(turns, now)
		}
	}
	return events
}

func publishAll(b *testing.B, bus *emit.NATS, events []timedEvent) {
	queue := emit.NewQueue(bus)
	defer queue.Close()
	for _, event := range events {
		st.Must(b, queue.AwaitRoom(b.Context()))
		st.Must(b, queue.Add(event.Event))
	}
	st.Must(b, queue.Flush(b.Context()))
}

// sustained is events a second, from the first publish to the last row.
func sustained(b *testing.B, p pipe, events []timedEvent) (rate float64, spent costs) {
	defer p.close()
	bus := p.dial()
	began := time.Now()
	publishAll(b, bus, events)
	p.awaitStored(len(events))
	if rate = float64(len(events)) / time.Since(began).Seconds(); p.costs != nil {
		spent = p.costs()
	}
	return rate, spent
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// figures collects each turn's values by unit.
type figures map[string][]float64

func (f figures) add(unit string, value float64) { f[unit] = append(f[unit], value) }

func (f figures) report(b *testing.B) {
	for unit, values := range f {
		if b.ReportMetric(median(values), unit); strings.Contains(unit, "x-") {
			b.Logf("%s in each turn: %.2f", unit, values)
		}
	}
}

func onEachNATS(b *testing.B, run func(b *testing.B, external bool)) {
	b.Run("embedded", func(b *testing.B) { run(b, false) })
	b.Run("external", func(b *testing.B) { run(b, true) })
}

// BenchmarkThroughput runs the bare pipe, whoasked and any baseline in turns.
func BenchmarkThroughput(b *testing.B) {
	sessions := recordedSessions(b)
	onEachNATS(b, func(b *testing.B, external bool) {
		count := len(sessions)
		if external {
			count /= 4 // each event takes an fsync there
		}
		events, measured := interleave(b, sessions, 0, count, 1000), figures{}
		for range 3 {
			bare, _ := sustained(b, barePipe(b, external), events)
			measured.add("bare-events/s", bare)
			for i, binary := range builds(b) {
				rate, spent := sustained(b, whoaskedPipe(b, binary, external), events)
				build, count := buildPrefixes[i], float64(len(events))
				measured.add(build+"events/s", rate)
				measured.add(build+"x-bare", rate/bare)
				measured.add(build+"service-µs/event", spent.service.Seconds()*1e6/count)
				measured.add(build+"clickhouse-µs/event", spent.clickhouse.Seconds()*1e6/count)
				measured.add(build+"stored-B/event", float64(spent.bytes)/count)
			}
		}
		measured.report(b)
	})
}

// p99 publishes at a steady rate, and times the round trip of each action. No event waits for another.
func p99(b *testing.B, p pipe, events []timedEvent, warmUp int, rate float64) time.Duration {
	defer p.close()
	publishAll(b, p.dial(), events[:warmUp])
	p.awaitStored(warmUp)
	bus, rest := p.dial(), events[warmUp:]
	defer bus.Close()
	results, began := make(chan time.Duration, len(rest)), time.Now()
	for i, event := range rest {
		time.Sleep(time.Until(began.Add(time.Duration(float64(i) / rate * float64(time.Second)))))
		go func() {
			var took time.Duration
			var err error
			if sent := time.Now(); event.action {
				err = p.roundTrip(bus, event.Event)
				took = time.Since(sent)
			} else {
				err = bus.Publish(b.Context(), []emit.Event{event.Event})
			}
			if err != nil {
				b.Error(err)
			}
			results <- took
		}()
	}
	var times []time.Duration
	for range rest {
		if took := <-results; took > 0 {
			times = append(times, took)
		}
	}
	slices.Sort(times)
	return times[len(times)*99/100]
}

// BenchmarkCheckLatency compares a check with a bare durable publish, with 1,000
// live sessions, under a tenth of the load that whoasked sustains.
func BenchmarkCheckLatency(b *testing.B) {
	const warmUp, seconds = 5000, 8
	all := interleave(b, recordedSessions(b), 0, 3000, 1000)
	onEachNATS(b, func(b *testing.B, external bool) {
		most, _ := sustained(b, whoaskedPipe(b, st.Binary(b), external), all)
		load, measured := most/10, figures{}
		events := all[:min(len(all), warmUp+int(load*seconds))]
		for range 5 {
			publish := p99(b, barePipe(b, external), events, warmUp, load).Seconds() * 1000
			measured.add("publish-p99-ms", publish)
			for i, binary := range builds(b) {
				check := p99(b, whoaskedPipe(b, binary, external), events, warmUp, load).Seconds() * 1000
				measured.add(buildPrefixes[i]+"check-p99-ms", check)
				measured.add(buildPrefixes[i]+"x-publish", check/publish)
			}
		}
		b.ReportMetric(load, "load-events/s")
		measured.report(b)
	})
}

// BenchmarkMemory reads the real binary's peak resident size, which includes the embedded NATS.
func BenchmarkMemory(b *testing.B) {
	const step = 10_000
	sessions, service := recordedSessions(b), st.Serve(b, "")
	dial := dialer(b, service.Admin.NATS, service.Admin.As(agent, "agent").Token)
	process, err := procfs.NewProc(service.PID())
	st.Must(b, err)
	for live := step; live <= 100_000; live += step {
		publishAll(b, dial(), interleave(b, sessions, live-step, step, 1000))
		service.Admin.Call("POST", "/v1/sync", nil, nil)
		status, err := process.NewStatus()
		if st.Must(b, err); live == step || live == 100_000 {
			b.ReportMetric(float64(status.VmHWM>>20), fmt.Sprintf("MiB-at-%d", live))
		}
	}
}
