package ingest

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// commitHeader lets a writer recognise its own commit.
	commitHeader = "Whoasked-Commit"
	// ackWait is how long a commit first waits for its acknowledgement.
	ackWait = time.Second
)

// errFenced means that another worker has written to the partition since this one last did.
var errFenced = errors.New("another worker has taken over")

// storeAfter stores a commit only if its subject's last one is still previous. That also makes
// it safe to send again, so a lost commit or acknowledgement costs a second and no rebuild.
func (n *Node) storeAfter(ctx context.Context, previous uint64, msg *nats.Msg) (sequence uint64, err error) {
	id := rand.Text()
	msg.Header.Set(commitHeader, id)
	setNumber(msg.Header, jetstream.ExpectedLastSubjSeqHeader, previous)
	for wait := ackWait; wait < storeTimeout; wait *= 2 {
		attempt, cancel := context.WithTimeout(ctx, wait)
		sequence, err = n.store(attempt, msg)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) && !wrongLastSequence(err) {
			return sequence, err
		}
		attempt, cancel = context.WithTimeout(ctx, wait)
		last, lookErr := n.journal.GetLastMsgForSubject(attempt, msg.Subject)
		cancel()
		if lookErr == nil && last.Header.Get(commitHeader) == id {
			return last.Sequence, nil
		}
		if wrongLastSequence(err) {
			return 0, errFenced
		}
	}
	return 0, err
}

// wrongLastSequence also knows the code with which a cluster refuses a write that races another.
func wrongLastSequence(err error) bool {
	problem, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (problem.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || problem.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}
