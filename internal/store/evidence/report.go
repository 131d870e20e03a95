package evidence

import (
	"fmt"
	"strings"
	"time"
)

// Report is the result of a verification.
type Report struct {
	// OK says that there are no problems.
	OK   bool   `json:"ok"`
	Rows uint64 `json:"rows"`
	// Checkpoints counts those whose signatures were checked and good.
	Checkpoints int `json:"checkpoints"`
	// Signed is when the newest of them, or the export, was signed.
	Signed time.Time `json:"signed,omitzero"`
	// Unsigned counts the rows that are newer than the last checkpoint. Nothing vouches for them yet.
	Unsigned uint64 `json:"unsigned"`
	// Cut is where retention ends: rows received before it are not expected.
	Cut time.Time `json:"cut,omitzero"`
	// Expired counts the rows before Cut that still wait for deletion. They are not checked.
	Expired uint64 `json:"expired,omitzero"`
	// Erasures are those whose tombstones cover a stored row.
	Erasures []Erasure `json:"erasures,omitempty"`
	// Agent and Session are those of a verified export.
	Agent    string    `json:"agent,omitzero"`
	Session  string    `json:"session,omitzero"`
	Problems []Problem `json:"problems"`
	// Truncated says that there are more problems than are listed.
	Truncated bool `json:"truncated,omitzero"`
}

// Kind says what was done to the log.
type Kind string

// The kinds of problem.
const (
	Changed       Kind = "changed"
	Removed       Kind = "removed"
	Inserted      Kind = "inserted"
	Reordered     Kind = "reordered"
	CutOff        Kind = "cut off"
	BadCheckpoint Kind = "bad checkpoint"
	BadTombstone  Kind = "bad tombstone"
	Unsigned      Kind = "unsigned"
)

// Problem is one place where the log is not as it was written. For missing rows,
// Time, Agent and Session are those of the nearest row that is still there.
type Problem struct {
	Kind      Kind   `json:"kind"`
	Partition uint64 `json:"partition"`
	// Seq is 0 when the problem is not about a row. LastSeq is set for a range of rows.
	Seq     uint64    `json:"seq"`
	LastSeq uint64    `json:"last_seq,omitzero"`
	Time    time.Time `json:"time,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Session string    `json:"session,omitzero"`
	Detail  string    `json:"detail"`
}

// String is one line that is safe to print on a terminal.
func (p Problem) String() string {
	if p.Seq == 0 && p.Time.IsZero() {
		return fmt.Sprintf("%s: %s", p.Kind, p.Detail)
	}
	place := fmt.Sprintf("partition %d, seq %d", p.Partition, p.Seq)
	if p.LastSeq != 0 {
		place += fmt.Sprintf(" to %d", p.LastSeq)
	}
	place += ", " + p.Time.Format(time.RFC3339)
	if p.Session != "" {
		place += fmt.Sprintf(", session %q", p.Agent+"/"+p.Session)
	}
	return fmt.Sprintf("%s: %s: %s", p.Kind, place, p.Detail)
}

// place is what a report can say about a row.
type place struct {
	Head
	prevHash       Hash
	prevReceived   Micros
	agent, session string
}

func placeOf(row *Row) place {
	return place{Head{row.Seq, row.Received, row.Hash}, row.PrevHash, row.PrevReceived, row.Agent, row.Session}
}

func (p place) problemIn(partition uint64, kind Kind, detail string) Problem {
	problem := p.problem(kind, p.Seq, 0, detail)
	problem.Partition = partition
	return problem
}

func (p place) problem(kind Kind, from, to uint64, detail string) Problem {
	// A forged row may hold anything, and the report must still be valid JSON.
	printable := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), 256)], "\ufffd") }
	problem := Problem{Kind: kind, Seq: from, Time: p.Received.Time(), Agent: printable(p.agent), Session: printable(p.session), Detail: detail}
	if year := problem.Time.Year(); year < 0 || year > 9999 {
		problem.Time = time.Time{}
	}
	if to > from {
		problem.LastSeq = to
	}
	return problem
}
