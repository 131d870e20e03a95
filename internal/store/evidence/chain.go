package evidence

import (
	"cmp"
	"fmt"
	"slices"
)

// chain collects one partition's rows into runs. An untouched partition is a single
// run, from its first row or the retention cut up to the signed head. Anything
// else is a problem, and how the pieces fit together says which.
type chain struct {
	anchors map[uint64][]Hash // what checkpoints say the hash at a seq is
	signed  Head

	runs   []*run
	ends   map[Hash]*run // by the hash of the last row
	broken []place       // rows that do not match their own hash
}

// run is a stretch of rows that match their hashes and each link to the one before.
type run struct {
	first, last place
	// agreed is the last seq that a checkpoint confirms, and disputed the first row that one contradicts.
	agreed   uint64
	disputed *place
	// broken marks a stand-in for one broken row.
	broken bool
}

// add reports whether the row began a new piece.
func (c *chain) add(row *Row, intact bool) bool {
	at := placeOf(row)
	if !intact {
		c.broken = append(c.broken, at)
		return true
	}
	r := c.ends[row.PrevHash]
	linked := r != nil && row.Seq == r.last.Seq+1 && row.PrevReceived == r.last.Received
	if linked {
		delete(c.ends, row.PrevHash)
	} else {
		r = &run{first: at}
		c.runs = append(c.runs, r)
	}
	r.last, c.ends[row.Hash] = at, r
	for _, hash := range c.anchors[row.Seq] {
		switch {
		case r.disputed != nil:
		case hash == row.Hash:
			r.agreed = row.Seq
		default:
			r.disputed = new(at)
		}
	}
	return !linked
}

func (c *chain) problems(partition uint64, expiry Expiry) []Problem {
	runs, problems := c.placeBroken()
	slices.SortStableFunc(runs, func(a, b *run) int { return cmp.Compare(a.first.Seq, b.first.Seq) })
	var before *run
	for _, r := range runs {
		if r.disputed != nil {
			from := min(max(r.agreed+1, r.first.Seq), r.disputed.Seq)
			problems = append(problems, r.disputed.problem(Changed, from, r.disputed.Seq, "the chain was rewritten here: it differs from a signed checkpoint"))
		}
		if problem := seam(before, r, partition, expiry); problem.Kind != "" {
			problems = append(problems, problem)
		}
		if before == nil || r.last.Seq > before.last.Seq {
			before = r
		}
	}
	last := place{Head: Head{Received: c.signed.Received}}
	if before != nil {
		last = before.last
	}
	if c.signed.Seq > last.Seq && !expiry.covers(partition, c.signed.Seq, c.signed.Received) {
		problems = append(problems, last.problem(CutOff, last.Seq+1, c.signed.Seq, "a checkpoint covers these rows, and the table ends before them"))
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Seq, b.Seq) })
	return problems
}

// seam explains why r does not simply go on from the run before it, if there is one.
func seam(before, r *run, partition uint64, expiry Expiry) Problem {
	const twice = "two rows claim this place"
	switch first := r.first; {
	case before == nil && (first.Seq == 1 || expiry.covers(partition, first.Seq-1, first.prevReceived)):
	case before == nil && expiry.After(Expiry{}):
		return first.problem(Removed, first.Seq-1, 0, "this row, and perhaps earlier ones, went before retention was due")
	case before == nil:
		return first.problem(Removed, 1, first.Seq-1, "the oldest rows are missing")
	case first.Seq > before.last.Seq+1:
		return before.last.problem(Removed, before.last.Seq+1, first.Seq-1, "missing after the row of this time and session")
	case first.Seq <= before.last.Seq && r.last.Seq > before.last.Seq:
		return before.last.problem(Inserted, first.Seq, before.last.Seq, twice)
	case first.Seq <= before.last.Seq:
		return first.problem(Inserted, first.Seq, r.last.Seq, twice)
	case !before.broken && !r.broken && before.disputed == nil:
		return before.last.problem(Changed, before.last.Seq, 0, "the next row links to another hash: this row, or rows up to it, were changed and hashed again")
	}
	return Problem{}
}

// placeBroken finds where each broken row belongs, by the hashes that it and its
// neighbours still hold. It returns the runs, with a stand-in for each row that fills a gap.
func (c *chain) placeBroken() (runs []*run, problems []Problem) {
	seqOf, following := c.trueSeqs()
	runs = slices.Clone(c.runs)
	occupied := c.coverage()
	filled := map[uint64]bool{}
	for _, row := range c.broken {
		seq, linked := seqOf[row.Hash]
		if !linked {
			seq = row.Seq
		}
		next, hasNext := following[row.Hash]
		switch {
		case filled[seq] || occupied(seq) || seq == 0:
			problems = append(problems, row.problem(Inserted, row.Seq, 0, "the row is no part of the chain"))
			continue
		case seq != row.Seq:
			problems = append(problems, row.problem(Reordered, seq, 0, fmt.Sprintf("the row now claims seq %d", row.Seq)))
		case row.Received < row.prevReceived || hasNext && row.Received > next.Received:
			problems = append(problems, row.problem(Reordered, seq, 0, "the row's time was changed, which moves it past others"))
		default:
			problems = append(problems, row.problem(Changed, seq, 0, "the row does not match its hash"))
		}
		filled[seq], row.Seq = true, seq
		runs = append(runs, &run{first: row, last: row, broken: true})
	}
	return runs, problems
}

// trueSeqs follows links from the intact rows into the broken ones.
func (c *chain) trueSeqs() (seqOf map[Hash]uint64, following map[Hash]place) {
	seqOf, following = map[Hash]uint64{}, map[Hash]place{}
	for _, row := range c.broken {
		following[row.prevHash] = row
	}
	starts := []Head{{}}
	for _, r := range c.runs {
		starts = append(starts, r.last.Head)
	}
	for _, at := range starts {
		for next, ok := following[at.Hash]; ok && seqOf[next.Hash] == 0; next, ok = following[at.Hash] {
			at = Head{Seq: at.Seq + 1, Hash: next.Hash}
			seqOf[at.Hash] = at.Seq
		}
	}
	for _, r := range c.runs {
		seqOf[r.first.prevHash], following[r.first.prevHash] = r.first.Seq-1, r.first
	}
	return seqOf, following
}

// coverage returns a test of whether an intact row has a seq.
func (c *chain) coverage() func(seq uint64) bool {
	slices.SortStableFunc(c.runs, func(a, b *run) int { return cmp.Compare(a.first.Seq, b.first.Seq) })
	reach := make([]uint64, len(c.runs)+1) // the highest seq in the first i runs
	for i, r := range c.runs {
		reach[i+1] = max(reach[i], r.last.Seq)
	}
	return func(seq uint64) bool {
		begun, _ := slices.BinarySearchFunc(c.runs, seq+1, func(r *run, seq uint64) int { return cmp.Compare(r.first.Seq, seq) })
		return reach[begun] >= seq
	}
}

func times(n int, text string) string {
	if n == 1 {
		return text
	}
	return fmt.Sprintf("%s (%d like it)", text, n)
}
