package store

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

func chained(records []record.Record) (rows []evidence.Row) {
	heads := evidence.Heads{}
	for i := range records {
		rows = append(rows, rowOf(&records[i]))
		heads.Append(&rows[i])
	}
	return rows
}

func prepared(t *testing.T, options Options) *Store {
	s := open(t, options)
	must(t, s.prepare(t.Context()))
	return s
}

func TestABatchThatIsSentManyTimesAtOnceIsStoredOnce(t *testing.T) {
	t.Parallel()
	s, batch := prepared(t, newOptions()), chained(numbered(1, 3*blockRows, 4))
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			if err := s.insert(t.Context(), batch, false); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	must(t, s.insert(t.Context(), batch, false))
	if rows := count(t, s, "records"); rows != 3*blockRows {
		t.Errorf("%d rows", rows)
	}
}

// stalledFeed ends its writer once that has said which batch it will send.
type stalledFeed struct{ *testFeed }

func (f stalledFeed) Save(ctx context.Context, state []byte) error {
	_ = f.testFeed.Save(ctx, state)
	return errCrash
}

func TestTheInsertOfAReplacedWriterMayLandAtAnyTime(t *testing.T) {
	t.Parallel()
	s, feed := open(t, newOptions()), &testFeed{}
	for _, last := range []int{3, 5} {
		feed.add(numbered(len(feed.records)+1, last, 1)...)
		if s.Follow(t.Context(), stalledFeed{feed}) == nil {
			t.Fatal("the writer went on")
		}
	}
	rows := chained(feed.records)
	feed.add(numbered(6, 9, 1)...)
	drain(t, s, feed)
	for _, batch := range [][]evidence.Row{rows[:3], rows[3:]} {
		must(t, s.insert(t.Context(), batch, false))
	}
	intact(t, s, 9)
}

func TestRowsThatAnEarlierReleaseLeftHalfStoredAreCompleted(t *testing.T) {
	t.Parallel()
	s, feed := prepared(t, newOptions()), &testFeed{state: []byte(`{"heads":{},"cut":0}`), records: numbered(1, 9, 1)}
	must(t, s.insert(t.Context(), chained(feed.records)[:4], false))
	drain(t, s, feed)
	intact(t, s, 9)
}

func TestRowsAreStoredWhoseTokenIsRememberedWithoutThem(t *testing.T) {
	t.Parallel()
	s, batch := prepared(t, newOptions()), chained(numbered(1, 5, 1))
	other := chained(numbered(7, 7, 1))
	must(t, s.send(t.Context(), []*evidence.Row{&other[0]}, tokenOf([]*evidence.Row{&batch[0], &batch[4]})))
	must(t, s.insert(t.Context(), batch, true))
	if rows := count(t, s, "records"); rows != 6 {
		t.Errorf("%d rows", rows)
	}
}

func TestAnInsertThatFailsInItsLastBlockLeavesNothing(t *testing.T) {
	t.Parallel()
	const rows = 3 * blockRows
	options := newOptions()
	options.DSN += "?min_insert_block_size_rows=1" // each block would land by itself
	s, batch := prepared(t, options), chained(numbered(1, rows, 1))
	exec(t, s, fmt.Sprintf("ALTER TABLE records ADD CONSTRAINT obstacle CHECK seq < %d", rows))
	if err := s.insert(t.Context(), batch, false); err == nil || count(t, s, "records") != 0 {
		t.Fatalf("%d rows, and the error %v", count(t, s, "records"), err)
	}
	exec(t, s, "ALTER TABLE records DROP CONSTRAINT obstacle")
	must(t, s.insert(t.Context(), batch, true))
	if stored := count(t, s, "records"); stored != rows {
		t.Errorf("%d rows", stored)
	}
}
