package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record/frames"
	"github.com/whoasked/whoasked/schema"
)

const (
	maxPackEvents = 1024
	maxPackBytes  = 256 << 10
)

// pendingEvent is one event on its way into the EVENTS stream.
type pendingEvent struct {
	agent   string
	session string // as a subject token
	replyTo string
	data    []byte
	// stored is told where the event is durable, or why it may not be.
	stored func(sequence uint64, err error)
}

// admission takes in events from HTTP and from the embedded server. It keeps each
// session's order, lets no agent crowd out the others, drops the headers with
// which one could steer JetStream, and packs what arrives together into one
// stream message, so that it shares an fsync.
type admission struct {
	*Node
	listener *nats.Subscription

	mu             sync.Mutex
	closed         bool
	queues         map[string]*agentQueue
	outboxes       [pipeline.Partitions]outbox
	unacknowledged sync.WaitGroup // events whose senders have no answer yet
}

// outbox holds what is admitted to one partition, until its worker has read it.
type outbox struct {
	ready      []pendingEvent
	wake       chan struct{}
	unread     []storedPack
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

func startAdmission(ctx context.Context, n *Node) (a *admission, err error) {
	a = &admission{Node: n, queues: map[string]*agentQueue{}}
	for number := range a.outboxes {
		a.outboxes[number].wake = make(chan struct{}, 1)
		n.running.Go(func() { a.writePacks(ctx, number) })
	}
	if n.Shared {
		return a, nil // on an external server, agents write to the stream itself
	}
	if a.listener, err = n.Conn.Subscribe(subject.Admission("*"), a.fromNATS); err != nil {
		return nil, err
	}
	return a, errors.Join(a.listener.SetPendingLimits(-1, -1), n.Conn.Flush())
}

// fromNATS answers as JetStream would, so that any client's publish call works.
func (a *admission) fromNATS(msg *nats.Msg) {
	tokens := strings.Split(msg.Subject, ".")
	event := pendingEvent{agent: tokens[2], session: tokens[3], replyTo: msg.Header.Get(subject.ReplyHeader), data: msg.Data}
	event.stored = func(sequence uint64, err error) {
		if err != nil {
			a.refuse(msg, event, err)
		} else if msg.Reply != "" {
			_ = msg.Respond([]byte(`{"stream":"` + eventsStream + `","seq":` + strconv.FormatUint(sequence, 10) + "}"))
		}
	}
	if err := a.admit(event); err != nil {
		a.refuse(msg, event, err)
	}
}

func (a *admission) refuse(msg *nats.Msg, event pendingEvent, err error) {
	problem, code := jetstream.APIError{Code: 503, Description: err.Error()}, "unavailable"
	if errors.Is(err, pipeline.ErrFlood) {
		problem.Code, code = 429, "too_many_events"
	}
	if ack, err := json.Marshal(map[string]any{"error": problem}); err == nil && msg.Reply != "" {
		_ = msg.Respond(ack)
	}
	if subject.InInbox(event.replyTo, event.agent) {
		denial, _ := json.Marshal(schema.Verdict{
			Agent: event.agent, Verdict: schema.Deny, AskedBy: schema.AskedBy{Kind: schema.ByNobody}, Mode: schema.Gated,
			Reason: "The event was refused.", Error: code, Message: problem.Description,
		})
		_ = a.Conn.Publish(event.replyTo, denial)
	}
}

// admit queues all of one agent's events, or none.
func (a *admission) admit(events ...pendingEvent) error {
	agent, weight := events[0].agent, 0
	for _, p := range events {
		weight += p.weight()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return pipeline.ErrStopping
	}
	if lost := a.lost.Load(); lost != nil {
		return lost
	}
	if a.journalFull.Load() && !a.Shared {
		return pipeline.ErrFull
	}
	q := a.queues[agent]
	if q == nil {
		q = &agentQueue{}
		a.queues[agent] = q
	}
	if q.queued > 0 && q.queued+weight > maxQueued {
		a.OnFlood(agent)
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
func (a *admission) advance(agent string, q *agentQueue) {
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
func (a *admission) writePacks(ctx context.Context, number int) {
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
		sequence, err := a.store(ctx, packMessage(number, pack))
		weights := map[string]int{}
		for _, p := range pack {
			weights[p.agent] += p.weight()
			p.stored(sequence, err)
		}
		a.mu.Lock()
		if err != nil || box.judged(sequence) || a.workers[number].Load() == nil {
			a.free(weights)
		} else {
			box.unread = append(box.unread, storedPack{sequence, weights})
		}
		a.mu.Unlock()
		a.unacknowledged.Add(-len(pack))
	}
}

func (a *admission) nextPack(box *outbox) []pendingEvent {
	a.mu.Lock()
	defer a.mu.Unlock()
	count, size := 0, 0
	for count < min(len(box.ready), maxPackEvents) {
		next := box.ready[count]
		if size += len(next.session) + len(next.replyTo) + len(next.data); count > 0 && size > maxPackBytes {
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

func packMessage(number int, pack []pendingEvent) *nats.Msg {
	size := 0
	for _, p := range pack {
		size += len(p.agent) + len(p.session) + len(p.replyTo) + len(p.data) + 4*binary.MaxVarintLen32
	}
	msg := &nats.Msg{Subject: partitionPrefix(number) + packToken, Data: make([]byte, 0, size)}
	for _, p := range pack {
		msg.Data = frames.Append(frames.Append(msg.Data, p.agent, p.session, p.replyTo), p.data)
	}
	return msg
}

// release frees the windows of what a partition's worker has judged. A worker that stops frees them all.
func (a *admission) release(number int, position uint64, unfinished []uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	box := &a.outboxes[number]
	stopped := position == ^uint64(0)
	if !stopped {
		box.readTo, box.unfinished = position, unfinished
	}
	box.unread = slices.DeleteFunc(box.unread, func(pack storedPack) bool {
		done := stopped || box.judged(pack.sequence)
		if done {
			a.free(pack.weights)
		}
		return done
	})
}

func (a *admission) free(weights map[string]int) {
	for agent, weight := range weights {
		q := a.queues[agent]
		q.admitted -= weight
		a.advance(agent, q)
	}
}

// close refuses new events and gives those that wait a moment to be stored.
func (a *admission) close() {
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
}
