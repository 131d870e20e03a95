package bench

import (
	"fmt"
	"path/filepath"
	"slices"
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

// BenchmarkThroughput gives medians. Without fsync it depends on what else shares the processor, so it takes more turns.
func BenchmarkThroughput(b *testing.B) {
	sessions := recordedSessions(b)
	events := interleave(b, sessions, 0, len(sessions), 1000)
	for _, fsync := range []bool{false, true} {
		b.Run(fmt.Sprint("fsync=", fsync), func(b *testing.B) {
			figures, count := map[string][]float64{}, float64(len(events))
			for range map[bool]int{true: 3, false: 9}[fsync] {
				same, _ := sustained(b, barePipe(b, fsync, sameTable), events)
				rate, spent := sustained(b, whoaskedPipe(b, fsync), events)
				plain, _ := sustained(b, barePipe(b, fsync, plainTable), events)
				for unit, value := range map[string]float64{
					"events/s": rate, "same-table-events/s": same, "x-same-table": rate / same, "plain-table-events/s": plain, "x-plain-table": rate / plain,
					"service-µs/event": spent.service.Seconds() * 1e6 / count, "clickhouse-µs/event": spent.clickhouse.Seconds() * 1e6 / count,
					"stored-B/event": float64(spent.bytes) / count,
				} {
					figures[unit] = append(figures[unit], value)
				}
			}
			b.Logf("ratios to the same table: %.2f", figures["x-same-table"])
			for unit, values := range figures {
				b.ReportMetric(median(values), unit)
			}
		})
	}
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
	const warmUp, seconds = 10_000, 8
	events := interleave(b, recordedSessions(b), 0, 5000, 1000)
	most, _ := sustained(b, whoaskedPipe(b, true), events)
	events = events[:warmUp+int(most/10*seconds)]
	var bare, ours []time.Duration
	var ratios []float64
	for range 7 {
		base, check := p99(b, barePipe(b, true, sameTable), events, warmUp, most/10), p99(b, whoaskedPipe(b, true), events, warmUp, most/10)
		bare, ours, ratios = append(bare, base), append(ours, check), append(ratios, float64(check)/float64(base))
	}
	b.Logf("publish %v\ncheck %v", bare, ours)
	b.ReportMetric(most/10, "load-events/s")
	b.ReportMetric(median(bare).Seconds()*1000, "publish-p99-ms")
	b.ReportMetric(median(ours).Seconds()*1000, "check-p99-ms")
	b.ReportMetric(median(ratios), "x-publish")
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
