package emit

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/schema"
)

// NATS publishes as one agent.
type NATS struct {
	Conn  *nats.Conn
	Agent string
	js    jetstream.JetStream

	// Verdicts share one subscription, since each new one empties the server's routing cache.
	inbox   string
	checks  atomic.Uint64
	waiting sync.Map // of chan []byte, by reply subject
}

// DialNATS logs in with the agent's name and a token.
func DialNATS(url, agent, token string, options ...nats.Option) (*NATS, error) {
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.UserInfo(agent, token), nats.CustomInboxPrefix(subject.Inbox(agent)),
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// Whoever publishes retries in order. Held back by the library, old messages could overtake that.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	n := &NATS{Conn: conn, Agent: agent, inbox: conn.NewInbox() + "."}
	if n.js, err = jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(4*BatchEvents), jetstream.WithPublishAsyncTimeout(30*time.Second)); err == nil {
		_, err = conn.Subscribe(n.inbox+"*", n.deliver)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return n, nil
}

func (n *NATS) deliver(msg *nats.Msg) {
	if answer, found := n.waiting.LoadAndDelete(msg.Subject); found {
		answer.(chan []byte) <- msg.Data
	}
}

// Publish sends all events before it waits for their acknowledgements.
func (n *NATS) Publish(ctx context.Context, events []Event) (err error) {
	acks := make([]jetstream.PubAckFuture, len(events))
	for i, event := range events {
		if acks[i], err = n.js.PublishAsync(subject.Events(n.Agent, event.Session), event.Data, jetstream.WithRetryAttempts(0)); err != nil {
			return fmt.Errorf("publishing to NATS: %w", err)
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return fmt.Errorf("publishing to NATS: %w", err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Check publishes the event with a reply subject for its verdict.
func (n *NATS) Check(ctx context.Context, event Event) (verdict schema.Verdict, err error) {
	replyTo, answer := n.inbox+strconv.FormatUint(n.checks.Add(1), 36), make(chan []byte, 1)
	n.waiting.Store(replyTo, answer)
	defer n.waiting.Delete(replyTo)
	msg := nats.NewMsg(subject.Events(n.Agent, event.Session))
	msg.Data = event.Data
	msg.Header.Set(subject.ReplyHeader, replyTo)
	if _, err := n.js.PublishMsg(ctx, msg); err != nil {
		return verdict, fmt.Errorf("publishing to NATS: %w", err)
	}
	select {
	case data := <-answer:
		if json.Unmarshal(data, &verdict) != nil {
			return verdict, errors.New("the verdict could not be read")
		}
		return verdict, nil
	case <-ctx.Done():
		return verdict, fmt.Errorf("waiting for the verdict: %w", ctx.Err())
	}
}

// Close ends the connection.
func (n *NATS) Close() { n.Conn.Close() }
