package ingest

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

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
	var h head
	write := func(m mishap) (err error) {
		m.JetStream = r.js
		h, err = (&Node{Options: r.Options, js: &m, streams: r.streams}).writeCommit(t.Context(), partition, h, &batch{}, false)
		return err
	}
	for commits, arrives := range []bool{true, false} {
		must(t, write(mishap{arrives: arrives, err: context.DeadlineExceeded}))
		journal, err := r.js.Stream(t.Context(), journalStream)
		must(t, err)
		info, err := journal.Info(t.Context(), jetstream.WithSubjectFilter(journalSubject(partition)))
		must(t, err)
		last, err := r.readHead(t.Context(), partition)
		if must(t, err); info.State.Subjects[journalSubject(partition)] != uint64(commits+1) || last.sequence != h.sequence {
			t.Errorf("the journal has %v and ends at %d, and the writer is at %d", info.State.Subjects, last.sequence, h.sequence)
		}
	}
	if err := write(mishap{err: &jetstream.APIError{Code: 400, ErrorCode: 10164}}); !errors.Is(err, errFenced) {
		t.Errorf("a cluster's wrong last sequence gave %v", err)
	}
}
