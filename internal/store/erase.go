package store

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

// A tombstone covers so many rows at most, which keeps it within a NATS message and its DELETE within a query.
const (
	tombstoneRows  = 2000
	tombstoneBytes = 32 << 20
)

// erasureTimeout takes the place of the driver's five minutes for a statement, which rewriting a large day exceeds.
const erasureTimeout = 6 * time.Hour

// Find calls visit with each record from which something would be erased, as it is now.
// The value is never sent to ClickHouse, whose logs would keep it.
func (s *Store) Find(ctx context.Context, eraser *erase.Eraser, visit func(*evidence.Row)) error {
	return failed("reading", s.scan(ctx, nil, func(row *evidence.Row) {
		if _, changed := erasedRow(eraser, row, ""); changed {
			visit(row)
		}
	}))
}

// erasedRow returns the row as a tombstone would leave it. Its place in the chain stays.
func erasedRow(eraser *erase.Eraser, row *evidence.Row, tombstone string) (after evidence.Row, changed bool) {
	var r record.Record
	if body := []byte(row.Body); !eraser.MayHold(body) || json.Unmarshal(body, &r, encoding) != nil || !eraser.Record(&r) {
		return after, false
	}
	if r.Detail == nil {
		r.Detail = map[string]string{}
	}
	r.Detail[record.ErasedKey] = tombstone
	after = rowOf(&r)
	after.Partition, after.Seq, after.Received = row.Partition, row.Seq, row.Received
	after.PrevReceived, after.PrevHash, after.Hash = row.PrevReceived, row.PrevHash, row.Hash
	return after, true
}

// Erasure is a request to erase.
type Erasure struct {
	*erase.Eraser
	By, Reason string
	// Asked is the same in each run of one request.
	Asked time.Time
	// Record adds a record to the log, and returns once it is stored.
	Record func(context.Context, *record.Record) error
	// Visit sees each row before it is erased.
	Visit func(*evidence.Row)
}

// erasing is one run of Erase.
type erasing struct {
	*Store
	Erasure
	known    *evidence.Tombstones
	expected int // statements, if no other erasure runs

	tombstone evidence.Tombstone
	rows      []*evidence.Row
	bytes     int
	damaged   int
}

// Erase rewrites the rows that hold something of the subject. For each batch it stores a tombstone, adds the new
// versions, and deletes the old ones. The log verifies between any two of these steps, and a second run finishes the work.
func (s *Store) Erase(ctx context.Context, request Erasure) (err error) {
	ctx, cancel := context.WithTimeout(ctx, erasureTimeout)
	defer cancel()
	e := &erasing{Store: s, Erasure: request}
	if e.known, err = s.finishErasures(ctx); err != nil {
		return failed("erasing in", err)
	}
	e.expected = e.known.Len()
	asked := cmp.Or(e.Asked, s.now()).UTC().Truncate(time.Microsecond)
	e.tombstone = evidence.Tombstone{ID: e.known.LastID(), Time: asked, By: e.By, Reason: e.Reason}
	e.nextTombstone()
	scanning, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = s.scan(scanning, nil, func(row *evidence.Row) {
		if scanning.Err() != nil {
			return
		}
		if err := e.take(ctx, row); err != nil {
			stop(err)
		}
	})
	if err = cmp.Or(context.Cause(scanning), err); err == nil {
		err = e.finish(ctx)
	}
	return failed("erasing in", err)
}

// nextTombstone goes by the clock, so that two erasures at once get different ids, and never goes back.
func (e *erasing) nextTombstone() {
	last, _ := strconv.ParseInt(strings.TrimPrefix(e.tombstone.ID, "er-"), 16, 64)
	e.tombstone.ID, e.tombstone.Rows = fmt.Sprintf("er-%016x", max(last+1, e.now().UnixNano())), nil
	e.rows, e.bytes = nil, 0
}

func (e *erasing) take(ctx context.Context, row *evidence.Row) error {
	after, changed := erasedRow(e.Eraser, row, e.tombstone.ID)
	if !changed {
		return nil
	}
	if e.known.Version(row) < 0 { // a tombstone must not vouch for somebody else's edit
		e.damaged++
		return nil
	}
	if len(e.rows) >= tombstoneRows || e.bytes >= tombstoneBytes || len(e.rows) > 0 && row.Received/day*day != e.tombstone.Day {
		if err := e.flush(ctx, true); err != nil {
			return err
		}
		after, _ = erasedRow(e.Eraser, row, e.tombstone.ID)
	}
	e.Visit(row)
	e.rows, e.bytes, e.tombstone.Day = append(e.rows, &after), e.bytes+len(after.Body), row.Received/day*day
	e.tombstone.Rows = append(e.tombstone.Rows, evidence.ErasedRow{Partition: row.Partition, Seq: row.Seq, Seal: after.Seal()})
	return nil
}

