package ingest

import (
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/record"
)

const (
	ticketHeader = "Whoasked-Ticket"
	// handoffBytes bounds what waits for a follower that has fallen behind.
	handoffBytes = 16 << 20
)

// handoff spares the followers from decoding what this process has just encoded.
// The journal still says which commits count, and in what order: a follower gets
// these records only by showing the ticket of a commit that it has read there.
type handoff struct {
	mu           sync.Mutex
	held         map[uint64]*heldCommit
	oldest, next uint64
	bytes        int
}

type heldCommit struct {
	records []*record.Record
	bytes   int
	takers  int
}

// offer keeps a batch's records, and puts their ticket on its commit.
func (n *node) offer(b batch, commit nats.Header) {
	if n.Shared || b.inexact || len(b.records) == 0 {
		return
	}
	held := &heldCommit{records: b.records, bytes: len(b.entries)}
	for _, follower := range n.Followers {
		if b.selections.Has(follower.Wants) {
			held.takers++
		}
	}
	h := &n.handoff
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held == nil {
		h.held = map[uint64]*heldCommit{}
	}
	commit.Set(ticketHeader, n.id+"."+strconv.FormatUint(h.next, 10))
	h.held[h.next], h.bytes, h.next = held, h.bytes+held.bytes, h.next+1
	for ; h.oldest < h.next && (h.bytes > handoffBytes || h.held[h.oldest] == nil); h.oldest++ {
		h.drop(h.oldest)
	}
}

// redeem returns a commit's records, or nil if they must be read from the journal.
func (n *node) redeem(commit nats.Header) []*record.Record {
	ticket := commit.Get(ticketHeader)
	place, err := strconv.ParseUint(lastToken(ticket), 10, 64)
	if err != nil || ticket != n.id+"."+lastToken(ticket) {
		return nil
	}
	h := &n.handoff
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.held[place]
	if held == nil {
		return nil
	}
	if held.takers--; held.takers == 0 {
		h.drop(place)
	}
	return held.records
}

func (h *handoff) drop(place uint64) {
	if held := h.held[place]; held != nil {
		h.bytes -= held.bytes
		delete(h.held, place)
	}
}
