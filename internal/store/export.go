package store

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

// Why Export can refuse.
var (
	ErrNoSession = errors.New("no such session is stored")
	ErrAmbiguous = errors.New("several agents have a session of this name; name the agent")
	ErrUnsigned  = errors.New("no checkpoint covers the session's newest rows yet; try again while the service is running")
	ErrTampered  = errors.New("the chain that holds the session does not verify; run `whoasked verify`")
)

// Export returns a signed file with all of a session's rows. agent may be empty
// if only one has the session. It verifies the session's whole chain, since a row
// that was removed anywhere in it could have been the session's.
func (s *Store) Export(ctx context.Context, agent, session string) ([]byte, error) {
	if s.options.Signer == nil {
		return nil, errors.New("exporting needs the signing key")
	}
	agent, newest, err := s.locate(ctx, agent, session)
	if err != nil {
		return nil, err
	}
	checkpoint, signed, err := s.awaitCheckpoint(ctx, newest)
	if err != nil {
		return nil, err
	}
	export := evidence.Export{Agent: agent, Session: session, Exported: s.now().UTC().Truncate(time.Second), Checkpoint: signed}
	partitions := slices.Sorted(maps.Keys(newest))
	verifier := evidence.NewVerifier(s.options.PublicKeys)
	verifier.Checkpoint("a stored checkpoint", signed)
	verifier.Only(partitions)
	if err := s.addTombstones(ctx, verifier, s.options.PublicKeys); err != nil {
		return nil, failed("reading", err)
	}
	err = s.scan(ctx, partitions, func(row *evidence.Row) {
		verifier.Row(row)
		vouched := row.Seq <= checkpoint.Heads[row.Partition].Seq && row.Received >= checkpoint.Cut
		if vouched && row.Agent == agent && row.Session == session {
			export.Rows = append(export.Rows, evidence.ExportedRow{Partition: row.Partition, Seq: row.Seq, Hash: row.Hash, Record: []byte(row.Body)})
		}
	})
	switch report := verifier.Report(); {
	case err != nil:
		return nil, failed("reading", err)
	case !report.OK:
		return nil, fmt.Errorf("%w: %v", ErrTampered, report.Problems[:min(1, len(report.Problems))])
	case len(export.Rows) == 0:
		return nil, ErrNoSession
	}
	return export.Sign(s.options.Signer)
}

// locate finds the session's agent, and its newest seq in each partition that has it.
func (s *Store) locate(ctx context.Context, agent, session string) (string, map[uint64]uint64, error) {
	q := Filter{Agent: agent}.query()
	q.where("session = %s", q.text(session))
	agents, newest := map[string]bool{}, map[uint64]uint64{}
	var partition, seq uint64
	err := s.each(ctx, "SELECT agent, partition, max(seq) FROM records"+q.conditions()+" GROUP BY agent, partition",
		q.args, []any{&agent, &partition, &seq}, func() { agents[agent], newest[partition] = true, seq })
	switch {
	case err != nil:
		err = failed("querying", err)
	case len(agents) == 0:
		err = ErrNoSession
	case len(agents) > 1:
		err = ErrAmbiguous
	}
	return agent, newest, err
}

func (s *Store) awaitCheckpoint(ctx context.Context, newest map[uint64]uint64) (evidence.Checkpoint, []byte, error) {
	for giveUp := time.Now().Add(4 * s.checkpointEvery); ; {
		checkpoint, signed, err := s.latestCheckpoint(ctx, s.options.PublicKeys)
		covered := true
		for partition, seq := range newest {
			covered = covered && seq <= checkpoint.Heads[partition].Seq
		}
		switch {
		case err != nil || covered:
			return checkpoint, signed, failed("querying", err)
		case time.Now().After(giveUp):
			return checkpoint, nil, ErrUnsigned
		}
		time.Sleep(s.checkpointEvery / 20) // the next query notices if ctx has ended
	}
}

// VerifyExport checks a file that Export wrote. It needs no server.
func VerifyExport(data []byte, keys []ed25519.PublicKey) (evidence.Report, error) {
	return evidence.VerifyExport(data, keys)
}
