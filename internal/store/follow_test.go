package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

func TestCrashesAndRegroupedReplaysStoreEachRecordOnce(t *testing.T) {
	t.Parallel()
	s, random := open(t, newOptions()), rand.New(rand.NewPCG(1, 2))
	feed := &testFeed{records: numbered(1, 600, 5), chunk: 7}
	for i := range feed.records {
		feed.records[i].Received = epoch.Add(time.Duration(i) * 10 * time.Minute)
	}
	crashes := 0
	feed.crash = func(read int) bool {
		feed.chunk = 1 + random.IntN(40)
		if read == 0 || crashes > 0 && random.IntN(2) == 0 {
			return false
		}
		crashes++
		return true
	}
	drain(t, s, feed)
	drain(t, s, feed)
	intact(t, s, 600)
}

func TestATrickleIsInsertedOnceAReaderWaitsOrItsTimeIsUp(t *testing.T) {
	t.Parallel()
	s, feed := open(t, newOptions()), &testFeed{records: numbered(1, 30, 1), chunk: 1}
	s.trickleWait, s.checkpointEvery = time.Hour, time.Hour
	feed.unread.Store(true)
	stop := follow(t, s, feed)
	eventually(t, "the writer has read all", func() bool {
		feed.mu.Lock()
		defer feed.mu.Unlock()
		return feed.read == 30
	})
	if rows := count(t, s, "records"); rows != 0 {
		t.Errorf("%d rows were inserted for nobody", rows)
	}
	feed.unread.Store(false)
	eventually(t, "all records are stored for the reader", feed.done)
	stop()

	s.trickleWait = 50 * time.Millisecond
	feed.unread.Store(true)
	feed.add(numbered(31, 40, 1)...)
	drain(t, s, feed)
	intact(t, s, 40)
}

func TestNothingIsLostWhileClickHouseIsKilled(t *testing.T) {
	s, feed := open(t, newOptions()), &testFeed{records: numbered(1, 3000, 4), chunk: 20}
	must(t, s.Migrate(t.Context()))
	stop := follow(t, s, feed)
	for range 3 {
		time.Sleep(150 * time.Millisecond)
		pid := server.PID()
		process, _ := os.FindProcess(pid)
		must(t, process.Kill())
		eventually(t, "ClickHouse is back", func() bool { return server.PID() != pid && s.Ping(t.Context()) == nil })
	}
	eventually(t, "all records are stored", feed.done)
	stop()
	intact(t, s, 3000)
}

func TestNoRecordSinksItsBatchOrOverwritesAnother(t *testing.T) {
	t.Parallel()
	records := numbered(1, 8, 1)
	records[1].Time = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	records[2].Received = records[1].Time
	records[4].Text, records[4].Session, records[4].Targets = "a\xffb\x00", "\xc3", []record.Target{{Kind: "url", Value: "://\xff%"}}
	records[5].Type, records[5].Args = schema.Action, []byte(`{"to":`)
	records[6].Type, records[6].Steps = schema.Plan, []schema.Step{{Tool: "pay", Args: []byte(`{"to":1,"to":2}`)}}
	records[7].Event, records[7].Agent = records[0].Event, "another"
	s := filled(t, records...)
	intact(t, s, 8)
	page, err := s.Events(t.Context(), Filter{})
	must(t, err)
	got := page.Items
	if got[1].Time.Year() != 9999 || got[4].Text != "a\ufffdb\x00" || got[5].Detail["args"] != `{"to":` || got[0].Agent != "bot" || got[7].Agent != "another" {
		t.Errorf("%+v", got)
	}
	for _, r := range got {
		if r.Refusal != nil {
			t.Errorf("%+v", r.Refusal)
		}
	}
}

func TestANewJournalContinuesTheTable(t *testing.T) {
	t.Parallel()
	s := filled(t, numbered(1, 10, 2)...)
	drain(t, s, &testFeed{records: numbered(11, 20, 3)})
	intact(t, s, 20)
}

