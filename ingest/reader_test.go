package ingest

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// unlucky never hears of the first consumer that it is asked for, like a cluster that chose a dead server for it.
type unlucky struct {
	jetstream.Stream
	once sync.Once
	lost string
}

func (u *unlucky) CreateConsumer(ctx context.Context, settings jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	if u.once.Do(func() { u.lost = settings.Name }); settings.Name == u.lost {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return u.Stream.CreateConsumer(ctx, settings)
}

func TestReadingOutlivesLostConsumers(t *testing.T) {
	r := newRig(t, nil)
	stream, err := r.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "NUMBERS", Subjects: []string{"numbers"}})
	must(t, err)
	deliveries := r.Read(t.Context(), &unlucky{Stream: stream}, "numbers", 0)
	for round := range 3 {
		for i := range 20 {
			_, err := r.Store(t.Context(), &nats.Msg{Subject: "numbers", Data: fmt.Append(nil, round, i)})
			must(t, err)
		}
		for i := range 20 {
			eventually(t, "a delivery", func() bool { return len(deliveries) > 0 })
			if got, want := string((<-deliveries).Data()), fmt.Sprint(round, i); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
			if i == 5 {
				for name := range stream.ConsumerNames(t.Context()).Name() {
					must(t, stream.DeleteConsumer(t.Context(), name))
				}
			}
		}
	}
}
