package store

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	embedded "github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

var (
	server    *embedded.Server
	databases atomic.Int64

	public, private, _ = ed25519.GenerateKey(nil)
	keys               = []ed25519.PublicKey{public}
	epoch              = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

func TestMain(m *testing.M) {
	embedded.RunChildIfAsked()
	dir, err := os.MkdirTemp("", "store")
	if err == nil {
		server, err = embedded.Start(context.Background(), embedded.Options{Dir: dir})
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	defer server.Close()
	if err := addUsers(dir); err != nil {
		panic(err)
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newOptions names a database that does not exist yet.
func newOptions() Options {
	return Options{DSN: fmt.Sprint(server.DSN(), databases.Add(1)), Signer: private}
}

func open(t testing.TB, options Options) *Store {
	s, err := Open(options)
	must(t, err)
	s.checkpointEvery, s.signingWait = 100*time.Millisecond, time.Minute
	t.Cleanup(func() { s.Close() })
	return s
}

// testFeed is a journal in memory.
type testFeed struct {
	mu              sync.Mutex
	records         []record.Record
	read, committed int
	state           []byte
	// chunk limits how many records Next returns. crash makes a Commit fail.
	chunk int
	crash func(read int) bool
	// unread says that no reader waits for the records.
	unread atomic.Bool
}

var errCrash = errors.New("crashed")

func (f *testFeed) add(records ...record.Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records = append(f.records, records...)
}

func (f *testFeed) State() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.read = f.committed
	return f.state
}

func (f *testFeed) Awaited() bool { return !f.unread.Load() }

func (f *testFeed) Next(ctx context.Context, wait time.Duration) (records []*record.Record, _ error) {
	f.mu.Lock()
	next := f.records[f.read:]
	if f.chunk > 0 {
		next = next[:min(len(next), f.chunk)]
	}
	f.read += len(next)
	f.mu.Unlock()
	if len(next) == 0 || f.chunk > 0 {
		time.Sleep(min(wait, 10*time.Millisecond))
	}
	for i := range next {
		records = append(records, &next[i])
	}
	return records, ctx.Err()
}

func (f *testFeed) Save(_ context.Context, state []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.state = state
	return nil
}

func (f *testFeed) Commit(_ context.Context, state []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.crash != nil && f.crash(f.read) {
		return errCrash
	}
	f.committed, f.state = f.read, state
	return nil
}

func (f *testFeed) done() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.committed == len(f.records)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// follow runs the writer, again after each crash, until stop is called.
func follow(t testing.TB, s *Store, feed *testFeed) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := s.Follow(ctx, feed); err != nil && !errors.Is(err, errCrash) {
				t.Error(err)
				return
			}
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func drain(t testing.TB, s *Store, feed *testFeed) {
	t.Helper()
	defer follow(t, s, feed)()
	eventually(t, "all records are stored", feed.done)
}

func filled(t testing.TB, records ...record.Record) *Store {
	s := open(t, newOptions())
	drain(t, s, &testFeed{records: records})
	return s
}

// numbered returns the records from..to, a second apart, spread over partitions.
func numbered(from, to, partitions int) (records []record.Record) {
	for n := from; n <= to; n++ {
		records = append(records, record.Record{Partition: n % partitions, Received: epoch.Add(time.Duration(n) * time.Second),
			Event: schema.Event{Type: schema.Request, Agent: "bot", Session: fmt.Sprint("s", n), ID: fmt.Sprint("e", n), Text: "hello"}})
	}
	return records
}

func count(t testing.TB, s *Store, table string) (n uint64) {
	t.Helper()
	must(t, s.conn.QueryRow(t.Context(), "SELECT count() FROM "+table).Scan(&n))
	return n
}

// intact asserts that the table has so many rows, all of them signed.
func intact(t testing.TB, s *Store, rows uint64) evidence.Report {
	t.Helper()
	report, err := s.Verify(t.Context(), keys, nil)
	must(t, err)
	if stored := count(t, s, "records"); !report.OK || report.Rows != rows || report.Unsigned != 0 || stored != rows {
		t.Fatalf("want %d intact rows, have %d: %+v", rows, stored, report)
	}
	return report
}
