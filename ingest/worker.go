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

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/schema"
)

const (
	// A commit costs an fsync, so entries that nobody waits for gather a while.
	linger       = 500 * time.Millisecond
	answerLinger = 2 * time.Millisecond
)

var lenient = jsontext.AllowInvalidUTF8(true)

// worker is the one writer of a partition. After any error it is dropped, and
// the partition is rebuilt from the journal.
type worker struct {
	*Node
	number int
	gate   *gate.Partition
	head   journal.Head
	snapshotter
	overtaken

	position uint64 // the last EVENTS message that was read
	batch    journal.Batch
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
	deliveries := n.Read(life, n.Events, streams.PartitionPrefix(number)+">", w.position)
	n.workers[number].Store(w)
	defer n.admission.Attach(number)()
	defer n.workers[number].Store(nil)

	ticks, due := time.NewTimer(untilNextSecond()), time.NewTimer(linger)
	defer ticks.Stop()
	for err == nil {
		incoming := deliveries
		if n.JournalFull.Load() || w.crowded() {
			incoming = nil
		}
		select {
		case <-ctx.Done():
			return w.commit(life)
		case message := <-incoming:
			if w.position == w.head.Position {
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
	return w.batch.Size() >= journal.MaxBatchBytes || len(w.answers) > 0 && (idle || time.Since(w.answers[0].made) > answerLinger)
}

// tick lets time pass only when nothing waits, so that what arrived in time is not expired by a backlog.
func (w *worker) tick(ctx context.Context, now time.Time, idle bool) error {
	w.sessions.Store(int64(w.gate.Sessions()))
	w.sessionBytes.Store(int64(w.gate.Resident()))
	if !idle || w.JournalFull.Load() {
		return nil
	}
	lingering := w.batch.Size()
	if lingering == 0 {
		w.batch = journal.Batch{} // only a busy partition keeps its buffers
	}
	if err := w.gate.Tick(now); err != nil {
		return err
	}
	// All partitions tick together. If each then wrote what lingers, a check would wait behind all their fsyncs.
	if err := w.collect(); err != nil || w.batch.Size() == lingering {
		return err
	}
	return w.commit(ctx)
}

func (w *worker) process(next streams.Delivery) error {
	raw := &jetstream.RawStreamMsg{
		Subject: next.Subject(), Sequence: next.Sequence, Header: next.Headers(), Data: next.Data(), Time: next.Stored,
	}
	if err := w.take(w.unpack(raw)); err != nil {
		return err
	}
	w.position = next.Sequence
	w.lag.Store(next.Pending)
	w.admission.Release(w.number, w.position, w.sequences())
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
	if event := m.events[n]; subject.InInbox(event.ReplyTo, event.Agent) {
		w.answers = append(w.answers, answer{event.ReplyTo, verdict, m.arrived, time.Now()})
	}
}

func (w *worker) carryOut(command gate.Command, arrived time.Time, replyTo string) error {
	result, err := w.gate.Command(command, arrived)
	w.answers = append(w.answers, answer{to: replyTo, value: result, made: time.Now()})
	return err
}

func (w *worker) collect() error {
	for _, entry := range w.gate.Take() {
		if err := w.batch.Add(entry); err != nil {
			return err
		}
	}
	return nil
}

// commit makes the batch durable, and only then answers. Even an answer that
// changed nothing takes a commit, since that proves the partition is still ours.
func (w *worker) commit(ctx context.Context) error {
	next := w.head
	next.Position, next.Unfinished = w.position, w.sequences()
	moved := next.Position != w.head.Position || !slices.Equal(next.Unfinished, w.head.Unfinished)
	if !moved && w.batch.Size() == 0 && len(w.answers) == 0 {
		return nil
	}
	next, err := journal.Write(ctx, w.Set, w.number, next, &w.batch, false)
	if err != nil {
		return err
	}
	w.setHead(next)
	w.sinceCheckpoint += w.batch.Size()
	for _, waiting := range w.answers {
		w.reply(waiting)
	}
	for _, r := range w.batch.Records {
		w.options.OnRecord(r)
		announceChange(w.Conn, r)
	}
	w.batch.Reset()
	w.answers = nil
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
		w.options.OnVerdict(time.Since(waiting.arrived))
	}
}
