package bench

import (
	"fmt"
	"log/slog"
	"syscall"
	"testing"
	"time"

	clickhousego "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/prometheus/procfs"

	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/emit"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

const agent = "bench"

var quiet = slog.New(slog.DiscardHandler)

// pipe takes events from NATS to ClickHouse: whoasked, or the baseline.
type pipe struct {
	// dial opens a connection as the agent.
	dial func() *emit.NATS
	// roundTrip is the wait that the pipe adds to one action: its verdict, or its durable publish.
	roundTrip func(bus *emit.NATS, action emit.Event) error
	// awaitStored returns when ClickHouse has this many events in all.
	awaitStored func(events int)
	// costs is nil for a baseline.
	costs func() costs
	close func()
}

func dialer(b *testing.B, url, token string) func() *emit.NATS {
	return func() *emit.NATS {
		bus, err := emit.DialNATS(url, agent, token)
		st.Must(b, err)
		return bus
	}
}

// startClickHouse runs the embedded server apart from the service, so that the benchmark can count its rows.
func startClickHouse(b *testing.B) (*clickhouse.Server, clickhousego.Conn) {
	house, err := clickhouse.Start(b.Context(), clickhouse.Options{Dir: b.TempDir(), Log: quiet})
	st.Must(b, err)
	b.Cleanup(func() { _ = house.Close() })
	return house, openClickHouse(b, house.DSN())
}

// whoaskedPipe is the real binary.
func whoaskedPipe(b *testing.B, fsync bool) pipe {
	house, db := startClickHouse(b)
	service := st.Serve(b, fmt.Sprintf("fsync: %t\nclickhouse: {dsn: %q}", fsync, house.DSN()))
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
		costs: func() (spent costs) {
			spent.service, spent.clickhouse = processTime(b, service.PID()), processTime(b, house.PID())
			st.Must(b, db.QueryRow(b.Context(), "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'records'").Scan(&spent.bytes))
			return spent
		},
		close: func() {
			service.Stop(syscall.SIGTERM)
			_ = house.Close()
		},
	}
}

// costs are what a pipe has used so far.
type costs struct {
	service, clickhouse time.Duration
	bytes               uint64
}

func processTime(b *testing.B, pid int) time.Duration {
	process, err := procfs.NewProc(pid)
	st.Must(b, err)
	stat, err := process.Stat()
	st.Must(b, err)
	return time.Duration(stat.CPUTime() * float64(time.Second))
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
