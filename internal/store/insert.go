package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

const day = evidence.Micros(24 * time.Hour / time.Microsecond)

// blockRows are sent at a time, which lets the driver reuse its buffers. ClickHouse joins the blocks again.
const blockRows = 1024

// insert stores a batch, which does no harm if it is stored already, or is being stored by a writer that
// was replaced. It takes one day at a time, oldest first, so readers never see a gap in a chain.
// again says that the batch may have been sent before.
func (s *Store) insert(ctx context.Context, batch []evidence.Row, again bool) error {
	days := map[evidence.Micros][]*evidence.Row{}
	for i := range batch {
		days[batch[i].Received/day] = append(days[batch[i].Received/day], &batch[i])
	}
	send := func(ctx context.Context, rows []*evidence.Row) error { return s.send(ctx, rows, tokenOf(rows)) }
	if again {
		send = s.complete
	}
	for _, key := range slices.Sorted(maps.Keys(days)) {
		if err := send(ctx, days[key]); err != nil {
			return err
		}
	}
	return nil
}

// tokenOf names rows that follow each other in the journal.
func tokenOf(rows []*evidence.Row) string {
	return fmt.Sprintf("%x-%x", rows[0].Hash, rows[len(rows)-1].Hash)
}

// complete sends the rows that the table lacks. A server that crashed in the middle of an insert
// can remember its token and not its rows. No insert under that token can land then, so a new one is safe.
func (s *Store) complete(ctx context.Context, rows []*evidence.Row) error {
	for _, suffix := range []string{"", "-again", "-" + rand.Text()} {
		missing, err := s.missing(ctx, rows)
		if err != nil || len(missing) == 0 {
			return err
		}
		if err := s.send(ctx, missing, tokenOf(missing)+suffix); err != nil {
			return err
		}
	}
	return errors.New("it has acknowledged rows that it does not show")
}

// send inserts rows of one day as one part. Of the inserts with the same token, on whichever replica, one is kept.
func (s *Store) send(ctx context.Context, rows []*evidence.Row, token string) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"insert_deduplicate": 1, "insert_deduplication_token": token,
		"min_insert_block_size_rows": len(rows), "min_insert_block_size_bytes": 0,
		"low_cardinality_allow_in_native_format": 0,
	}))
	batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO records ("+columnNames()+")")
	if err != nil {
		return err
	}
	defer batch.Close()
	var values []any
	for i, row := range rows {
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

func (s *Store) missing(ctx context.Context, rows []*evidence.Row) ([]*evidence.Row, error) {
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
	err := s.each(ctx, "SELECT hash FROM records"+q.conditions(), q.args, []any{&hash}, func() { stored[hash] = true })
	return slices.DeleteFunc(slices.Clone(rows), func(row *evidence.Row) bool { return stored[row.Hash] }), err
}
