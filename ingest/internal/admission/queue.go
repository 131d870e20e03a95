package admission

import (
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// An event weighs its bytes and this much more, for the work that any event takes.
const eventWeight = 2 << 10

const (
	// window is how much of one agent's may stand in the stream before other agents' events.
	window = 1 << 20
	// burst is how much of a backlog goes to one partition in its turn. A few large packs cost much less than many small ones.
	burst = window / 4
	// maxQueued is how much more may wait for admission, unacknowledged. Beyond it the agent is refused.
	maxQueued = 64 << 20
)

// agentQueue holds one agent's events until they are admitted. It keeps the order within each partition, and so within each session.
type agentQueue struct {
	waiting          [pipeline.Partitions][]Event
	turn             int
	queued, admitted int
}

func (p Event) weight() int { return eventWeight + len(p.Data) }

func (q *agentQueue) add(p Event) {
	number := streams.PartitionOf(p.Agent, p.Session)
	q.waiting[number], q.queued = append(q.waiting[number], p), q.queued+p.weight()
}

// next admits the next partition's burst, or nothing if the window is full.
func (q *agentQueue) next() (partition int, events []Event) {
	if q.queued == 0 || q.admitted >= window {
		return 0, nil
	}
	for q.turn = (q.turn + 1) % len(q.waiting); len(q.waiting[q.turn]) == 0; {
		q.turn = (q.turn + 1) % len(q.waiting)
	}
	waiting, count, weight := q.waiting[q.turn], 0, 0
	for ; count < len(waiting) && weight < burst; count++ {
		weight += waiting[count].weight()
	}
	if q.waiting[q.turn] = waiting[count:]; count == len(waiting) {
		q.waiting[q.turn] = nil
	}
	q.queued, q.admitted = q.queued-weight, q.admitted+weight
	return q.turn, waiting[:count]
}