func (e *erasing) flush(ctx context.Context, more bool) error {
	e.tombstone.More = more
	done := e.tombstone
	done.Rows, done.Done = nil, true
	for _, step := range []func() error{
		func() error { return e.state(ctx, e.tombstone) },
		func() error { return e.send(ctx, e.rows, e.tombstone.ID) },
		func() error { return e.dropOldVersions(ctx, e.tombstone, e.known) },
		func() error { return e.state(ctx, done) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	e.nextTombstone()
	return nil
}

// state signs a tombstone and puts it into the log, where the chain shows if it is removed.
func (e *erasing) state(ctx context.Context, t evidence.Tombstone) error {
	signed, err := t.Sign(e.options.Signer)
	if err == nil {
		err = e.known.Add(signed, e.options.PublicKeys)
	}
	if err != nil {
		return err
	}
	e.expected++
	r := &record.Record{Event: schema.Event{Type: record.Erasure, ID: t.ID, By: t.By}, Result: "done", Detail: map[string]string{record.TombstoneKey: string(signed)}}
	if !t.Done {
		r.Result, r.Size = "begun", len(t.Rows)
	}
	return e.Record(ctx, r)
}

func (e *erasing) finish(ctx context.Context) error {
	if len(e.rows) > 0 {
		if err := e.flush(ctx, false); err != nil {
			return err
		}
	}
	if err := e.awaitOldParts(ctx); err != nil {
		return err
	}
	switch now, _, err := e.tombstones(ctx, e.options.PublicKeys); {
	case err != nil:
		return err
	case now.Len() > e.expected:
		return errors.New("another erasure ran at the same time, and may have put the value back")
	case e.damaged > 0:
		return fmt.Errorf("%w: %d rows with the value were changed by somebody else, and are left as evidence", ErrTampered, e.damaged)
	}
	return nil
}

// awaitOldParts has ClickHouse remove the files that merges and deletions have replaced. It would keep them
// for minutes, in case the new ones were not on disk, which ours are.
func (s *Store) awaitOldParts(ctx context.Context) error {
	began := time.Now()
	cleanUp, countOld := s.layout().oldParts()
	err := s.setRecords(ctx, noOldParts)
	for left := uint64(1); err == nil && left > 0; {
		if err = s.conn.Exec(ctx, cleanUp); err == nil {
			time.Sleep(100 * time.Millisecond)
			err = s.conn.QueryRow(ctx, countOld+strconv.Itoa(int(time.Since(began).Seconds()))).Scan(&left)
		}
	}
	err = cmp.Or(err, s.keepOldParts(ctx))
	if hasCode(err, accessDenied) {
		s.log.Warn("the ClickHouse user may not have the files with erased values removed now; by default they go within a quarter of an hour")
		return nil
	}
	return err
}

const noOldParts = "old_parts_lifetime = 0"

// keepOldParts puts the table's setting back, also after an erasure of an earlier version.
func (s *Store) keepOldParts(ctx context.Context) error {
	if set, err := s.recordsHave(ctx, noOldParts); err != nil || !set {
		return err
	}
	return s.conn.Exec(ctx, "ALTER TABLE records "+s.layout().OnCluster()+" RESET SETTING old_parts_lifetime")
}

// oldParts returns statements that reach every replica, since each has files of its own. The second lacks an age in seconds.
func (l layout) oldParts() (cleanUp, count string) {
	parts := "system.parts"
	if l.cluster != "" {
		parts = "clusterAllReplicas('" + l.cluster + "', system.parts)"
	}
	return "SYSTEM START CLEANUP " + l.OnCluster() + " `" + l.database + "`.records",
		"SELECT count() FROM " + parts + " WHERE database = '" + l.database + "' AND table = 'records' " +
			"AND NOT active AND modification_time <= now() - "
}

// tombstones reads all that the log has. bad says what is wrong with each that is not to be trusted.
func (s *Store) tombstones(ctx context.Context, keys []ed25519.PublicKey) (good *evidence.Tombstones, bad []error, err error) {
	good = &evidence.Tombstones{}
	var body string
	var q query
	q.where("type = %s", q.text(string(record.Erasure)))
	err = s.each(ctx, "SELECT body FROM records"+q.conditions(), q.args, []any{&body}, func() {
		if err := good.Add([]byte(recordOf(body, position{}).Detail[record.TombstoneKey]), keys); err != nil {
			bad = append(bad, err)
		}
	})
	return good, bad, err
}

// finishErasures deletes the old versions that a crash has left beside the new ones. That needs no value.
func (s *Store) finishErasures(ctx context.Context) (*evidence.Tombstones, error) {
	known, _, err := s.tombstones(ctx, s.options.PublicKeys)
	for _, t := range known.Open() {
		if err == nil {
			err = s.dropOldVersions(ctx, t, known)
		}
	}
	return known, err
}

// dropOldVersions deletes a version of a tombstone's row only where it has seen a later one, so no row is ever lost.
func (s *Store) dropOldVersions(ctx context.Context, t evidence.Tombstone, known *evidence.Tombstones) error {
	type stored struct {
		version int
		body    uint64
	}
	var places []string
	for _, row := range t.Rows {
		places = append(places, fmt.Sprintf("(%d,%d)", row.Partition, row.Seq))
	}
	dayID, among := t.Day.Time().Format("20060102"), "(partition, seq) IN ("+strings.Join(places, ",")+")"
	versions := map[[2]uint64][]stored{}
	var row evidence.Row
	var body uint64
	err := s.each(ctx, "SELECT "+selectList()+", sipHash64(body) FROM records WHERE _partition_id = '"+dayID+"' AND "+among, nil, append(scanTargets(&row), &body), func() {
		if version := known.Version(&row); version >= 0 {
			key := [2]uint64{row.Partition, row.Seq}
			versions[key] = append(versions[key], stored{version, body})
		}
	})
	var old []string
	for key, all := range versions {
		newest := slices.MaxFunc(all, func(a, b stored) int { return a.version - b.version })
		for _, v := range all {
			if v.version < newest.version {
				old = append(old, fmt.Sprintf("(%d,%d,%d)", key[0], key[1], v.body))
			}
		}
	}
	if err != nil || len(old) == 0 {
		return err
	}
	return s.conn.Exec(ctx, "ALTER TABLE records DELETE IN PARTITION ID '"+dayID+"' WHERE (partition, seq, sipHash64(body)) IN ("+strings.Join(old, ",")+") SETTINGS mutations_sync = 2")
}
