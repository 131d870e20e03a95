package ingest

import (
	"context"
	"encoding/binary"
	"errors"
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

// parcel is one event on its way into the EVENTS stream.
type parcel struct {
	agent   string
	session string // as a subject token
	replyTo string
	data    []byte
	stored  func(receipt)
}

// door admits events from HTTP and from the embedded server. It keeps each
// session's order, lets no agent crowd out the others, drops the headers with
// which one could steer JetStream, and packs what arrives together into one
// stream message, so that it shares an fsync.
type door struct {
	*node
	listener *nats.Subscription

	mu     sync.Mutex
	closed bool
	lanes  map[string]*lane
	chutes [pipeline.Partitions]chute
	unsure sync.WaitGroup // parcels whose senders have no answer yet
}

// chute leads to one partition.
type chute struct {
	ready  []parcel
	wake   chan struct{}
	unread []storedPack
	readTo uint64
}

// storedPack holds its agents' windows until the worker has read it.
type storedPack struct {
	sequence uint64
	weights  map[string]int
}

func openDoor(ctx context.Context, n *node) (d *door, err error) {
	d = &door{node: n, lanes: map[string]*lane{}}
	for number := range d.chutes {
		d.chutes[number].wake = make(chan struct{}, 1)
		n.running.Go(func() { d.pour(ctx, number) })
	}
	if n.Shared {
		return d, nil // on an external server, agents write to the stream itself
	}
	if d.listener, err = n.Conn.Subscribe(subject.Admission("*"), d.fromNATS); err != nil {
		return nil, err
	}
	return d, errors.Join(d.listener.SetPendingLimits(-1, -1), n.Conn.Flush())
}

// fromNATS answers as JetStream would, so that any client's publish call works.
func (d *door) fromNATS(msg *nats.Msg) {
	tokens := strings.Split(msg.Subject, ".")
	event := parcel{agent: tokens[2], session: tokens[3], replyTo: msg.Header.Get(subject.ReplyHeader), data: msg.Data}
	event.stored = func(r receipt) {
		if r.err != nil {
			d.refuse(msg, event, r.err)
		} else if msg.Reply != "" {
			_ = msg.Respond([]byte(`{"stream":"` + r.stream + `","seq":` + strconv.FormatUint(r.sequence, 10) + "}"))
		}
	}
	if err := d.admit(event); err != nil {
		d.refuse(msg, event, err)
	}
}

func (d *door) refuse(msg *nats.Msg, event parcel, err error) {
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
		_ = d.Conn.Publish(event.replyTo, denial)
	}
}

// admit queues all of one agent's parcels, or none.
func (d *door) admit(parcels ...parcel) error {
	agent, weight := parcels[0].agent, 0
	for _, p := range parcels {
		weight += p.weight()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return pipeline.ErrStopping
	}
	if d.journalFull.Load() && !d.Shared {
		return pipeline.ErrFull
	}
	l := d.lanes[agent]
	if l == nil {
		l = &lane{}
		d.lanes[agent] = l
	}
	if l.queued > 0 && l.queued+weight > maxQueued {
		d.OnFlood(agent)
		return pipeline.ErrFlood
	}
	d.unsure.Add(len(parcels))
	for _, p := range parcels {
		l.add(p)
	}
	d.advance(agent, l)
	return nil
}

// advance moves an agent's parcels to their chutes while its window has room.
func (d *door) advance(agent string, l *lane) {
	for number, parcels := l.next(); parcels != nil; number, parcels = l.next() {
		c := &d.chutes[number]
		c.ready = append(c.ready, parcels...)
		clear(parcels) // the rest of the lane would keep them in memory
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	if l.admitted == 0 {
		delete(d.lanes, agent)
	}
}

// pour writes one partition's parcels to the stream, one message at a time.
func (d *door) pour(ctx context.Context, number int) {
	c := &d.chutes[number]
	var lastStored uint64
	for {
		pack := d.nextPack(c)
		if len(pack) == 0 {
			select {
			case <-c.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		r := d.cutShort(number, pack, lastStored)
		if errors.Is(r.err, errDeclined) {
			r.stream = eventsStream
			r.sequence, r.err = d.store(ctx, packMessage(number, pack))
			lastStored = max(lastStored, r.sequence)
		}
		weights := map[string]int{}
		for _, p := range pack {
			weights[p.agent] += p.weight()
			p.stored(r)
		}
		d.mu.Lock()
		if r.err != nil || r.stream != eventsStream || r.sequence <= c.readTo || d.workers[number].Load() == nil {
			d.free(weights)
		} else {
			c.unread = append(c.unread, storedPack{r.sequence, weights})
		}
		d.mu.Unlock()
		d.unsure.Add(-len(pack))
	}
}

func (d *door) nextPack(c *chute) []parcel {
	d.mu.Lock()
	defer d.mu.Unlock()
	count, size := 0, 0
	for count < min(len(c.ready), maxPackEvents) {
		next := c.ready[count]
		if size += len(next.session) + len(next.replyTo) + len(next.data); count > 0 && size > maxPackBytes {
			break
		}
		count++
	}
	pack := c.ready[:count:count]
	if c.ready = c.ready[count:]; len(c.ready) == 0 {
		c.ready = nil
	}
	return pack
}

func packMessage(number int, pack []parcel) *nats.Msg {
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

// release frees the windows of what a partition's worker has read. A worker that stops frees them all.
func (d *door) release(number int, position uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := &d.chutes[number]
	for len(c.unread) > 0 && c.unread[0].sequence <= position {
		d.free(c.unread[0].weights)
		c.unread = c.unread[1:]
	}
	if position != ^uint64(0) {
		c.readTo = position
	}
}

func (d *door) free(weights map[string]int) {
	for agent, weight := range weights {
		l := d.lanes[agent]
		l.admitted -= weight
		d.advance(agent, l)
	}
}

// close refuses new events and gives those that wait a moment to be stored.
func (d *door) close() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	done := make(chan struct{})
	go func() {
		d.unsure.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(5 * time.Second):
	}
}
