package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
)

const (
	// commitHeader lets a writer recognise its own commit.
	commitHeader = "Whoasked-Commit"
	// ackWait is how long a commit first waits for its acknowledgement.
	ackWait = time.Second
)

// storeAfter stores a commit only if its subject's last one is still previous. That also makes
// it safe to send again, so a lost commit or acknowledgement costs a second and no rebuild.
func storeAfter(ctx context.Context, s *streams.Set, previous uint64, msg *nats.Msg) (sequence uint64, err error) {
	id := rand.Text()
	msg.Header.Set(commitHeader, id)
	streams.SetNumber(msg.Header, jetstream.ExpectedLastSubjSeqHeader, previous)
	for wait := ackWait; wait < streams.StoreTimeout; wait *= 2 {
		attempt, cancel := context.WithTimeout(ctx, wait)
		sequence, err = s.Store(attempt, msg)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) && !streams.WrongLastSequence(err) {
			return sequence, err
		}
		attempt, cancel = context.WithTimeout(ctx, wait)
		last, lookErr := s.Journal.GetLastMsgForSubject(attempt, msg.Subject)
		cancel()
		if lookErr == nil && last.Header.Get(commitHeader) == id {
			return last.Sequence, nil
		}
		if streams.WrongLastSequence(err) {
			return 0, streams.ErrFenced
		}
	}
	return 0, err
}
