package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
)

// An errand is work that must not be left half done. It waits in SNAPSHOTS until one worker has seen it through.
const (
	errandSubject     = "whoasked.snapshots.errand"
	errandMadeSubject = "whoasked.errand-made"
	// errandAgain is the wait after a failure, and for news that was lost.
	errandAgain = time.Minute
)

func (n *Node) Errand(ctx context.Context, errand []byte) ([]byte, error) {
	address, answer, forget := n.mailbox.expect(answersPrefix)
	defer forget()
	sequence, err := n.Store(ctx, &nats.Msg{Subject: errandSubject, Data: errand, Header: nats.Header{subject.ReplyHeader: {address}}})
	if err != nil {
		return nil, err
	}
	_ = n.Conn.Publish(errandMadeSubject, nil)
	for gone := false; ; {
		select {
		case result := <-answer:
			return result, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(askAgain):
		}
		if gone {
			return nil, errNoAnswer
		}
		_, err := n.Snapshots.GetMsg(ctx, sequence)
		gone = errors.Is(err, jetstream.ErrMsgNotFound)
	}
}

func (n *Node) runErrands(ctx context.Context) error {
	made := make(chan *nats.Msg, 1)
	listener, err := n.Conn.ChanSubscribe(errandMadeSubject, made)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Unsubscribe() }()
	for next := uint64(1); ctx.Err() == nil; {
		errand, err := n.Snapshots.GetMsg(ctx, next, jetstream.WithGetMsgSubject(errandSubject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			select {
			case <-made:
			case <-time.After(errandAgain):
			case <-ctx.Done():
			}
			next = 1
			continue
		}
		if err == nil {
			next, err = errand.Sequence+1, n.runErrand(ctx, errand)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) runErrand(ctx context.Context, errand *jetstream.RawStreamMsg) error {
	result, done := n.options.RunErrand(ctx, errand.Data)
	if ctx.Err() != nil {
		return ctx.Err() // the next worker answers
	}
	if done {
		if err := n.Snapshots.SecureDeleteMsg(ctx, errand.Sequence); err != nil {
			return err
		}
	}
	return n.Conn.Publish(errand.Header.Get(subject.ReplyHeader), result)
}
