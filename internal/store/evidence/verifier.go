package evidence

import (
	"crypto/ed25519"
	"maps"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
)

const (
	maxProblems = 1000
	// maxPieces bounds memory when a table is damaged throughout.
	maxPieces = 100_000
	// signedWithin is longer than a row takes from its arrival to a checkpoint, unless the writer is behind.
	signedWithin = time.Minute
)

// Verifier checks rows against checkpoints. Give it all checkpoints and tombstones, then the rows
// in the table's order. Its memory grows with the damage, not with the rows.
type Verifier struct {
	keys   []ed25519.PublicKey
	chains map[uint64]*chain
	// newest is the last checkpoint, and expiry the last that any has stated.
	newest Checkpoint
	expiry Expiry
	pieces int
	report Report
	// rejected counts checkpoints by what is wrong with them.
	rejected map[string]int
	// overdue has each partition's first row that is older than the last checkpoint, and not in it.
	overdue  map[uint64]place
	erasures erasures
}

// NewVerifier trusts the checkpoints that one of keys has signed.
func NewVerifier(keys []ed25519.PublicKey) *Verifier {
	return &Verifier{keys: keys, chains: map[uint64]*chain{}, rejected: map[string]int{}, overdue: map[uint64]place{}}
}

// Checkpoint takes a signed checkpoint. from says where it was kept, for the report.
func (v *Verifier) Checkpoint(from string, data []byte) {
	checkpoint, err := OpenCheckpoint(data, v.keys)
	if err != nil {
		v.rejected[from+": "+err.Error()]++
		return
	}
	v.report.Checkpoints++
	if checkpoint.Expiry.After(v.expiry) {
		v.expiry = checkpoint.Expiry
	}
	if checkpoint.After(v.newest) {
		v.newest, v.report.Signed = checkpoint, checkpoint.Time
	}
	for partition, head := range checkpoint.Heads {
		c := v.chain(partition)
		if !slices.Contains(c.anchors[head.Seq], head.Hash) {
			c.anchors[head.Seq] = append(c.anchors[head.Seq], head.Hash)
		}
		if head.Seq > c.signed.Seq {
			c.signed = head
		}
	}
}

// Tombstones takes the good ones, and what is wrong with each of the others.
func (v *Verifier) Tombstones(good *Tombstones, bad []error) {
	v.erasures = erasures{Tombstones: *good, byTime: map[int64]*Erasure{}}
	for _, err := range bad {
		v.note(Problem{Kind: BadTombstone, Detail: err.Error()})
	}
}

// Erasing counts the tombstones, whose number grows while an erasure runs.
func (v *Verifier) Erasing() int { return v.erasures.Len() }

func (v *Verifier) note(problem Problem) {
	if len(v.report.Problems) <= maxProblems {
		v.report.Problems = append(v.report.Problems, problem)
	}
}

// Expiry is what the checkpoints say about the rows that may be gone.
func (v *Verifier) Expiry() Expiry { return v.expiry }

// Only forgets the other partitions, whose rows must then be left out.
func (v *Verifier) Only(partitions []uint64) {
	maps.DeleteFunc(v.chains, func(partition uint64, _ *chain) bool { return !slices.Contains(partitions, partition) })
}

func (v *Verifier) chain(partition uint64) *chain {
	if v.chains[partition] == nil {
		v.chains[partition] = &chain{anchors: map[uint64][]Hash{}, ends: map[Hash]*run{}}
	}
	return v.chains[partition]
}

// Row takes the next row.
func (v *Verifier) Row(row *Row) {
	if row.Partition >= record.Partitions {
		v.report.Rows++
		v.note(placeOf(row).problemIn(row.Partition, Inserted, "there is no such partition"))
		return
	}
	if cut := v.expiry.Cut; cut > 0 && row.Received < cut {
		v.report.Expired++
		return
	}
	version := v.erasures.Version(row)
	if version >= 0 {
		escaped, twin := v.erasures.note(row, version)
		if escaped != "" {
			v.note(placeOf(row).problemIn(row.Partition, Changed, "the row is as it was before the erasure "+escaped))
		}
		if twin {
			return
		}
	}
	v.report.Rows++
	if v.pieces == maxPieces {
		v.report.Truncated = true
		return
	}
	c := v.chain(row.Partition)
	if row.Seq > c.signed.Seq {
		v.report.Unsigned++
		if _, noted := v.overdue[row.Partition]; !noted && row.Received.Time().Add(signedWithin).Before(v.newest.Time) {
			v.overdue[row.Partition] = placeOf(row)
		}
	}
	if c.add(row, version >= 0) {
		v.pieces++
	}
}

// Backdated returns the rows that the checkpoints should have covered by their time, and that a later one does not cover either.
func (v *Verifier) Backdated(later Checkpoint) (problems []Problem) {
	for _, partition := range slices.Sorted(maps.Keys(v.overdue)) {
		if row := v.overdue[partition]; later.Heads[partition].Seq < row.Seq {
			problems = append(problems, row.problemIn(partition, Unsigned, "the row is dated before a checkpoint that does not have it"))
		}
	}
	return problems
}

// Report ends the verification.
func (v *Verifier) Report() Report {
	report := v.report
	report.Erasures = v.erasures.report()
	for _, reason := range slices.Sorted(maps.Keys(v.rejected)) {
		report.Problems = append(report.Problems, Problem{Kind: BadCheckpoint, Detail: times(v.rejected[reason], reason)})
	}
	if report.Rows > 0 && report.Checkpoints == 0 && len(v.rejected) == 0 {
		report.Problems = append(report.Problems, Problem{Kind: Unsigned, Detail: "there is no checkpoint, so anyone could have written these rows"})
	}
	for _, partition := range slices.Sorted(maps.Keys(v.chains)) {
		for _, problem := range v.chains[partition].problems(partition, v.expiry) {
			if problem.Partition = partition; problem.Kind != CutOff || !report.Truncated {
				report.Problems = append(report.Problems, problem)
			}
		}
	}
	if len(report.Problems) > maxProblems {
		report.Problems, report.Truncated = report.Problems[:maxProblems], true
	}
	if v.expiry.Cut > 0 {
		report.Cut = v.expiry.Cut.Time()
	}
	report.OK = len(report.Problems) == 0 && !report.Truncated
	return report
}
