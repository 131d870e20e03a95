package ingest

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/retry"
)

// Queries change nothing, so they go straight to the partition's worker and not through the stream.
const (
	queryToken = "query"
	takenToken = "taken"
	// A view can be larger than a message, so it is sent in parts that count down.
	remainingHeader = "Whoasked-Remaining"
)

func workerSubject(partition int, token string) string {
	return "whoasked.worker." + strconv.Itoa(partition) + "." + token
}

// listen tells the partition's last worker to stop answering, and takes its place.
func (w *worker) listen(ctx context.Context) (<-chan *nats.Msg, error) {
	requests := make(chan *nats.Msg, 256)
	listener, err := w.Conn.ChanSubscribe(workerSubject(w.number, "*"), requests)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Unsubscribe() })
	notice := nats.NewMsg(workerSubject(w.number, takenToken))
	streams.SetNumber(notice.Header, streams.PositionHeader, w.head.Sequence)
	return requests, w.Conn.PublishMsg(notice)
}

func (w *worker) serve(ctx context.Context, request *nats.Msg) error {
	switch lastToken(request.Subject) {
	case urgentToken:
		return w.serveUrgent(ctx, request)
	case sweepToken:
		w.beginSweep(request)
		return nil
	case checkpointToken:
		return w.serveCheckpoint(ctx, request)
	case takenToken:
		if streams.Number(request.Header, streams.PositionHeader) > w.head.Sequence {
			return streams.ErrFenced
		}
		return nil
	}
	var query gate.Query
	if json.Unmarshal(request.Data, &query, lenient) != nil {
		return nil //nolint:nilerr // one bad message must not stop its partition
	}
	if err := w.commit(ctx); err != nil {
		return err
	}
	view := w.gate.Query(query)
	w.running.Go(func() { w.sendView(request.Reply, view()) })
	return nil
}

// sendView is best effort, since the asker tries again.
func (n *Node) sendView(to string, view gate.View) {
	data, err := json.Marshal(view, lenient)
	if err != nil {
		n.Log.Error("a view could not be encoded") // the encoder's error might quote it
		return
	}
	parts := slices.Collect(slices.Chunk(data, n.PayloadLimit()))
	for i, part := range parts {
		msg := nats.NewMsg(to)
		msg.Data = part
		streams.SetNumber(msg.Header, remainingHeader, uint64(len(parts)-1-i))
		_ = n.Conn.PublishMsg(msg)
	}
}

func (n *Node) Query(ctx context.Context, query gate.Query) (merged gate.View, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	data, err := json.Marshal(query, lenient)
	if err != nil {
		return merged, err
	}
	views, err := everyPartition(ctx, func(ctx context.Context, partition int) (view gate.View, err error) {
		if retry.Do(ctx, 100*time.Millisecond, 200*time.Millisecond, func() error {
			view, err = n.ask(ctx, partition, data)
			return err
		}) != nil {
			return gate.View{}, errNoAnswer
		}
		return view, nil
	})
	for _, view := range views {
		merged.Merge(view)
	}
	return merged, err
}

func (n *Node) ask(ctx context.Context, partition int, query []byte) (view gate.View, err error) {
	ctx, cancel := context.WithTimeout(ctx, askAgain)
	defer cancel()
	inbox, err := n.Conn.SubscribeSync(n.Conn.NewInbox())
	if err != nil {
		return view, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := n.Conn.PublishRequest(workerSubject(partition, queryToken), inbox.Subject, query); err != nil {
		return view, err
	}
	for data := []byte(nil); ; {
		part, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return view, err
		}
		if data = append(data, part.Data...); streams.Number(part.Header, remainingHeader) == 0 {
			err = json.Unmarshal(data, &view, lenient)
			return view, err
		}
	}
}
