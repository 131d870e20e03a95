package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/whoasked/whoasked/internal/record"
)

// feedRows bounds how long one query of a feed stays open.
const feedRows = 20_000

// ErrCursorAhead says that the log has gone back since the cursor was given out.
var ErrCursorAhead = errors.New("the cursor is ahead of the log, which was replaced or restored from a backup; start again without it, from a time")

// FeedCursor has the last seq that was read of each partition. Unlike a time it misses no
// row that is stored late, since a partition's rows are stored in order. Its text is a stored format.
type FeedCursor [record.Partitions]uint64

// ParseFeedCursor reads "" as the log's beginning.
func ParseFeedCursor(text string) (c FeedCursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	for i := 0; text != "" && err == nil && i < len(c); i++ {
		var size int
		if c[i], size = binary.Uvarint(data); size <= 0 {
			return c, ErrBadCursor
		}
		data = data[size:]
	}
	if err != nil || len(data) > 0 {
		return c, ErrBadCursor
	}
	return c, nil
}

func (c FeedCursor) String() string {
	var data []byte
	for _, seq := range c {
		data = binary.AppendUvarint(data, seq)
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

// CheckFeedCursor fails for a cursor that would skip rows which are yet to be written.
func (s *Store) CheckFeedCursor(ctx context.Context, c FeedCursor) error {
	var partition, newest uint64
	var ahead bool
	err := s.each(ctx, "SELECT partition, max(seq) FROM records GROUP BY partition", nil, []any{&partition, &newest}, func() {
		ahead = ahead || partition < record.Partitions && c[partition] > newest
	})
	if ahead {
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
		q.where("partition < length(%[1]s) AND seq > %[1]s[partition + 1]", q.bind("Array(UInt64)", c[:]))
		sql := fmt.Sprintf("SELECT toUnixTimestamp64Micro(received), partition, seq, body FROM records%s ORDER BY received, partition, seq LIMIT %d", q.conditions(), feedRows)
		var at position
		var body string
		rows = 0
		err := s.each(ctx, sql, q.args, []any{&at.Received, &at.Partition, &at.Seq, &body}, func() {
			if rows++; ctx.Err() != nil || at.Seq <= c[at.Partition] { // a row has two versions while it is erased
				return
			}
			c[at.Partition] = at.Seq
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
