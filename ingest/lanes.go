package ingest

import "github.com/whoasked/whoasked/internal/pipeline"

// An event weighs its bytes and this much more, for the work that any event takes.
const eventWeight = 2 << 10

const (
	// window is how much of one agent's may stand in the stream before other agents' events.
	window = 1 << 20
	// burst is how much of a backlog goes to one partition in its turn. A few large packs cost much less than many small ones.
	burst = window / 4
	// maxQueued is how much more may wait at the door, unacknowledged. Beyond it the agent is refused.
	maxQueued = 64 << 20
)

// lane is one agent's queue. It keeps the order within each partition, and so within each session.
type lane struct {
	waiting          [pipeline.Partitions][]parcel
	turn             int
	queued, admitted int
}

func (p parcel) weight() int { return eventWeight + len(p.data) }

func (l *lane) add(p parcel) {
	number := partitionOf(p.agent, p.session)
	l.waiting[number], l.queued = append(l.waiting[number], p), l.queued+p.weight()
}

// next admits the next partition's burst, or nothing if the window is full.
func (l *lane) next() (partition int, parcels []parcel) {
	if l.queued == 0 || l.admitted >= window {
		return 0, nil
	}
	for l.turn = (l.turn + 1) % len(l.waiting); len(l.waiting[l.turn]) == 0; {
		l.turn = (l.turn + 1) % len(l.waiting)
	}
	waiting, count, weight := l.waiting[l.turn], 0, 0
	for ; count < len(waiting) && weight < burst; count++ {
		weight += waiting[count].weight()
	}
	if l.waiting[l.turn] = waiting[count:]; count == len(waiting) {
		l.waiting[l.turn] = nil
	}
	l.queued, l.admitted = l.queued-weight, l.admitted+weight
	return l.turn, waiting[:count]
}
