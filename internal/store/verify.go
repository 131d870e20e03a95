package store

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

// The newest checkpoint vouches for every row. Older ones narrow down where a
// chain was rewritten, and for that the recent ones and one an hour are enough.
const sampledCheckpoints = `SELECT DISTINCT body FROM (
	(SELECT body FROM checkpoints ORDER BY time DESC LIMIT 2000) UNION ALL
	(SELECT body FROM checkpoints WHERE time IN (SELECT max(time) FROM checkpoints GROUP BY toStartOfHour(time))))`

// Verify checks every stored row against the chain and the checkpoints: those in
// ClickHouse, and witnessed ones that were kept elsewhere. Without keys it uses
// Options.PublicKeys. Damage is in the report; an error means that it could not look.
func (s *Store) Verify(ctx context.Context, keys []ed25519.PublicKey, witnessed [][]byte) (evidence.Report, error) {
	if len(keys) == 0 {
		keys = s.options.PublicKeys
	}
	if len(keys) == 0 {
		return evidence.Report{}, errors.New("verifying needs a public key")
	}
	load := func() (*evidence.Verifier, error) {
		verifier := evidence.NewVerifier(keys)
		for _, signed := range witnessed {
			verifier.Checkpoint("a witnessed checkpoint", signed)
		}
		if err := s.addTombstones(ctx, verifier, keys); err != nil {
			return nil, err
		}
		var body string
		return verifier, s.each(ctx, sampledCheckpoints, nil, []any{&body}, func() { verifier.Checkpoint("a stored checkpoint", []byte(body)) })
	}
	// Checkpoints are read before rows, so every row that they cover is there to be read.
	verifier, err := load()
	for err == nil {
		if err = s.scan(ctx, nil, verifier.Row); err != nil {
			break
		}
		report, expiry, erasing := verifier.Report(), verifier.Expiry(), verifier.Erasing()
		if report.OK {
			report.Problems, err = s.backdated(ctx, verifier, keys)
			report.OK = err == nil && len(report.Problems) == 0
			return report, failed("reading", err)
		}
		if report.Checkpoints == 0 {
			time.Sleep(s.checkpointEvery / 3) // a new log's first checkpoint closely follows its first rows
		}
		// We look again if that has come meanwhile, or if retention or an erasure has changed the rows.
		verifier, err = load()
		if err == nil && !verifier.Expiry().After(expiry) && verifier.Erasing() <= erasing && (report.Checkpoints > 0 || verifier.Report().Checkpoints == 0) {
			return report, nil
		}
	}
	return evidence.Report{}, failed("reading", err)
}

func (s *Store) addTombstones(ctx context.Context, verifier *evidence.Verifier, keys []ed25519.PublicKey) error {
	good, bad, err := s.tombstones(ctx, keys)
	verifier.Tombstones(good, bad)
	return err
}

// backdated waits for the writer to sign the old rows that no checkpoint covers. One that
// works off a backlog does so within seconds. It never signs a row that it did not write.
func (s *Store) backdated(ctx context.Context, verifier *evidence.Verifier, keys []ed25519.PublicKey) ([]evidence.Problem, error) {
	problems := verifier.Backdated(evidence.Checkpoint{})
	for giveUp := time.Now().Add(s.signingWait); len(problems) > 0 && time.Now().Before(giveUp); {
		time.Sleep(s.checkpointEvery / 20) // the next query notices if ctx has ended
		latest, _, err := s.latestCheckpoint(ctx, keys)
		if err != nil {
			return nil, err
		}
		problems = verifier.Backdated(latest)
	}
	return problems, nil
}

// scan visits rows in the table's order, as they stood when it began. With
// partitions, it visits only those. The row is reused between calls.
func (s *Store) scan(ctx context.Context, partitions []uint64, visit func(*evidence.Row)) error {
	var days []string
	newest := map[uint64]uint64{}
	var id string
	var partition, seq uint64
	err := s.each(ctx, "SELECT _partition_id, partition, max(seq) FROM records GROUP BY _partition_id, partition ORDER BY _partition_id",
		nil, []any{&id, &partition, &seq}, func() { days, newest[partition] = append(days, id), max(newest[partition], seq) })
	if err != nil {
		return err
	}
	// One day at a time and in small blocks, which bounds memory on both sides.
	var readonly uint8
	if err := s.conn.QueryRow(ctx, "SELECT toUInt8(getSetting('readonly'))").Scan(&readonly); err != nil {
		return err
	}
	if readonly != 1 { // an auditor may change no setting
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"max_block_size": 2048, "max_threads": 2}))
	}
	var row evidence.Row
	for _, id := range slices.Compact(days) {
		var q query
		q.where("_partition_id = %s", q.text(id))
		if partitions != nil {
			q.where("partition IN %s", q.bind("Array(UInt64)", partitions))
		}
		err := s.each(ctx, "SELECT "+selectList()+" FROM records"+q.conditions()+" ORDER BY received, partition, seq", q.args, scanTargets(&row), func() {
			if row.Seq <= newest[row.Partition] {
				visit(&row)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
