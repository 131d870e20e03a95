package store

import (
	"context"
	"crypto/ed25519"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

// erasable is a log of ten rows over two days, of which the even ones name a patient.
type erasable struct {
	*Store
	t    *testing.T
	feed *testFeed
}

func newErasable(t *testing.T) *erasable {
	e := &erasable{open(t, newOptions()), t, &testFeed{records: numbered(1, 10, 1)}}
	for i := range e.feed.records {
		r := &e.feed.records[i]
		if r.Received = r.Received.AddDate(0, 0, i/5); i%2 == 1 {
			r.Text, r.Targets = "Call Imogen Vale on 5550142", []record.Target{{Kind: "user", Value: "Imogen Vale"}}
		}
	}
	drain(t, e.Store, e.feed)
	exec(t, e.Store, "CREATE TABLE original ENGINE Memory AS SELECT * FROM records")
	return e
}

// erase calls after once each record of the erasure's is stored.
func (e *erasable) erase(value string, after func(*record.Record) error) error {
	eraser, err := erase.New(erase.Subject{Value: value})
	must(e.t, err)
	return e.Erase(e.t.Context(), Erasure{Eraser: eraser, By: "privacy", Reason: "request 7", Asked: epoch.Add(-time.Second / time.Duration(len(value))), Visit: func(*evidence.Row) {}, Record: func(_ context.Context, r *record.Record) error {
		r.Received = epoch.AddDate(0, 0, 2)
		e.feed.add(*r)
		drain(e.t, e.Store, e.feed)
		return after(r)
	}})
}

func goOn(*record.Record) error { return nil }

func (e *erasable) holding(value string) uint64 {
	return count(e.t, e.Store, "records WHERE toString(tuple(*)) ILIKE '%"+value+"%'")
}

func TestAnErasedLogVerifiesAndStillShowsEveryOtherChange(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	must(t, e.erase("imogen vale", goOn))
	must(t, e.erase("5550142", goOn))
	report := intact(t, e.Store, 18)
	if len(report.Erasures) != 2 || report.Erasures[1].Rows != 5 || report.Erasures[0].By != "privacy" || e.holding("imogen")+e.holding("5550142") != 0 {
		t.Fatalf("%+v", report)
	}
	if file, err := e.Export(t.Context(), "bot", "s2"); err != nil || !strings.Contains(string(file), "Call [erased] on [erased]") {
		t.Errorf("%s %v", file, err)
	}
	exec(t, e.Store, "CREATE TABLE erased ENGINE Memory AS SELECT * FROM records")
	for selection, want := range map[string]string{
		"* REPLACE if(seq = 4, replace(body, 'Call', 'Pay'), body) AS body FROM erased":            "changed 4 s4",
		"* REPLACE if(seq = 3, (SELECT body FROM erased WHERE seq = 4), body) AS body FROM erased": "changed 3 s3",
		"* REPLACE if(seq = 3, replace(body, 'hello', '[erased]'), body) AS body FROM erased":      "changed 3 s3",
		"* FROM erased WHERE seq != 4 UNION ALL SELECT * FROM original WHERE seq = 4":              "changed 4 s4",
		"* FROM erased UNION ALL SELECT * FROM original WHERE seq = 4":                             "changed 4 s4, inserted 4 s4",
		"* FROM erased WHERE seq != 4":  "removed 4 s3",
		"* FROM erased WHERE seq != 15": "changed 2 s2, changed 4 s4, removed 15",
		"* REPLACE if(seq = 12, replace(body, 'request 7', 'request 8'), body) AS body FROM erased WHERE seq != 0": "bad tombstone 0, changed 12",
	} {
		exec(t, e.Store, "TRUNCATE TABLE records", "INSERT INTO records SELECT "+selection)
		if got := problems(t, e.Store); got != want {
			t.Errorf("%s gave %q, want %q", selection, got, want)
		}
	}
}

func TestATombstoneUnderAnotherKeyCoversNothing(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	options := e.options
	_, options.Signer, _ = ed25519.GenerateKey(nil)
	forger := &erasable{open(t, options), t, e.feed}
	eraser, _ := erase.New(erase.Subject{Value: "imogen vale"})
	must(t, forger.Erase(t.Context(), Erasure{Eraser: eraser, Visit: func(*evidence.Row) {}, Record: func(_ context.Context, r *record.Record) error {
		r.Received = epoch.AddDate(0, 0, 2)
		e.feed.add(*r)
		drain(t, e.Store, e.feed)
		return nil
	}}))
	if got := problems(t, e.Store); strings.Count(got, "bad tombstone") != 4 || strings.Count(got, "changed") != 5 {
		t.Error(got)
	}
}

func TestAnErasureDoesNotVouchForAnEdit(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	exec(t, e.Store, "ALTER TABLE records UPDATE body = replace(body, 'Call', 'Pay') WHERE seq = 4")
	if err := e.erase("imogen vale", goOn); !errors.Is(err, ErrTampered) || e.holding("imogen") != 1 || problems(t, e.Store) != "changed 4 s4" {
		t.Error(err, problems(t, e.Store))
	}
}

func TestAnErasureThatIsCutShortLeavesALogThatVerifies(t *testing.T) {
	t.Parallel()
	for name, twins := range map[string]bool{"after its tombstone": false, "before the old versions go": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newErasable(t)
			err := e.erase("imogen vale", func(r *record.Record) error {
				eraser, _ := erase.New(erase.Subject{Value: "imogen vale"})
				for _, row := range chained(e.feed.records[:5]) {
					if after, changed := erasedRow(eraser, &row, r.ID); changed && twins {
						must(t, e.send(t.Context(), []*evidence.Row{&after}, after.ID))
					}
				}
				return errCrash
			})
			report, _ := e.Verify(t.Context(), keys, nil)
			if !errors.Is(err, errCrash) || !report.OK || report.Rows != 11 || !report.Erasures[0].Unfinished {
				t.Fatalf("%v: %+v", err, report)
			}
			stop := follow(t, e.Store, e.feed)
			eventually(t, "a start leaves one version of each row", func() bool { return count(t, e.Store, "records") == 11 })
			stop()
			must(t, e.erase("imogen vale", goOn))
			report = intact(t, e.Store, uint64(len(e.feed.records)))
			if e.holding("imogen") != 0 || report.Erasures[0].Unfinished {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestAnErasureIsUnfinishedBetweenItsTombstones(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	err := e.erase("imogen vale", func(r *record.Record) error { return map[string]error{"done": errCrash}[r.Result] })
	if report := intact(t, e.Store, 12); !errors.Is(err, errCrash) || !report.Erasures[0].Unfinished {
		t.Fatalf("%v: %+v", err, report)
	}
	must(t, e.erase("imogen vale", goOn))
	if got := intact(t, e.Store, 14).Erasures; len(got) != 1 || got[0].Unfinished || got[0].Rows != 5 {
		t.Errorf("%+v", got)
	}
}

func TestAnErasureOutlastsTheDriversTimeoutAndLeavesNoSetting(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	options := e.options
	options.DSN += "?read_timeout=1ns"
	hurried := open(t, options)
	eraser, _ := erase.New(erase.Subject{Value: "imogen vale"})
	must(t, hurried.Erase(t.Context(), Erasure{Eraser: eraser, Visit: func(*evidence.Row) {}, Record: func(context.Context, *record.Record) error { return nil }}))
	if set, err := e.recordsHave(t.Context(), "old_parts_lifetime"); set || err != nil || e.holding("imogen") != 0 {
		t.Error(set, err, e.holding("imogen"))
	}
	cleanUp, countOld := layout{"main", "whoasked"}.oldParts()
	for _, statement := range []string{cleanUp, countOld + "1"} {
		exec(t, e.Store, "EXPLAIN AST "+statement)
	}
}

func TestAReplayDoesNotBringTheValueBack(t *testing.T) {
	t.Parallel()
	e := newErasable(t)
	must(t, e.erase("imogen vale", goOn))
	for _, again := range []bool{true, false} {
		must(t, e.insert(t.Context(), chained(e.feed.records[:10]), again))
	}
	if intact(t, e.Store, 14); e.holding("imogen") != 0 {
		t.Error("it is back")
	}
}

func TestTheFeedMissesNoRowThatIsStoredLate(t *testing.T) {
	t.Parallel()
	s, journal := open(t, newOptions()), &testFeed{records: numbered(1, 4, 2)}
	var cursor string
	read := func() (ids string) {
		drain(t, s, journal)
		at, err := ParseFeedCursor(cursor)
		must(t, errors.Join(err, s.CheckFeedCursor(t.Context(), &at)))
		must(t, s.Feed(t.Context(), Filter{}, &at, func(next Fed) error {
			ids, cursor = ids+next.ID, next.Cursor
			return nil
		}))
		return ids
	}
	first, late := read(), numbered(5, 6, 1)
	late[0].Partition, late[0].Received = 9, epoch.Add(-time.Hour)
	journal.add(late...)
	if got := first + " " + read() + " " + read(); got != "e1e2e3e4 e5e6 " {
		t.Error(got)
	}
	if _, err := ParseFeedCursor(cursor[1:]); !errors.Is(err, ErrBadCursor) || !errors.Is(s.CheckFeedCursor(t.Context(), &FeedCursor{seqs: [record.Partitions]uint64{9}}), ErrCursorAhead) {
		t.Error("a bad cursor was taken")
	}
}