func TestTheWriterDoesNotTakeHeadsFromTheTable(t *testing.T) {
	t.Parallel()
	s, feed := open(t, newOptions()), &testFeed{records: numbered(1, 10, 1)}
	drain(t, s, feed)
	exec(t, s, "TRUNCATE TABLE checkpoints", "ALTER TABLE records DELETE WHERE seq > 8")
	feed.add(numbered(11, 12, 1)...)
	drain(t, s, feed)
	if got := problems(t, s); got != "removed 9-10 s8" {
		t.Error(got)
	}
}

func TestRetentionDeletesAndStillVerifies(t *testing.T) {
	t.Parallel()
	options := newOptions()
	options.Retention = 48 * time.Hour
	s, feed := open(t, options), &testFeed{records: numbered(1, 10, 2)}
	for i := range feed.records {
		feed.records[i].Received = epoch.AddDate(0, 0, i/2)
	}
	feed.records[0].Partition = 7 // this chain expires whole
	var passed atomic.Int64
	s.uptime = func() time.Duration { return time.Duration(passed.Load()) }
	s.now = func() time.Time { return epoch.Add(s.uptime()) }
	stop := sync.OnceFunc(follow(t, s, feed))
	defer stop()
	at := func(days int, rows uint64) {
		passed.Store(int64(days) * int64(24*time.Hour))
		old := "checkpoints WHERE time < '" + epoch.AddDate(0, 0, days-2).Format(time.DateOnly) + "'"
		eventually(t, "rows and checkpoints expire", func() bool { return feed.done() && count(t, s, "records") == rows && count(t, s, old) == 0 })
	}
	at(0, 10)
	at(1, 10)
	at(4, 6)
	if report := intact(t, s, 6); !report.Cut.Equal(time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)) {
		t.Error("cut at", report.Cut)
	}
	exec(t, s, "ALTER TABLE records DROP PARTITION 20260303")
	if got := problems(t, s); got != "removed 3 s8, removed 2 s7" {
		t.Error("deleting a day early gave:", got)
	}
	at(400, 0)
	intact(t, s, 0)
	feed.add(record.Record{Partition: 7, Received: epoch.AddDate(0, 0, 400)})
	at(400, 1)
	stop()
	intact(t, s, 1)
}

func TestAClockThatWasAYearAheadTakesNoRows(t *testing.T) {
	t.Parallel()
	options := newOptions()
	options.Retention = 48 * time.Hour
	s, feed := open(t, options), &testFeed{}
	// Each run begins with a sweep, which is over before it stores anything.
	at := func(now time.Time, partitions ...int) {
		s.now = func() time.Time { return now }
		for _, partition := range partitions {
			feed.add(record.Record{Partition: partition, Received: now, Event: schema.Event{Agent: "bot", Session: fmt.Sprint("s", len(feed.records))}})
		}
		drain(t, s, feed)
	}
	at(epoch, 0, 1, 2)
	for range 11 { // more checkpoints than latestCheckpoint looks at
		at(epoch.AddDate(1, 0, 0), 0)
	}
	intact(t, s, 14)
	at(epoch.Add(time.Hour), 0, 1, 3)
	at(epoch.Add(2*time.Hour), 1)
	intact(t, s, 18)
	if _, err := s.Export(t.Context(), "bot", "s17"); err != nil {
		t.Error(err)
	}
}

func TestACutThatIsAheadOfTheClockTakesNoNewRows(t *testing.T) {
	t.Parallel()
	options := newOptions()
	options.Retention = 48 * time.Hour
	s, feed := open(t, options), &testFeed{}
	add := func(at time.Time, partitions ...int) {
		for _, partition := range partitions {
			feed.add(record.Record{Partition: partition, Received: at, Event: schema.Event{Agent: "bot", Session: fmt.Sprint("s", len(feed.records))}})
		}
	}
	add(epoch, 0, 1, 2)
	add(epoch.AddDate(1, 0, 0), 0)
	s.now = func() time.Time { return epoch.AddDate(1, 0, 0) }
	stop := follow(t, s, feed)
	eventually(t, "the old rows expire", func() bool { return feed.done() && count(t, s, "records") == 1 })
	stop()
	s.now = func() time.Time { return epoch.Add(time.Hour) }
	add(s.now(), 0, 1, 3, 1)
	drain(t, s, feed)
	intact(t, s, 5)
	exec(t, s, "ALTER TABLE records DELETE WHERE session IN ('s5', 's6')")
	if got := problems(t, s); got != "removed 2 s7, cut off 1" {
		t.Error("removing new rows gave:", got)
	}
}

