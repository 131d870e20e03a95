package bench

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	clickhousego "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/pipeline"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const agent = "bench"

// pipe takes events from NATS to ClickHouse: whoasked, or the baseline.
type pipe struct {
	// dial opens a connection as the agent.
	dial func() *emit.NATS
	// roundTrip is the wait that the pipe adds to one action: its verdict, or its durable publish.
	roundTrip func(bus *emit.NATS, action emit.Event) error
	// awaitStored returns when ClickHouse has this many events in all.
	awaitStored func(events int)
	close       func()
}

func dialer(b *testing.B, url, token string) func() *emit.NATS {
	return func() *emit.NATS {
		bus, err := emit.DialNATS(url, agent, token)
		st.Must(b, err)
		return bus
	}
}

func whoaskedPipe(b *testing.B, fsync bool) pipe {
	service := st.Start(b, fmt.Sprintf("fsync: %t", fsync))
	db := openClickHouse(b, service.ClickHouse.DSN())
	return pipe{
		dial: dialer(b, service.Admin.NATS, service.Admin.As(agent, "agent").Token),
		roundTrip: func(bus *emit.NATS, action emit.Event) error {
			verdict, err := bus.Check(b.Context(), action)
			if verdict.Error != "" {
				return fmt.Errorf("refused: %s", verdict.Message)
			}
			return err
		},
		awaitStored: func(events int) {
			service.Admin.Call("POST", "/v1/sync", nil, nil)
			expectRows(b, db, "records WHERE type IN ('request', 'source', 'action', 'decision', 'message', 'plan')", events)
		},
		close: service.Close,
	}
}

// barePipe has the same servers, encryption, accounts and durability. It decodes
// and inserts, with no redaction, detection, journal, hash chain or search index.
func barePipe(b *testing.B, fsync bool) pipe {
	dir, log := b.TempDir(), slog.New(slog.DiscardHandler)
	server, err := embeddednats.Start(embeddednats.Options{Dir: filepath.Join(dir, "nats"), Listen: "127.0.0.1:0", Keys: keyring.New(), Fsync: fsync, Log: log})
	st.Must(b, err)
	server.Admit(func(agent, _ string) (string, bool) { return agent, true })
	conn, err := server.Connect()
	st.Must(b, err)
	js, err := jetstream.New(conn)
	st.Must(b, err)
	stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "BARE", Subjects: []string{pipeline.DoorSubject("*")}})
	st.Must(b, err)
	consumer, err := stream.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	st.Must(b, err)

	house, err := clickhouse.Start(b.Context(), clickhouse.Options{Dir: filepath.Join(dir, "clickhouse"), Log: log})
	st.Must(b, err)
	db := openClickHouse(b, house.DSN())
	st.Must(b, db.Exec(b.Context(), fmt.Sprintf(`CREATE TABLE bare (received DateTime64(6), type LowCardinality(String),
		session String, id String, tool LowCardinality(String), body String CODEC(ZSTD(1)))
		ENGINE = MergeTree ORDER BY received SETTINGS fsync_after_insert = %[1]t, fsync_part_directory = %[1]t`, fsync)))

	ctx, stop := context.WithCancel(b.Context())
	var stored atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := copyRows(ctx, consumer, db, &stored); ctx.Err() == nil {
			b.Error(err)
		}
	}()
	return pipe{
		dial: dialer(b, server.URL(), "any"),
		roundTrip: func(bus *emit.NATS, action emit.Event) error {
			return bus.Publish(b.Context(), []emit.Event{action})
		},
		awaitStored: func(events int) {
			st.Eventually(b, "the rows", func() bool { return stored.Load() >= int64(events) })
			expectRows(b, db, "bare", events)
		},
		close: func() {
			stop()
			<-done
			conn.Close()
			server.Close()
			_ = house.Close()
		},
	}
}

// copyRows inserts once a second, as the store does, or sooner when the stream has run dry.
func copyRows(ctx context.Context, consumer jetstream.Consumer, db clickhousego.Conn, stored *atomic.Int64) error {
	bodies := make(chan []byte, 50_000)
	reading, err := consumer.Consume(func(msg jetstream.Msg) { bodies <- msg.Data() }, jetstream.PullMaxBytes(8<<20))
	if err != nil {
		return err
	}
	defer reading.Stop()
	for ctx.Err() == nil {
		batch, err := db.PrepareBatch(ctx, "INSERT INTO bare")
		for began, dry := time.Now(), false; err == nil && !dry && time.Since(began) < time.Second; {
			select {
			case body := <-bodies:
				var event schema.Event
				if err = json.Unmarshal(body, &event); err == nil {
					err = batch.Append(time.Now(), string(event.Type), event.Session, event.ID, event.Tool, body)
				}
			case <-time.After(100 * time.Millisecond):
				dry = true
			}
		}
		if err != nil {
			return err
		}
		rows := batch.Rows()
		if err := batch.Send(); err != nil {
			return err
		}
		stored.Add(int64(rows))
	}
	return nil
}

func openClickHouse(b *testing.B, dsn string) clickhousego.Conn {
	options, err := clickhousego.ParseDSN(dsn)
	st.Must(b, err)
	db, err := clickhousego.Open(options)
	st.Must(b, err)
	b.Cleanup(func() { _ = db.Close() })
	return db
}

func expectRows(b *testing.B, db clickhousego.Conn, from string, want int) {
	var rows uint64
	st.Must(b, db.QueryRow(b.Context(), "SELECT count() FROM "+from).Scan(&rows))
	if int(rows) != want {
		b.Fatalf("%d events are stored, of %d", rows, want)
	}
}
