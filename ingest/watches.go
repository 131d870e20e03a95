package ingest

import (
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/record"
)

// changedSubject carries the id of a settled approval, or nothing for a revocation.
const changedSubject = "whoasked.changed"

// watches wakes the executors that wait for an approval. A wake-up is only a hint to confirm again.
type watches struct {
	mu      sync.Mutex
	waiting map[chan struct{}]string
}

func announceChange(conn *nats.Conn, r *record.Record) {
	if r.Revocation != nil {
		_ = conn.Publish(changedSubject, nil)
	} else if r.ApprovalID != "" && r.Type != record.Confirmation {
		_ = conn.Publish(changedSubject, []byte(r.ApprovalID))
	}
}

func (w *watches) listen(conn *nats.Conn) error {
	w.waiting = map[chan struct{}]string{}
	_, err := conn.Subscribe(changedSubject, func(msg *nats.Msg) {
		w.mu.Lock()
		defer w.mu.Unlock()
		for wake, approval := range w.waiting {
			if len(msg.Data) == 0 || approval == string(msg.Data) {
				select {
				case wake <- struct{}{}:
				default:
				}
			}
		}
	})
	return err
}

func (n *Node) Watch(approval string) (<-chan struct{}, func()) {
	w, wake := &n.watches, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting[wake] = approval
	return wake, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.waiting, wake)
	}
}
