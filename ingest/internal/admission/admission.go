// Package admission writes events to the EVENTS stream.
package admission

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

// Admission takes in events from HTTP and from the embedded server. It keeps each
// session's order, lets no agent crowd out the others, drops the headers with
// which one could steer JetStream, and packs what arrives together into one
// stream message, so that it shares an fsync.
type Admission struct {
	*streams.Set
	// Lost is set while EVENTS is behind what was read from it.
	Lost     atomic.Pointer[streams.Damage]
	onFlood  func(agent string)
	listener *nats.Subscription
	writers  sync.WaitGroup
	stop     context.CancelFunc

	mu             sync.Mutex
	closed         bool
	queues         map[string]*agentQueue
	outboxes       [pipeline.Partitions]outbox
	unacknowledged sync.WaitGroup // events whose senders have no answer yet
}

// outbox holds what is admitted to one partition, until its worker has read it.
type outbox struct {
	ready  []Event
	wake   chan struct{}
	unread []storedPack
	// worked says that the partition's worker runs in this process, and so will release what it reads.
	worked     bool
	readTo     uint64
	unfinished []uint64
}

func (b *outbox) judged(sequence uint64) bool {
	return sequence <= b.readTo && !slices.Contains(b.unfinished, sequence)
}

// storedPack holds its agents' windows until the worker has read it.
type storedPack struct {
	sequence uint64
	weights  map[string]int
}

// Start takes events until Close. It calls onFlood for each that it turns away with pipeline.ErrFlood.
func Start(ctx context.Context, set *streams.Set, onFlood func(agent string)) (a *Admission, err error) {
	a = &Admission{Set: set, onFlood: onFlood, queues: map[string]*agentQueue{}}
	ctx, a.stop = context.WithCancel(ctx)
	for number := range a.outboxes {
		a.outboxes[number].wake = make(chan struct{}, 1)
		a.writers.Go(func() { a.writePacks(ctx, number) })
	}
	if set.Shared {
		return a, nil // on an external server, agents write to the stream itself
	}
	if a.listener, err = set.Conn.Subscribe(subject.Admission("*"), a.fromNATS); err != nil {
		return nil, err
	}
	return a, errors.Join(a.listener.SetPendingLimits(-1, -1), set.Conn.Flush())
}

// fromNATS answers as JetStream would, so that any client's publish call works.
func (a *Admission) fromNATS(msg *nats.Msg) {
	tokens := strings.Split(msg.Subject, ".")
	event := Event{Agent: tokens[2], Session: tokens[3], ReplyTo: msg.Header.Get(subject.ReplyHeader), Data: msg.Data}
	event.Stored = func(sequence uint64, err error) {
		if err != nil {
			a.refuse(msg, event, err)
		} else if msg.Reply != "" {
			_ = msg.Respond([]byte(`{"stream":"` + streams.Events + `","seq":` + strconv.FormatUint(sequence, 10) + "}"))
		}
	}
	if err := a.Admit(event); err != nil {
		a.refuse(msg, event, err)
	}
}

func (a *Admission) refuse(msg *nats.Msg, event Event, err error) {
	problem, code := jetstream.APIError{Code: 503, Description: err.Error()}, "unavailable"
	if errors.Is(err, pipeline.ErrFlood) {
		problem.Code, code = 429, "too_many_events"
	}
	if ack, err := json.Marshal(map[string]any{"error": problem}); err == nil && msg.Reply != "" {
		_ = msg.Respond(ack)
	}
	if subject.InInbox(event.ReplyTo, event.Agent) {
		denial, _ := json.Marshal(schema.Verdict{
			Agent: event.Agent, Verdict: schema.Deny, AskedBy: schema.AskedBy{Kind: schema.ByNobody}, Mode: schema.Gated,
			Reason: "The event was refused.", Error: code, Message: problem.Description,
		})
		_ = a.Conn.Publish(event.ReplyTo, denial)
	}
}

// Admit queues all of one agent's events, or none.
func (a *Admission) Admit(events ...Event) error {
	agent, weight := events[0].Agent, 0
	for _, p := range events {
		weight += p.weight()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return pipeline.ErrStopping
	}
	if lost := a.Lost.Load(); lost != nil {
		return lost
	}
	if a.JournalFull.Load() && !a.Shared {
		return pipeline.ErrFull
	}
	q := a.queues[agent]
	if q == nil {
		q = &agentQueue{}
		a.queues[agent] = q
	}
	if q.queued > 0 && q.queued+weight > maxQueued {
		a.onFlood(agent)
		return pipeline.ErrFlood
	}
	a.unacknowledged.Add(len(events))
	for _, p := range events {
		q.add(p)
	}
	a.advance(agent, q)
	return nil
}

// advance moves an agent's events to their outboxes while its window has room.
func (a *Admission) advance(agent string, q *agentQueue) {
	for number, events := q.next(); events != nil; number, events = q.next() {
		box := &a.outboxes[number]
		box.ready = append(box.ready, events...)
		clear(events) // the rest of the agentQueue would keep them in memory
		select {
		case box.wake <- struct{}{}:
		default:
		}
	}
	if q.admitted == 0 {
		delete(a.queues, agent)
	}
}

// writePacks writes one partition's events to the stream, many to a message.
func (a *Admission) writePacks(ctx context.Context, number int) {
	box := &a.outboxes[number]
	for {
		pack := a.nextPack(box)
		if len(pack) == 0 {
			select {
			case <-box.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		sequence, err := a.Store(ctx, Pack(number, pack))
		weights := map[string]int{}
		for _, p := range pack {
			weights[p.Agent] += p.weight()
			p.Stored(sequence, err)
		}
		a.mu.Lock()
		if err != nil || box.judged(sequence) || !box.worked {
			a.free(weights)
		} else {
			box.unread = append(box.unread, storedPack{sequence, weights})
		}
		a.mu.Unlock()
		a.unacknowledged.Add(-len(pack))
	}
}

func (a *Admission) nextPack(box *outbox) []Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	count, size := 0, 0
	for count < min(len(box.ready), MaxPackEvents) {
		next := box.ready[count]
		if size += len(next.Session) + len(next.ReplyTo) + len(next.Data); count > 0 && size > MaxPackBytes {
			break
		}
		count++
	}
	pack := box.ready[:count:count]
	if box.ready = box.ready[count:]; len(box.ready) == 0 {
		box.ready = nil
	}
	return pack
}

// Attach says that a partition's worker runs here, until detach is called. That frees all that it has not released.
func (a *Admission) Attach(number int) (detach func()) {
	set := func(worked bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.outboxes[number].worked = worked
		a.freeJudged(&a.outboxes[number])
	}
	set(true)
	return func() { set(false) }
}

// Release frees the windows of what a partition's worker has judged.
func (a *Admission) Release(number int, position uint64, unfinished []uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	box := &a.outboxes[number]
	box.readTo, box.unfinished = position, unfinished
	a.freeJudged(box)
}

func (a *Admission) freeJudged(box *outbox) {
	box.unread = slices.DeleteFunc(box.unread, func(pack storedPack) bool {
		done := !box.worked || box.judged(pack.sequence)
		if done {
			a.free(pack.weights)
		}
		return done
	})
}

func (a *Admission) free(weights map[string]int) {
	for agent, weight := range weights {
		q := a.queues[agent]
		q.admitted -= weight
		a.advance(agent, q)
	}
}

// Close refuses new events and gives those that wait a moment to be stored.
func (a *Admission) Close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	done := make(chan struct{})
	go func() {
		a.unacknowledged.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(5 * time.Second):
	}
	a.stop()
	a.writers.Wait()
}
