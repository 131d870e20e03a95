package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	clickhousego "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store"
)

// The tables that a bare pipe can fill.
const (
	// sameTable is whoasked's, with its hash chain and search indexes.
	sameTable = "records"
	// plainTable has six columns and neither.
	plainTable = "plain"
)

// barePipe has whoasked's servers, encryption, accounts and durability. It
// decodes and inserts, with no redaction, detection or journal.
func barePipe(b *testing.B, fsync bool, table string) pipe {
	keys := keyring.New()
	server, err := embeddednats.Start(embeddednats.Options{Dir: b.TempDir(), Listen: "127.0.0.1:0", Keys: keys, Fsync: fsync, Log: quiet})
	st.Must(b, err)
	server.Admit(func(agent, _ string) (string, bool) { return agent, true })
	conn, err := server.Connect()
	st.Must(b, err)
	js, err := jetstream.New(conn)
	st.Must(b, err)
	stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "BARE", Subjects: []string{subject.Admission("*")}})
	st.Must(b, err)
	consumer, err := stream.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	st.Must(b, err)
	feed := &bareFeed{bodies: make(chan []byte, 50_000)}
	reading, err := consumer.Consume(func(msg jetstream.Msg) { feed.bodies <- msg.Data() }, jetstream.PullMaxBytes(8<<20))
	st.Must(b, err)

	house, db := startClickHouse(b)
	rows, err := store.Open(store.Options{DSN: house.DSN(), NoSync: !fsync, Signer: keys.Current().Signer()})
	st.Must(b, err)
	st.Must(b, rows.Migrate(b.Context()))
	follow := rows.Follow
	if table == plainTable {
		follow = plainFollower(b, db, fsync)
	}
	ctx, stop := context.WithCancel(b.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := follow(ctx, feed); ctx.Err() == nil {
			b.Error(err)
		}
	}()
	return pipe{
		dial: dialer(b, server.URL(), "any"),
		roundTrip: func(bus *emit.NATS, action emit.Event) error {
			return bus.Publish(b.Context(), []emit.Event{action})
		},
		awaitStored: func(events int) {
			st.Eventually(b, "the rows", func() bool { return feed.stored.Load() >= int64(events) })
			expectRows(b, db, table, events)
		},
		close: func() {
			stop()
			<-done
			reading.Stop()
			conn.Close()
			server.Close()
			_, _ = rows.Close(), house.Close()
		},
	}
}

// bareFeed decodes the published events straight into records.
type bareFeed struct {
	bodies chan []byte
	read   int64
	stored atomic.Int64
}

func (*bareFeed) State() []byte { return nil }

func (*bareFeed) Awaited() bool { return true }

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

// plainFollower inserts once a second, as the store does, or sooner when the stream has run dry.
func plainFollower(b *testing.B, db clickhousego.Conn, fsync bool) record.Follower {
	st.Must(b, db.Exec(b.Context(), fmt.Sprintf(`CREATE TABLE plain (received DateTime64(6), type LowCardinality(String),
		session String, id String, tool LowCardinality(String), body String CODEC(ZSTD(1)))
		ENGINE = MergeTree ORDER BY received SETTINGS fsync_after_insert = %[1]t, fsync_part_directory = %[1]t`, fsync)))
	insert := func(ctx context.Context, feed record.Feed) error {
		batch, err := db.PrepareBatch(ctx, "INSERT INTO plain")
		if err != nil {
			return err
		}
		defer batch.Close()
		for began, dry := time.Now(), false; !dry && time.Since(began) < time.Second; {
			records, err := feed.Next(ctx, 100*time.Millisecond)
			for i := 0; err == nil && i < len(records); i++ {
				r := records[i]
				err = batch.Append(r.Received, string(r.Type), r.Session, r.ID, r.Tool, r.JSON)
			}
			if dry = len(records) == 0; err != nil {
				return err
			}
		}
		return batch.Send()
	}
	return func(ctx context.Context, feed record.Feed) (err error) {
		for err == nil {
			if err = insert(ctx, feed); err == nil {
				err = feed.Commit(ctx, nil)
			}
		}
		return err
	}
}
