// Package otlp translates OpenTelemetry spans and log records into events.
//
// The gate judges events in their order of arrival, and spans come late, twice
// and out of order: the one with the user's request often comes last. So a trace
// waits here for its request or its end, and a call is judged again
// when something turns up that happened before it.
//
// The same exports must give the same events after a crash. So nothing here reads
// a clock, and no result depends on the order of a map.
package otlp

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/pipeline"
)

const (
	// requestWait is how long a trace waits for its request.
	requestWait = 30 * time.Second
	// memory is how long an idle session is remembered. Past it the gate still drops repeats, by their ids.
	memory = time.Hour
)

// Limits for each agent.
const (
	maxWaitingBytes = 64 << 20
	maxSessions     = 2000
	maxMarks        = 20_000
)

// translator is a stored format, with all the types under it.
type translator map[string]*agent

type agent struct {
	Sessions map[string]*session `json:"sessions"`
	// Begun has the session of each trace that no longer waits.
	Begun map[string]mark `json:"begun"`
	// Ends has, for each way in which a conversation can go on, the sessions that can go on so.
	Ends         map[string][]mark `json:"ends"`
	Waiting      map[string]*trace `json:"waiting"`
	WaitingBytes int               `json:"waiting_bytes"`
	// Used is the time of the last export.
	Used time.Time `json:"used"`
	// Swept is when what had been idle was last forgotten.
	Swept time.Time `json:"swept"`
}

type mark struct {
	Session string    `json:"session"`
	At      time.Time `json:"at"`
	// From and Until are the times of the span that left an end.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Input is that of a trace's last call of the model.
	Input history `json:"input,omitempty"`
}

// NewTranslator goes on from a saved state, or starts afresh if that is empty.
func NewTranslator(state []byte) (pipeline.Translator, error) {
	t := translator{}
	if len(state) > 0 && json.Unmarshal(state, &t, convert.Lenient) != nil {
		return nil, errors.New("the saved state of the traces cannot be read") // the decoder's error could quote it
	}
	return t, nil
}

func (t translator) Save() ([]byte, error) { return json.Marshal(t, convert.Lenient) }

func (t translator) Take(name string, export []byte, now time.Time) (map[string][]pipeline.Event, error) {
	var spans []*span
	if json.Unmarshal(export, &spans, convert.Lenient) != nil {
		return nil, errors.New("not a list of spans")
	}
	a := t[name]
	if a == nil {
		a = &agent{Sessions: map[string]*session{}, Begun: map[string]mark{}, Ends: map[string][]mark{}, Waiting: map[string]*trace{}, Swept: now}
		t[name] = a
	}
	a.Used = now
	return map[string][]pipeline.Event{name: a.take(spans, now)}, nil
}

func (t translator) Due(now time.Time) bool {
	for _, a := range t {
		if len(a.overdue(now)) > 0 || now.Sub(a.Swept) >= memory/10 {
			return true
		}
	}
	return false
}

func (t translator) Release(now time.Time) map[string][]pipeline.Event {
	events := map[string][]pipeline.Event{}
	for name, a := range t {
		events[name] = a.send(a.overdue(now), now)
		if a.forget(now); now.Sub(a.Used) >= memory {
			delete(t, name)
		}
	}
	return events
}

func (a *agent) take(spans []*span, now time.Time) []pipeline.Event {
	ready, rooted := map[string]bool{}, map[string]bool{}
	for _, s := range spans {
		a.hold(s, now)
		rooted[s.Trace] = rooted[s.Trace] || s.Parent == ""
	}
	if a.WaitingBytes > maxWaitingBytes {
		return a.send(slices.Collect(maps.Keys(a.Waiting)), now)
	}
	for _, s := range spans {
		// A root that comes by itself may have overtaken the span with the request.
		if _, begun := a.Begun[s.Trace]; begun || rooted[s.Trace] && s.tells() || slices.ContainsFunc(s.Input, step.isRequest) {
			ready[s.Trace] = true
		}
	}
	return a.send(slices.Collect(maps.Keys(ready)), now)
}

func (a *agent) hold(s *span, now time.Time) {
	t := a.Waiting[s.Trace]
	if t == nil {
		t = &trace{Spans: map[string]*span{}, Since: now}
		a.Waiting[s.Trace] = t
	}
	if t.Spans[s.ID] == nil {
		size := s.size()
		t.Spans[s.ID], t.Bytes, a.WaitingBytes = s, t.Bytes+size, a.WaitingBytes+size
	}
}

func (a *agent) overdue(now time.Time) (traces []string) {
	for id, t := range a.Waiting {
		if now.Sub(t.Since) >= requestWait {
			traces = append(traces, id)
		}
	}
	return traces
}

// send ends the wait of these traces, and returns their events.
func (a *agent) send(ids []string, now time.Time) (events []pipeline.Event) {
	var traces [][]*span
	conversations := map[string]string{}
	for _, id := range ids {
		t := a.Waiting[id]
		delete(a.Waiting, id)
		a.WaitingBytes -= t.Bytes
		if spans := t.told(); len(spans) > 0 {
			traces, conversations[id] = append(traces, spans), t.conversation()
		}
	}
	slices.SortFunc(traces, func(a, b []*span) int { return byEnd(a[0], b[0]) })
	bySession := map[string][]*span{}
	for _, spans := range traces {
		a.assign(spans, conversations[spans[0].Trace], bySession, now)
	}
	for _, name := range slices.Sorted(maps.Keys(bySession)) {
		s := cmp.Or(a.Sessions[name], &session{Name: name, Seen: map[string]bool{}})
		a.Sessions[name], s.Used = s, now
		for _, event := range s.translate(bySession[name]) {
			for _, part := range emit.Split(event) {
				if data, err := part.Encode(); err == nil { // its arguments were checked as they were read
					events = append(events, pipeline.Event{Session: name, Data: data})
				}
			}
		}
	}
	if len(a.Sessions) > 2*maxSessions || len(a.Begun) > 2*maxMarks || len(a.Ends) > 2*maxMarks {
		a.forget(now)
	}
	return events
}

// assign gives each span of one trace its session.
func (a *agent) assign(spans []*span, conversation string, bySession map[string][]*span, now time.Time) {
	id := spans[0].Trace
	first := cmp.Or(a.Begun[id].Session, conversation)
	for _, s := range spans {
		if first == "" {
			first = a.continued(s)
		}
	}
	first = cmp.Or(first, id)
	input := a.Begun[id].Input
	for _, s := range spans {
		name := cmp.Or(s.Conversation, first)
		if first == id { // it began without a conversation, and must not be torn in two
			name = id
		}
		bySession[name] = append(bySession[name], s)
		input = a.advance(s, name, input, now)
	}
	a.Begun[id] = mark{Session: first, At: now, Input: input}
}

func (a *agent) forget(now time.Time) {
	a.Swept = now
	keepNewest(a.Sessions, maxSessions, now, func(s *session) time.Time { return s.Used })
	keepNewest(a.Begun, maxMarks, now, func(m mark) time.Time { return m.At })
	keepNewest(a.Ends, maxMarks, now, func(m []mark) time.Time { return m[len(m)-1].At })
}

// keepNewest drops what has been idle for too long, and the oldest of what is over the limit.
func keepNewest[V any](items map[string]V, limit int, now time.Time, used func(V) time.Time) {
	keys := slices.SortedFunc(maps.Keys(items), func(a, b string) int { return cmp.Or(used(items[b]).Compare(used(items[a])), cmp.Compare(a, b)) })
	for i, key := range keys {
		if i >= limit || now.Sub(used(items[key])) >= memory {
			delete(items, key)
		}
	}
}
