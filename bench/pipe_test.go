package bench

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	clickhousego "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/prometheus/procfs"

	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/emit"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

const agent = "bench"

var quiet = slog.New(slog.DiscardHandler)

// pipe takes events from NATS to ClickHouse: whoasked, or the bare pipe.
type pipe struct {
	// dial opens a connection as the agent.
	dial func() *emit.NATS
	// roundTrip is the wait that the pipe adds to one action: its verdict, or its durable publish.
	roundTrip func(bus *emit.NATS, action emit.Event) error
	// awaitStored returns when ClickHouse has this many events in all.
	awaitStored func(events int)
	// costs is nil for the bare pipe.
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

// externalNATS starts a nats-server with the encryption and durability of deploy/nats, and one account for all.
func externalNATS(b *testing.B) (url string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	st.Must(b, err)
	st.Must(b, listener.Close())
	dir := b.TempDir()
	file, address := filepath.Join(dir, "nats.conf"), listener.Addr().String()
	settings := fmt.Sprintf("listen: %q\nmax_payload: 9MB\nmax_pending: 256MB\njetstream {store_dir: %q, cipher: aes, key: %q, sync_interval: always}", address, dir, rand.Text())
	st.Must(b, os.WriteFile(file, []byte(settings), 0o600))
	server := exec.Command(st.Build(b, "github.com/nats-io/nats-server/v2"), "-c", file)
	st.Must(b, server.Start())
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	b.Cleanup(stop)
	st.Eventually(b, "NATS", func() bool {
		conn, err := nats.Connect(address)
		conn.Close()
		return err == nil
	})
	return "nats://" + address, stop
}

// whoaskedPipe is a real binary, with fsync.
func whoaskedPipe(b *testing.B, binary string, external bool) pipe {
	house, db := startClickHouse(b)
	url, stopNATS := "", func() {}
	if external {
		url, stopNATS = externalNATS(b)
	}
	service, stop := install(b, binary, fmt.Sprintf("nats: {url: %q}\nclickhouse: {dsn: %q}", url, house.DSN()))
	return pipe{
		dial: dialer(b, service.admin.NATS, service.admin.As(agent, "agent").Token),
		roundTrip: func(bus *emit.NATS, action emit.Event) error {
			verdict, err := bus.Check(b.Context(), action)
			if verdict.Error != "" {
				return fmt.Errorf("refused: %s", verdict.Message)
			}
			return err
		},
		awaitStored: func(events int) {
			service.admin.Call("POST", "/v1/sync", nil, nil)
			expectRows(b, db, "records WHERE type IN ('request', 'source', 'action', 'decision', 'message', 'plan')", events)
		},
		costs: func() (spent costs) {
			spent.service, spent.clickhouse = processTime(b, service.service), processTime(b, house.PID())
			st.Must(b, db.QueryRow(b.Context(), "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'records'").Scan(&spent.bytes))
			return spent
		},
		close: func() {
			stop()
			stopNATS()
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
