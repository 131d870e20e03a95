// Package otlp translates OpenTelemetry traces, in the GenAI and OpenInference conventions, into events.
//
// The gate judges events in their order of arrival, and spans come late, twice
// and out of order: the one with the user's request often comes last. So a trace
// waits here for its request or its end, and a call is judged again
// when something turns up that happened before it.
package otlp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

// RequestWait is how long a trace waits for its request.
const RequestWait = 30 * time.Second

// Limits for each agent.
const (
	maxWaitingBytes = 64 << 20
	maxSessions     = 2000
	maxTraces       = 20_000
)

// Publish makes events durable, in order.
type Publish func(ctx context.Context, agent string, events ...pipeline.Event) error

// Receiver is safe for concurrent use.
type Receiver struct {
	publish Publish
	agents  sync.Map // of *agent
}

// NewReceiver returns a receiver. Its owner must call Release now and then.
func NewReceiver(publish Publish) *Receiver { return &Receiver{publish: publish} }

type agent struct {
	name string

	mu       sync.Mutex
	sessions *simplelru.LRU[string, *session]
	// begun has the session of each trace that no longer waits.
	begun        *simplelru.LRU[string, string]
	waiting      map[string]*trace
	waitingBytes int
}

type trace struct {
	spans map[string]*span
	since time.Time
	bytes int
}

func (r *Receiver) agent(name string) *agent {
	known, ok := r.agents.Load(name)
	if !ok {
		a := &agent{name: name, waiting: map[string]*trace{}}
		a.sessions, _ = simplelru.NewLRU[string, *session](maxSessions, nil) // fails only for a size below 1
		a.begun, _ = simplelru.NewLRU[string, string](maxTraces, nil)
		known, _ = r.agents.LoadOrStore(name, a)
	}
	return known.(*agent)
}

// Take publishes what the spans add, and counts the spans that it cannot use. After an error the same spans can be sent again.
func (r *Receiver) Take(ctx context.Context, agentName string, traces ptrace.Traces, now time.Time) (rejected int, err error) {
	var spans []*span
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, raw := range scope.Spans().All() {
				if s := readSpan(raw); s.valid() {
					spans = append(spans, s)
				} else {
					rejected++
				}
			}
		}
	}
	a := r.agent(agentName)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waitingBytes > maxWaitingBytes {
		if err := r.send(ctx, a, slices.Collect(maps.Keys(a.waiting))); err != nil {
			return 0, err
		}
	}
	ready, rooted := map[string]bool{}, map[string]bool{}
	for _, s := range spans {
		a.hold(s, now)
		rooted[s.trace] = rooted[s.trace] || s.parent == ""
	}
	for _, s := range spans {
		// A root that comes by itself may have overtaken the span with the request.
		complete := rooted[s.trace] && len(s.input)+len(s.output) > 0
		if complete || a.begun.Contains(s.trace) || slices.ContainsFunc(s.input, func(s step) bool { return s.kind == schema.Request }) {
			ready[s.trace] = true
		}
	}
	return rejected, r.send(ctx, a, slices.Collect(maps.Keys(ready)))
}

// valid leaves room for the rest of an event. Long text can be divided, but arguments cannot.
func (s *span) valid() bool {
	tooLong := func(s step) bool { return len(s.args) > schema.MaxEventBytes-8*convert.MaxLabel }
	return s.trace != "" && s.id != "" && !slices.ContainsFunc(s.input, tooLong) && !slices.ContainsFunc(s.output, tooLong)
}

func (a *agent) hold(s *span, now time.Time) {
	t := a.waiting[s.trace]
	if t == nil {
		t = &trace{spans: map[string]*span{}, since: now}
		a.waiting[s.trace] = t
	}
	if t.spans[s.id] == nil {
		t.spans[s.id], t.bytes, a.waitingBytes = s, t.bytes+s.size(), a.waitingBytes+s.size()
	}
}

// Release publishes the traces that have waited since before this time.
func (r *Receiver) Release(ctx context.Context, before time.Time) (err error) {
	for _, known := range r.agents.Range {
		a := known.(*agent)
		a.mu.Lock()
		var due []string
		for id, t := range a.waiting {
			if !t.since.After(before) {
				due = append(due, id)
			}
		}
		err = errors.Join(err, r.send(ctx, a, due))
		a.mu.Unlock()
	}
	return err
}

// send changes nothing unless the events have become durable.
func (r *Receiver) send(ctx context.Context, a *agent, traces []string) error {
	bySession, begun := map[string][]*span{}, map[string]string{}
	for _, id := range traces {
		spans := a.waiting[id].told()
		if len(spans) == 0 {
			continue
		}
		if begun[id], _ = a.begun.Get(id); begun[id] == "" {
			begun[id] = cmp.Or(a.waiting[id].conversation(), id)
		}
		for _, s := range spans {
			name := cmp.Or(s.conversation, begun[id])
			if begun[id] == id { // it began without a conversation, and must not be torn in two
				name = id
			}
			bySession[name] = append(bySession[name], s)
		}
	}
	var sessions []*session
	var events []pipeline.Event
	for name, spans := range bySession {
		before, _ := a.sessions.Get(name)
		s := cmp.Or(before, &session{name: name}).clone()
		sessions = append(sessions, s)
		for _, event := range s.translate(spans) {
			for _, part := range emit.Split(event) {
				if data, err := part.Encode(); err == nil { // its arguments were checked as they were read
					events = append(events, pipeline.Event{Session: name, Data: data})
				}
			}
		}
	}
	if len(events) > 0 {
		if err := r.publish(ctx, a.name, events...); err != nil {
			return err
		}
	}
	for _, s := range sessions {
		a.sessions.Add(s.name, s)
	}
	for id, name := range begun {
		a.begun.Add(id, name)
	}
	for _, id := range traces {
		a.waitingBytes -= a.waiting[id].bytes
		delete(a.waiting, id)
	}
	return nil
}

// conversation is that of the earliest span that names one.
func (t *trace) conversation() string {
	var first *span
	for _, s := range t.spans {
		if s.conversation != "" && (first == nil || s.start.Before(first.start)) {
			first = s
		}
	}
	return cmp.Or(first, &span{}).conversation
}

// told returns the spans that have something to tell. Under a tool or a second
// agent, the user's role is played by a model, whose words grant nothing.
func (t *trace) told() (spans []*span) {
	const deepest = 256 // parents can form a ring
	for _, s := range t.spans {
		if s.input == nil && s.output == nil {
			continue
		}
		agents, underTool := 0, false
		for above, depth := s, 0; above != nil && depth < deepest; above, depth = t.spans[above.parent], depth+1 {
			if above.kind == agentSpan && len(above.input) > 0 {
				agents++
			}
			underTool = underTool || above.kind == toolSpan
			s.user = cmp.Or(s.user, above.user)
		}
		for i := range s.input {
			if step := &s.input[i]; step.kind == schema.Request && (underTool || agents > 1) {
				step.kind, step.role = schema.Message, "assistant"
			}
		}
		spans = append(spans, s)
	}
	return spans
}
