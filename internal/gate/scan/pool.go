package scan

import (
	"runtime"
	"sync"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const (
	// The reader runs at most this far ahead of the results. It has to pass several sessions, to find work for every core.
	windowEvents = 2048
	windowBytes  = 3 << 20
	// One reader cannot feed more.
	maxLanes = 8
)

// Pool judges different sessions on different cores, and gives the results that one Scanner would, in the same order.
// It is used by one goroutine, on which it also calls each Then.
type Pool struct {
	lanes    []chan *task
	running  sync.WaitGroup
	laneOf   map[[2]string]int
	position uint64
	window   []*task
	bytes    int
}

// Then takes what Scanner.Event returns.
type Then func(*schema.Verdict, []*record.Record) error

type task struct {
	in   gate.Incoming
	then Then
	done chan struct{}

	verdict *schema.Verdict
	records []*record.Record
	err     error
}

// NewPool returns a Pool, which must be closed.
func NewPool(rules *policy.Policy) *Pool {
	count := min(runtime.GOMAXPROCS(0), maxLanes)
	if rules.Engine.LinksSessions() {
		count = 1
	}
	p := &Pool{laneOf: map[[2]string]int{}}
	for range count {
		lane := make(chan *task, windowEvents)
		p.lanes = append(p.lanes, lane)
		p.running.Go(func() {
			scanner := newScanner(rules, memoryBudget/count)
			defer scanner.Close()
			for t := range lane {
				t.verdict, t.records, t.err = scanner.judge(t.in)
				close(t.done)
			}
		})
	}
	return p
}

// Add queues an event, and keeps its data. It returns the first error of an earlier event, or of its Then.
func (p *Pool) Add(agent, session string, data []byte, then Then) error {
	for len(p.window) >= windowEvents || p.bytes >= windowBytes {
		if err := p.deliver(); err != nil {
			return err
		}
	}
	p.position++
	in := gate.Incoming{Agent: agent, Session: session, Data: data, Arrived: time.Now(), Position: p.position}
	t := &task{in: in, then: then, done: make(chan struct{})}
	p.window, p.bytes = append(p.window, t), p.bytes+len(data)
	p.lane(agent, session) <- t
	return nil
}

// lane gives a new session the lane with the least work.
func (p *Pool) lane(agent, session string) chan *task {
	key := [2]string{agent, session}
	number, known := p.laneOf[key]
	if !known {
		number = len(p.laneOf) % len(p.lanes)
		for other, lane := range p.lanes {
			if len(lane) < len(p.lanes[number]) {
				number = other
			}
		}
		p.laneOf[key] = number
	}
	return p.lanes[number]
}

func (p *Pool) deliver() error {
	t := p.window[0]
	<-t.done
	p.window[0], p.window, p.bytes = nil, p.window[1:], p.bytes-len(t.in.Data)
	if t.err != nil {
		return t.err
	}
	return t.then(t.verdict, t.records)
}

// Flush delivers the results of all that was added.
func (p *Pool) Flush() (err error) {
	for err == nil && len(p.window) > 0 {
		err = p.deliver()
	}
	return err
}

// Close waits for the lanes, and frees their temporary files.
func (p *Pool) Close() {
	for _, lane := range p.lanes {
		close(lane)
	}
	p.running.Wait()
}
