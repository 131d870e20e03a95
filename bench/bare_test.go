package bench

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store"
)

// barePipe has whoasked's servers, encryption, durability, batching and table. It decodes and
// inserts, with no redaction, detection or journal. Like whoasked, it can pack only on the embedded NATS.
func barePipe(b *testing.B, external bool) pipe {
	keys := keyring.New()
	conn, url, stopNATS := bareNATS(b, keys, external)
	js, err := jetstream.New(conn)
	st.Must(b, err)
	subjects := []string{packSubject, subject.AgentEvents("*")}
	stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "BARE", Subjects: subjects})
	st.Must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	if !external {
		published := make(chan *nats.Msg, 50_000)
		_, err = conn.ChanSubscribe(subject.Admission("*"), published)
		st.Must(b, errors.Join(err, conn.Flush()))
		go writePacks(ctx, b, js, published)
	}
	consumer, err := stream.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	st.Must(b, err)
	feed := &bareFeed{bodies: make(chan []byte, 50_000)}
	reading, err := consumer.Consume(feed.unpack, jetstream.PullMaxBytes(8<<20))
	st.Must(b, err)

	house, db := startClickHouse(b)
	rows, err := store.Open(store.Options{DSN: house.DSN(), Signer: keys.Current().Signer()})
	st.Must(b, err)
	st.Must(b, rows.Migrate(b.Context()))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := rows.Follow(ctx, feed); ctx.Err() == nil {
			b.Error(err)
		}
	}()
	return pipe{
		dial: dialer(b, url, "any"),
		roundTrip: func(bus *emit.NATS, action emit.Event) error {
			return bus.Publish(b.Context(), []emit.Event{action})
		},
		awaitStored: func(events int) {
			st.Eventually(b, "the rows", func() bool { return feed.stored.Load() >= int64(events) })
			expectRows(b, db, "records", events)
		},
		close: func() {
			stop()
			<-done
			reading.Stop()
			conn.Close()
			stopNATS()
			_, _ = rows.Close(), house.Close()
		},
	}
}

func bareNATS(b *testing.B, keys *keyring.Keyring, external bool) (conn *nats.Conn, url string, stop func()) {
	if external {
		url, stop = externalNATS(b)
		conn, err := nats.Connect(url)
		st.Must(b, err)
		return conn, url, stop
	}
	server, err := embeddednats.Start(embeddednats.Options{Dir: b.TempDir(), Listen: "127.0.0.1:0", Keys: keys, Fsync: true, Log: quiet})
	st.Must(b, err)
	server.Admit(func(agent, _ string) (string, bool) { return agent, true })
	conn, err = server.Connect()
	st.Must(b, err)
	return conn, server.URL(), server.Close
}

const packSubject = "bare.pack"

// writePacks stores what has arrived together as one message, up to whoasked's limits, and then acknowledges each event.
func writePacks(ctx context.Context, b *testing.B, js jetstream.JetStream, published <-chan *nats.Msg) {
	const maxEvents, maxBytes = 1024, 256 << 10
	for {
		var pack []byte
		var events []*nats.Msg
		for len(events) == 0 || len(published) > 0 && len(events) < maxEvents && len(pack) < maxBytes {
			select {
			case msg := <-published:
				pack, events = frames.Append(pack, msg.Data), append(events, msg)
			case <-ctx.Done():
				return
			}
		}
		ack, err := js.Publish(ctx, packSubject, pack)
		if err != nil {
			b.Error(err)
			return
		}
		for _, msg := range events {
			_ = msg.Respond(fmt.Appendf(nil, `{"stream":"BARE","seq":%d}`, ack.Sequence))
		}
	}
}

// bareFeed decodes the published events straight into records.
type bareFeed struct {
	bodies chan []byte
	read   int64
	stored atomic.Int64
}

func (f *bareFeed) unpack(msg jetstream.Msg) {
	if msg.Subject() != packSubject {
		f.bodies <- msg.Data()
		return
	}
	for pack := frames.Read(msg.Data()); pack.More(); {
		f.bodies <- pack.Bytes()
	}
}

func (*bareFeed) State() []byte { return nil }

func (*bareFeed) Awaited() bool { return true }

func (*bareFeed) Save(context.Context, []byte) error { return nil }

func (f *bareFeed) Commit(context.Context, []byte) error {
	f.stored.Store(f.read)
	return nil
}

func (f *bareFeed) Next(ctx context.Context, wait time.Duration) (records []*record.Record, err error) {
	for timeout := time.After(wait); err == nil && (len(records) == 0 || len(records) < 500 && len(f.bodies) > 0); f.read++ {
		select {
		case body := <-f.bodies:
			records = append(records, &record.Record{Received: time.Now(), JSON: string(body)})
			err = json.Unmarshal(body, &records[len(records)-1].Event)
		case <-timeout:
			return records, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return records, err
}
