package ingest

import (
	"context"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
)

// An external NATS can come back without its files while we run. A process knows
// how far it has got, and does not go on with a stream that is behind that.

func (w *worker) setHead(h journal.Head) {
	w.head = h
	w.written[w.number].Store(&h)
}

// checkHead keeps a partition from being rebuilt without its last commits, which may hold revocations.
func (w *worker) checkHead() error {
	if known := w.written[w.number].Load(); known != nil && w.head.Sequence < known.Sequence {
		return streams.Damaged(streams.Journal, "partition %d ends at message %d, and had reached %d", w.number, w.head.Sequence, known.Sequence)
	}
	return nil
}

// noteLostEvents stops admission while new events would get places that the workers are past.
func (n *Node) noteLostEvents(ctx context.Context) {
	var judged uint64
	for partition := range n.written {
		if known := n.written[partition].Load(); known != nil {
			judged = max(judged, known.Position)
		}
	}
	events, err := n.StateOf(ctx, streams.Events)
	if err != nil {
		return
	}
	var lost *streams.Damage
	if events.LastSeq < judged {
		lost = streams.EndsEarly(streams.Events, events.LastSeq, judged)
	}
	if n.admission.Lost.Swap(lost) == nil && lost != nil {
		n.Log.Error("no event is taken", "error", lost)
	}
}
