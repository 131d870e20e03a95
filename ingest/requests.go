package ingest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/ingest/internal/admission"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

const (
	answersPrefix = "whoasked.answers."
	// answerTimeout covers a takeover. Past it the caller gets an error, never a guess.
	answerTimeout = 15 * time.Second
	// askAgain is for a check whose worker died between its commit and its answer.
	askAgain = 5 * time.Second
)

var errNoAnswer = errors.New("no worker answered in time")

// mailbox receives this process's answers: verdicts in the asking agent's inbox, the rest in the core's.
type mailbox struct {
	id      string
	mu      sync.Mutex
	count   uint64
	waiting map[string]chan []byte
}

func openMailbox(conn *nats.Conn, id string) (*mailbox, error) {
	m := &mailbox{id: id, waiting: map[string]chan []byte{}}
	for _, prefix := range []string{answersPrefix, subject.Inbox("*") + "."} {
		if _, err := conn.Subscribe(prefix+id+".*", m.deliver); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *mailbox) deliver(msg *nats.Msg) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case m.waiting[msg.Subject] <- msg.Data:
	default:
	}
}

func (m *mailbox) expect(prefix string) (address string, answer <-chan []byte, forget func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.count++
	address = prefix + m.id + "." + strconv.FormatUint(m.count, 36)
	m.waiting[address] = make(chan []byte, 1)
	return address, m.waiting[address], func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.waiting, address)
	}
}

func (n *Node) Publish(ctx context.Context, agent string, events ...pipeline.Event) error {
	return n.publish(ctx, agent, "", events...)
}

func (n *Node) publish(ctx context.Context, agent, replyTo string, events ...pipeline.Event) error {
	if len(events) == 0 {
		return nil
	}
	results := make(chan error, len(events))
	stored := func(_ uint64, err error) { results <- err }
	pending := make([]admission.Event, len(events))
	for i, event := range events {
		if len(event.Data) > n.PayloadLimit() {
			return pipeline.ErrTooLarge
		}
		pending[i] = admission.Event{Agent: agent, Session: subject.Escape(event.Session), ReplyTo: replyTo, Data: event.Data, Stored: stored}
	}
	if err := n.admission.Admit(pending...); err != nil {
		return err
	}
	for range events {
		select {
		case err := <-results:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (n *Node) Check(ctx context.Context, agent string, event pipeline.Event) (*schema.Verdict, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	address, answer, forget := n.mailbox.expect(subject.Inbox(agent) + ".")
	defer forget()
	for {
		if err := n.publish(ctx, agent, address, event); err != nil {
			return nil, err
		}
		select {
		case data := <-answer:
			var verdict schema.Verdict
			return &verdict, json.Unmarshal(data, &verdict, lenient)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(askAgain):
		}
	}
}

func (n *Node) Command(ctx context.Context, partition int, command gate.Command) (result gate.Answer, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	address, answer, forget := n.mailbox.expect(answersPrefix)
	defer forget()
	msg := nats.NewMsg(streams.PartitionPrefix(partition) + streams.CommandToken)
	msg.Header.Set(subject.ReplyHeader, address)
	if msg.Data, err = json.Marshal(command, lenient); err != nil {
		return result, errors.New("the command could not be encoded")
	}
	if urgent(command) && n.JournalFull.Load() {
		return n.overtake(ctx, partition, msg.Data)
	}
	if _, err := n.Store(ctx, msg); urgent(command) && errors.Is(err, pipeline.ErrFull) {
		return n.overtake(ctx, partition, msg.Data)
	} else if err != nil {
		return result, err
	}
	for {
		select {
		case data := <-answer:
			err = json.Unmarshal(data, &result, lenient)
			return result, err
		case <-ctx.Done():
			return result, context.Cause(ctx)
		case <-time.After(heartbeat):
			// The journal may fill while the command waits. A revocation that comes twice counts once.
			if urgent(command) && n.JournalFull.Load() {
				return n.overtake(ctx, partition, msg.Data)
			}
		}
	}
}

// everyPartition asks all partitions at once.
func everyPartition[T any](ctx context.Context, ask func(ctx context.Context, partition int) (T, error)) ([]T, error) {
	results := make([]T, pipeline.Partitions)
	var group errgroup.Group
	for partition := range results {
		group.Go(func() (err error) {
			if results[partition], err = ask(ctx, partition); err != nil {
				return fmt.Errorf("partition %d: %w", partition, err)
			}
			return nil
		})
	}
	return results, group.Wait()
}

func (n *Node) Broadcast(ctx context.Context, command gate.Command) ([]gate.Answer, error) {
	return everyPartition(ctx, func(ctx context.Context, partition int) (gate.Answer, error) {
		return n.Command(ctx, partition, command)
	})
}

func lastToken(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

// PartitionOf is where a session lives.
func (n *Node) PartitionOf(agent, session string) int {
	return streams.PartitionOf(agent, subject.Escape(session))
}

// Export returns nil once what an OTLP exporter has sent is durable.
func (n *Node) Export(ctx context.Context, agent string, export []byte) error {
	return n.traces.Export(ctx, agent, export)
}
