package ingest

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record/frames"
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
	*node
	number int
	gate   *gate.Partition
	head   head
	snapshotter

	position uint64 // the last EVENTS message that the gate has seen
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

func (n *node) work(ctx context.Context, number int) error {
	// What is begun is finished even when ctx ends, so that a stop is clean.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	w := &worker{node: n, number: number}
	if err := w.rebuild(life, ctx.Done()); err != nil {
		return err
	}
	requests, err := w.listen(life)
	if err != nil {
		return err
	}
	deliveries := n.read(life, n.events, partitionPrefix(number)+">", w.position)
	n.workers[number].Store(w)
	defer n.admission.release(number, ^uint64(0))
	defer n.workers[number].Store(nil)

	ticks, due := time.NewTimer(untilNextSecond()), time.NewTimer(linger)
	defer ticks.Stop()
	for err == nil {
		incoming := deliveries
		if n.journalFull.Load() {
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
		case <-due.C:
			err = w.commit(life)
		case request := <-requests:
			err = w.serve(life, request)
		case <-w.sweepDue():
			err = w.stepSweep(life)
		case now := <-ticks.C:
			ticks.Reset(untilNextSecond())
			err = w.tick(life, now, len(deliveries) == 0 && w.lag.Load() == 0)
		}
		if err == nil && w.checkpointDue() {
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
		w.batch.entries = nil // only a busy partition keeps its buffer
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

// process passes one EVENTS message through the gate.
func (w *worker) process(message delivery) (err error) {
	w.gate.SetPolicy(w.Policy())
	replyTo := message.Headers().Get(subject.ReplyHeader)
	position := message.sequence * maxPackEvents
	switch rest := strings.TrimPrefix(message.Subject(), partitionPrefix(w.number)); rest {
	case commandToken:
		err = w.processCommand(message, replyTo)
	case packToken:
		err = frames.Each(message.Data(), 4, func(fields [][]byte) error {
			position++
			return w.processEvent(pendingEvent{agent: string(fields[0]), session: string(fields[1]), replyTo: string(fields[2]), data: fields[3]}, message.stored, position-1)
		})
		if err == frames.ErrDamaged { //nolint:errorlint // only this message's own damage may be passed over
			w.Log.Error("skipping a damaged message", "stream", eventsStream, "sequence", message.sequence)
			err = nil
		}
	default:
		agent, session, _ := strings.Cut(rest, ".")
		err = w.processEvent(pendingEvent{agent: agent, session: session, replyTo: replyTo, data: message.Data()}, message.stored, position)
	}
	if err != nil {
		return err
	}
	w.position = message.sequence
	w.lag.Store(message.pending)
	w.admission.release(w.number, w.position)
	return w.collect()
}

func (w *worker) processEvent(event pendingEvent, arrived time.Time, position uint64) error {
	in := gate.Incoming{Agent: event.agent, Data: event.data, Arrived: arrived, Position: position}
	// The reply subject is the sender's choice, and publish permissions do not cover it.
	if in.Gated = subject.InInbox(event.replyTo, event.agent); event.replyTo != "" && !in.Gated {
		in.Problem = subject.ReplyHeader + ": must be one subject under " + subject.Inbox(event.agent) + "."
	}
	var canonical bool
	if in.Session, canonical = subject.Unescape(event.session); !canonical {
		in.Session = ""
		in.Problem = "session: in the subject, write each byte outside [A-Za-z0-9_-], and no other, as % and two upper-case hex digits"
	}
	verdict, err := w.gate.Event(in)
	if err == nil && in.Gated {
		w.answers = append(w.answers, answer{event.replyTo, verdict, arrived, time.Now()})
	}
	return err
}

func (w *worker) processCommand(message delivery, replyTo string) error {
	var command gate.Command
	if json.Unmarshal(message.Data(), &command, lenient, json.RejectUnknownMembers(true)) != nil || !strings.HasPrefix(replyTo, answersPrefix) {
		w.Log.Error("skipping a command that cannot be read", "sequence", message.sequence)
		return nil //nolint:nilerr // one bad message must not stop its partition
	}
	return w.carryOut(command, message.stored, replyTo)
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
	if w.position == w.head.position && len(w.batch.entries) == 0 && len(w.answers) == 0 {
		return nil
	}
	next := w.head
	next.position = w.position
	next, err := w.writeCommit(ctx, w.number, next, w.batch, false)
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
	w.batch, w.answers = batch{entries: w.batch.entries[:0]}, nil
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
