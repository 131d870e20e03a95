package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
)

// While the streams are full, an urgent command goes straight to the partition's worker,
// past the events that wait. It is journaled before it is answered, like any other.
const urgentToken = "urgent"

// urgent is true of the commands that permit nothing, so that overtaking is safe: a
// revocation, and the note of the policy, without which the service would not start.
func urgent(command gate.Command) bool {
	return command.Revoke != nil || command.Note != nil && command.Note.Type == record.PolicyChange
}

func (n *Node) overtake(ctx context.Context, partition int, command []byte) (result gate.Answer, err error) {
	var answer *nats.Msg
	if retry.Do(ctx, 100*time.Millisecond, 200*time.Millisecond, func() error {
		answer, err = n.Conn.RequestWithContext(ctx, workerSubject(partition, urgentToken), command)
		return err
	}) != nil {
		return result, errNoAnswer
	}
	err = json.Unmarshal(answer.Data, &result, lenient)
	return result, err
}

func (w *worker) serveUrgent(ctx context.Context, request *nats.Msg) error {
	var command gate.Command
	if json.Unmarshal(request.Data, &command, lenient) != nil || !urgent(command) {
		return nil //nolint:nilerr // one bad message must not stop its partition
	}
	if err := w.takeBack(ctx); err != nil {
		return err
	}
	w.gate.SetPolicy(w.Policy())
	if err := errors.Join(w.carryOut(command, time.Now(), request.Reply), w.collect()); err != nil {
		return err
	}
	return w.commit(ctx)
}
