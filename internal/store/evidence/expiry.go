package evidence

import "slices"

// Expiry says which rows retention may have deleted. It is part of a checkpoint's format.
type Expiry struct {
	// Cut covers the rows received before it.
	Cut Micros `json:"cut"`
	// Withdrawn has the cuts that were made by a clock that was ahead.
	Withdrawn []WithdrawnCut `json:"withdrawn,omitempty"`
}

// WithdrawnCut covers only the rows that were written while it was in force.
type WithdrawnCut struct {
	Cut Micros `json:"cut"`
	// Seqs are where the chains stood when it was withdrawn.
	Seqs map[uint64]uint64 `json:"seqs"`
}

// Withdraw keeps the cut from covering any row after heads.
func (e *Expiry) Withdraw(heads Heads) {
	seqs := map[uint64]uint64{}
	for partition, head := range heads {
		seqs[partition] = head.Seq
	}
	e.Cut, e.Withdrawn = 0, append(e.Withdrawn, WithdrawnCut{e.Cut, seqs})
}

// After reports whether the writer stated e later than other. Their times cannot tell, since a clock can go back.
func (e Expiry) After(other Expiry) bool {
	if len(e.Withdrawn) != len(other.Withdrawn) {
		return len(e.Withdrawn) > len(other.Withdrawn)
	}
	return e.Cut > other.Cut
}

func (e Expiry) covers(partition, seq uint64, received Micros) bool {
	return e.Cut > 0 && received < e.Cut ||
		slices.ContainsFunc(e.Withdrawn, func(w WithdrawnCut) bool { return seq <= w.Seqs[partition] && received < w.Cut })
}
