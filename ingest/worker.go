package ingest

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/schema"
)

const (
	// A commit costs an fsync, so entries that nobody waits for gather a while.
	linger        = 500 * time.Millisecond
	answerLinger  = 2 * time.Millisecond
	maxBatchBytes = 512 << 10
)

var lenient = jsontext.AllowInvalidUTF8(true)

// worker is the one writer of a partition. After any error it is dropped, and
// the partition is rebuilt from the journal.
type worker struct {
	*Node
	number int
	gate   *gate.Partition
	head   head
	snapshotter
	overtaken

	position uint64 // the last EVENTS message that was read
	batch    batch
	answers  []answer
	sweeps   []sweeping

	sessions, sessionBytes atomic.Int64
	lag                    atomic.Uint64
}

// answer waits for the commit that makes it true.
type answer struct {
	to      string
	value   any
	arrived time.Time // zero for a command
	made    time.Time
}

func (n *Node) work(ctx context.Context, number int) error {
	// What is begun is finished even when ctx ends, so that a stop is clean.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	w := &worker{Node: n, number: number}
	if err := w.rebuild(life, ctx.Done()); err != nil {
		return err
	}
	if err := w.readUnfinished(life); err != nil {
		return err
	}
	requests, err := w.listen(life)
	if err != nil {
		return err
	}
	deliveries := n.read(life, n.events, partitionPrefix(number)+">", w.position)
	n.workers[number].Store(w)
	defer n.admission.release(number, ^uint64(0), nil)
	defer n.workers[number].Store(nil)

	ticks, due := time.NewTimer(untilNextSecond()), time.NewTimer(linger)
	defer ticks.Stop()
	for err == nil {
		incoming := deliveries
		if n.journalFull.Load() || w.crowded() {
			incoming = nil
		}
		select {
		case <-ctx.Done():
			return w.commit(life)
		case message := <-incoming:
			if w.position == w.head.position {
				due.Reset(linger)
			}
			if err = w.process(message); err == nil && w.mustCommit(len(deliveries) == 0) {
				err = w.commit(life)
			}
		case <-w.due():
			err = w.catchUp(life)
		case <-due.C:
			err = w.commit(life)
		case request := <-requests:
			err = w.serve(life, request)
		case <-w.sweepDue():
			err = w.stepSweep(life)
		case now := <-ticks.C:
			ticks.Reset(untilNextSecond())
			err = w.tick(life, now, len(deliveries) == 0 && w.lag.Load() == 0 && len(w.unfinished) == 0)
		}
		if err == nil && w.aside == nil && w.checkpointDue() {
			err = w.checkpoint(life)
		}
	}
	return err
}

// untilNextSecond makes all partitions tick together, which wakes an idle process once and not 16 times.
func untilNextSecond() time.Duration { return time.Second - time.Duration(time.Now().Nanosecond()) }

func (w *worker) mustCommit(idle bool) bool {
	return len(w.batch.entries) >= maxBatchBytes || len(w.answers) > 0 && (idle || time.Since(w.answers[0].made) > answerLinger)
}

// tick lets time pass only when nothing waits, so that what arrived in time is not expired by a backlog.
func (w *worker) tick(ctx context.Context, now time.Time, idle bool) error {
	w.sessions.Store(int64(w.gate.Sessions()))
	w.sessionBytes.Store(int64(w.gate.Resident()))
	if !idle || w.journalFull.Load() {
		return nil
	}
	lingering := len(w.batch.entries)
	if lingering == 0 {
		w.batch = batch{} // only a busy partition keeps its buffers
	}
	if err := w.gate.Tick(now); err != nil {
		return err
	}
	// All partitions tick together. If each then wrote what lingers, a check would wait behind all their fsyncs.
	if err := w.collect(); err != nil || len(w.batch.entries) == lingering {
		return err
	}
	return w.commit(ctx)
}

func (w *worker) process(next delivery) error {
	raw := &jetstream.RawStreamMsg{
		Subject: next.Subject(), Sequence: next.sequence, Header: next.Headers(), Data: next.Data(), Time: next.stored,
	}
	if err := w.take(w.unpack(raw)); err != nil {
		return err
	}
	w.position = next.sequence
	w.lag.Store(next.pending)
	w.admission.release(w.number, w.position, w.sequences())
	return w.collect()
}

func (w *worker) judge(m *message) error {
	if m.command != nil {
		return w.carryOut(*m.command, m.arrived, m.replyTo)
	}
	for n := range m.events {
		verdict, err := w.gate.Event(m.incoming(n))
		if err != nil {
			return err
		}
		w.answerEvent(m, n, verdict)
	}
	return nil
}

func (w *worker) answerEvent(m *message, n int, verdict *schema.Verdict) {
	if event := m.events[n]; subject.InInbox(event.replyTo, event.agent) {
		w.answers = append(w.answers, answer{event.replyTo, verdict, m.arrived, time.Now()})
	}
}

func (w *worker) carryOut(command gate.Command, arrived time.Time, replyTo string) error {
	result, err := w.gate.Command(command, arrived)
	w.answers = append(w.answers, answer{to: replyTo, value: result, made: time.Now()})
	return err
}

func (w *worker) collect() error {
	for _, entry := range w.gate.Take() {
		if err := w.batch.add(entry); err != nil {
			return err
		}
	}
	return nil
}

// commit makes the batch durable, and only then answers. Even an answer that
// changed nothing takes a commit, since that proves the partition is still ours.
func (w *worker) commit(ctx context.Context) error {
	next := w.head
	next.position, next.unfinished = w.position, w.sequences()
	moved := next.position != w.head.position || !slices.Equal(next.unfinished, w.head.unfinished)
	if !moved && len(w.batch.entries) == 0 && len(w.answers) == 0 {
		return nil
	}
	next, err := w.writeCommit(ctx, w.number, next, &w.batch, false)
	if err != nil {
		return err
	}
	w.setHead(next)
	w.sinceCheckpoint += len(w.batch.entries)
	for _, waiting := range w.answers {
		w.reply(waiting)
	}
	for _, r := range w.batch.records {
		w.OnRecord(r)
		announceChange(w.Conn, r)
	}
	w.batch, w.answers = batch{entries: w.batch.entries[:0], buffers: w.batch.buffers}, nil
	return nil
}

// reply is best effort: a sender that hears nothing asks again or gives up, and never runs its call.
func (w *worker) reply(waiting answer) {
	data, err := json.Marshal(waiting.value, lenient)
	if err == nil {
		err = w.Conn.PublishMsg(&nats.Msg{Subject: waiting.to, Data: data})
	}
	if err != nil {
		w.Log.Warn("an answer could not be sent", "partition", w.number)
	} else if !waiting.arrived.IsZero() {
		w.OnVerdict(time.Since(waiting.arrived))
	}
}