func TestRetentionCountsAJumpOnlyAsTheServiceRuns(t *testing.T) {
	const aDay = 24 * time.Hour
	e := elapsed{Seen: evidence.Micros(epoch.UnixMicro())}
	for i, step := range []struct{ clock, ran, sure time.Duration }{
		{3 * aDay, 0, 3 * aDay},      // a weekend
		{368 * aDay, 0, 3 * aDay},    // a year ahead
		{369 * aDay, aDay, 8 * aDay}, // and a day with that clock
		{4 * aDay, 0, 4 * aDay},
		{-9000 * aDay, 0, -9000 * aDay}, // a start without a clock
		{9 * aDay, 0, 8 * aDay},
		{39 * aDay, 0, 8 * aDay}, // a month off
		{47 * aDay, 8 * aDay, 47 * aDay},
	} {
		if e.pass(epoch.Add(step.clock), step.ran, 90*aDay); e.sure().Sub(epoch) != step.sure {
			t.Errorf("step %d: sure of %s", i, e.sure().Sub(epoch))
		}
	}
}

func TestASlowOrFailingWitnessDelaysNothing(t *testing.T) {
	t.Parallel()
	options, release := newOptions(), make(chan struct{})
	var calls atomic.Int64
	var last atomic.Value
	options.OnCheckpoint = func(_ context.Context, signed []byte) error {
		if <-release; calls.Add(1) < 3 {
			return errors.New("down")
		}
		last.Store(signed)
		return nil
	}
	s, feed := open(t, options), &testFeed{}
	follow(t, s, feed)
	for n := 1; n <= 3; n++ {
		feed.add(numbered(n, n, 1)...)
		eventually(t, "a checkpoint is stored", func() bool { return feed.done() && count(t, s, "checkpoints") >= uint64(n) })
	}
	close(release)
	eventually(t, "the newest checkpoint is witnessed", func() bool {
		signed, _ := last.Load().([]byte)
		checkpoint, _ := evidence.OpenCheckpoint(signed, keys)
		return checkpoint.Heads[0].Seq == 3
	})
}

func TestMigrations(t *testing.T) {
	t.Parallel()
	options := newOptions()
	var all sync.WaitGroup
	for range 4 {
		s := open(t, options)
		all.Go(func() {
			if err := errors.Join(s.Migrate(t.Context()), s.Migrate(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	options.NoSync = true
	s := open(t, options)
	if got, want := count(t, s, "system.columns WHERE database = currentDatabase() AND table = 'records'"), len(new(evidence.Row).Columns()); int(got) != want {
		t.Errorf("the table has %d columns and the hash knows %d", got, want)
	}
	must(t, s.prepare(t.Context()))
	if count(t, s, "system.tables WHERE database = currentDatabase() AND engine_full LIKE '%fsync_after_insert = 0, fsync_part_directory = 0%'") != 1 {
		t.Error("NoSync was not applied")
	}
	exec(t, s, "INSERT INTO migrations SELECT 999, now()")
	if err := s.Follow(t.Context(), &testFeed{}); !errors.Is(err, ErrNewerSchema) {
		t.Error(err)
	}
}

func TestTheReplicatedSchemaParses(t *testing.T) {
	t.Parallel()
	statements, err := layout{"main", "audit"}.statements("migrations/001_records.sql")
	must(t, err)
	s := open(t, Options{DSN: server.DSN()})
	for _, statement := range statements {
		var formatted string
		must(t, s.conn.QueryRow(t.Context(), "SELECT formatQuery({sql:String})", clickhouse.Named("sql", statement)).Scan(&formatted))
		if !strings.Contains(formatted, "ON CLUSTER main") || !strings.Contains(formatted, "ReplicatedMergeTree") || strings.Contains(formatted, "{replica}") {
			t.Error(formatted)
		}
	}
}
