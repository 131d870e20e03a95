package ingest

import (
	"context"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
)

// empty does to a stream what a server does that comes back without its messages.
func (r *rig) empty(name string) {
	stream, err := r.JS.Stream(r.t.Context(), name)
	must(r.t, err)
	must(r.t, r.JS.DeleteStream(r.t.Context(), name))
	_, err = r.JS.CreateStream(r.t.Context(), stream.CachedInfo().Config)
	must(r.t, err)
}

func TestNoEventIsTakenOnceTheirStreamHasGoneBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.revokeAll()
	r.empty(streams.Events)
	eventually(t, "the loss to show", func() bool { return r.Ready() != nil && strings.Contains(r.Ready().Error(), streams.Events) })
	if err := r.Publish(t.Context(), "bot", attack("s")...); err == nil {
		t.Error("events were acknowledged")
	}
}

func TestNoPartitionIsRebuiltFromAJournalThatHasGoneBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.revokeAll()
	r.empty(streams.Journal)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = r.Command(ctx, 0, gate.Command{}) }() // its commit is refused, which ends the worker
	eventually(t, "the worker to end", func() bool { return r.Ready() != nil })
	if err := (&worker{Node: r.Node}).rebuild(ctx, nil); err == nil || !strings.Contains(err.Error(), streams.Journal) {
		t.Errorf("rebuilding gave %v", err)
	}
}
