package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

// feedRows bounds how long one query of a feed stays open.
const feedRows = 20_000

// ErrCursorAhead says that the log has gone back since the cursor was given out.
var ErrCursorAhead = errors.New("the log was replaced or restored from a backup after this cursor; start again without it, from a time")

// FeedCursor has the last seq that was read of each partition. Unlike a time it misses no
// row that is stored late, since a partition's rows are stored in order. Its text is a stored format.
type FeedCursor struct {
	seqs [record.Partitions]uint64
	// newest is the latest arrival among the rows up to there. A later one among them is of another
	// log, which has grown to the same length. The first cursors lacked it.
	newest evidence.Micros
}

// ParseFeedCursor reads "" as the log's beginning.
func ParseFeedCursor(text string) (c FeedCursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	var numbers []uint64
	for err == nil && len(data) > 0 {
		number, size := binary.Uvarint(data)
		if size <= 0 {
			return c, ErrBadCursor
		}
		numbers, data = append(numbers, number), data[size:]
	}
	switch rest := numbers[copy(c.seqs[:], numbers):]; {
	case err != nil || len(rest) > 1 || text != "" && len(numbers) < len(c.seqs):
		return c, ErrBadCursor
	case len(rest) == 1:
		c.newest = evidence.Micros(rest[0])
	}
	return c, nil
}

func (c FeedCursor) String() string {
	var data []byte
	for _, seq := range c.seqs {
		data = binary.AppendUvarint(data, seq)
	}
	return base64.RawURLEncoding.EncodeToString(binary.AppendUvarint(data, uint64(c.newest)))
}

// CheckFeedCursor fails for a cursor that would skip rows, whether they are written or yet to be.
func (s *Store) CheckFeedCursor(ctx context.Context, c *FeedCursor) error {
	var q query
	read := fmt.Sprintf("seq <= %s[partition + 1]", q.bind("Array(UInt64)", c.seqs[:]))
	sql := "SELECT partition, max(seq), toUnixTimestamp64Micro(maxIf(received, " + read + ")) FROM records GROUP BY partition"
	var partition, last uint64
	var received, newest int64
	var ahead bool
	err := s.each(ctx, sql, q.args, []any{&partition, &last, &received}, func() {
		ahead, newest = ahead || partition < record.Partitions && c.seqs[partition] > last, max(newest, received)
	})
	c.newest = cmp.Or(c.newest, evidence.Micros(newest))
	if ahead || evidence.Micros(newest) > c.newest {
		return ErrCursorAhead
	}
	return failed("querying", err)
}

// Fed is a record of a feed.
type Fed struct {
	*record.Record
	// UID is the same whenever the record is read, and Cursor is where to go on after it.
	UID    string `json:"uid"`
	Cursor string `json:"cursor"`
}

// Feed passes send the records after a cursor, and moves it. It returns when it has read all that is stored.
func (s *Store) Feed(ctx context.Context, f Filter, c *FeedCursor, send func(Fed) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for rows := feedRows; rows == feedRows; {
		q := f.query()
		seqs := q.bind("Array(UInt64)", c.seqs[:])
		q.where("partition < length(%[1]s) AND (seq > %[1]s[partition + 1] OR received > %s)", seqs, q.time(c.newest))
		sql := fmt.Sprintf("SELECT toUnixTimestamp64Micro(received), partition, seq, body FROM records%s ORDER BY received, partition, seq LIMIT %d", q.conditions(), feedRows)
		var at position
		var body string
		rows = 0
		err := s.each(ctx, sql, q.args, []any{&at.Received, &at.Partition, &at.Seq, &body}, func() {
			received, passed := evidence.Micros(at.Received), at.Seq <= c.seqs[at.Partition]
			if passed && received > c.newest {
				stop(ErrCursorAhead)
			}
			if rows++; ctx.Err() != nil || passed { // a row has two versions while it is erased
				return
			}
			c.seqs[at.Partition], c.newest = at.Seq, max(c.newest, received)
			if err := send(Fed{new(recordOf(body, at)), fmt.Sprintf("%d-%d-%d", at.Partition, at.Seq, at.Received), c.String()}); err != nil {
				stop(err)
			}
		})
		if err != nil {
			return cmp.Or(context.Cause(ctx), failed("querying", err))
		}
	}
	return nil
}

// Changes returns a number that changes with each insert. It costs ClickHouse next to nothing.
func (s *Store) Changes(ctx context.Context) (rows uint64, err error) {
	err = s.conn.QueryRow(ctx, "SELECT count() FROM records").Scan(&rows)
	return rows, failed("querying", err)
}
