package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

const day = evidence.Micros(24 * time.Hour / time.Microsecond)

// blockRows are sent at a time, which lets the driver reuse its buffers. ClickHouse joins the blocks again.
const blockRows = 1024

// insert stores those of rows that the table does not have. It takes one day at a
// time, oldest first: a day's rows land in order, so readers never see a gap in a chain.
func (s *Store) insert(ctx context.Context, rows []evidence.Row) error {
	days := map[evidence.Micros][]*evidence.Row{}
	for i := range rows {
		days[rows[i].Received/day] = append(days[rows[i].Received/day], &rows[i])
	}
	for _, key := range slices.Sorted(maps.Keys(days)) {
		if err := s.insertDay(ctx, days[key]); err != nil {
			return err
		}
	}
	return nil
}

// insertDay makes inserts idempotent, however a replay groups the rows. ClickHouse
// runs one query at a time under a query id, so opening the INSERT takes a lock.
// Once it is open, every earlier insert has either landed or failed, be it of
// unknown outcome or from a writer that has been replaced. Only then do we look at what is missing.
func (s *Store) insertDay(ctx context.Context, rows []*evidence.Row) error {
	locked := clickhouse.Context(ctx, clickhouse.WithQueryID("whoasked-insert-"+s.client.Auth.Database),
		// The timeout frees the lock of a writer that has gone silent.
		clickhouse.WithSettings(clickhouse.Settings{"receive_timeout": 30, "replace_running_query": 0, "low_cardinality_allow_in_native_format": 0}))
	batch, err := s.conn.PrepareBatch(locked, "INSERT INTO records ("+columnNames()+")")
	if err != nil {
		return err
	}
	defer batch.Close()
	stored, err := s.storedHashes(ctx, rows)
	if err != nil {
		return err
	}
	var values []any
	for i, row := range rows {
		if stored[row.Hash] {
			continue
		}
		values = appendValues(values[:0], row)
		if err := batch.Append(values...); err != nil {
			return err
		}
		if i%blockRows == blockRows-1 {
			if err := batch.Flush(); err != nil {
				return err
			}
		}
	}
	return batch.Send()
}

func (s *Store) storedHashes(ctx context.Context, rows []*evidence.Row) (map[evidence.Hash]bool, error) {
	from, to := rows[0].Received, rows[0].Received
	var partitions, firsts []uint64
	for _, row := range rows {
		from, to = min(from, row.Received), max(to, row.Received)
		if !slices.Contains(partitions, row.Partition) {
			partitions, firsts = append(partitions, row.Partition), append(firsts, row.Seq)
		}
	}
	var q query
	q.where("received BETWEEN %s AND %s", q.time(from), q.time(to))
	q.where("seq >= transform(partition, %s, %s, toUInt64(-1))", q.bind("Array(UInt64)", partitions), q.bind("Array(UInt64)", firsts))
	stored := map[evidence.Hash]bool{}
	var hash [32]byte
	return stored, s.each(ctx, "SELECT hash FROM records"+q.conditions(), q.args, []any{&hash}, func() { stored[hash] = true })
}
