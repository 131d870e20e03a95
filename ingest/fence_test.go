package ingest

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/journal"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// mishap lets its first write go wrong.
type mishap struct {
	jetstream.JetStream
	arrives bool
	err     error
}

func (m *mishap) PublishMsg(ctx context.Context, msg *nats.Msg, options ...jetstream.PublishOpt) (ack *jetstream.PubAck, err error) {
	if m.err == nil || m.arrives {
		ack, err = m.JetStream.PublishMsg(ctx, msg, options...)
	}
	if m.err != nil {
		ack, err, m.err = nil, m.err, nil
	}
	return ack, err
}

func TestACommitOutlivesALostMessageAndIsStoredOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	const partition = pipeline.Partitions // no worker writes there
	var h journal.Head
	write := func(m mishap) (err error) {
		m.JetStream = r.JS
		h, err = journal.Write(t.Context(), &streams.Set{Conn: r.Conn, JS: &m, Journal: r.Journal}, partition, h, &journal.Batch{}, false)
		return err
	}
	for commits, arrives := range []bool{true, false} {
		must(t, write(mishap{arrives: arrives, err: context.DeadlineExceeded}))
		stream, err := r.JS.Stream(t.Context(), streams.Journal)
		must(t, err)
		info, err := stream.Info(t.Context(), jetstream.WithSubjectFilter(journal.Subject(partition)))
		must(t, err)
		last, err := journal.ReadHead(t.Context(), r.Set, partition)
		if must(t, err); info.State.Subjects[journal.Subject(partition)] != uint64(commits+1) || last.Sequence != h.Sequence {
			t.Errorf("the journal has %v and ends at %d, and the writer is at %d", info.State.Subjects, last.Sequence, h.Sequence)
		}
	}
	if err := write(mishap{err: &jetstream.APIError{Code: 400, ErrorCode: 10164}}); !errors.Is(err, streams.ErrFenced) {
		t.Errorf("a cluster's wrong last sequence gave %v", err)
	}
}
