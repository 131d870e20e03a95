// Package evidence defines the hash chain, its signed checkpoints and the export
// file, and verifies them. These are stored formats. It does no I/O.
package evidence

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"
)

// Hash is a SHA-256. In JSON it is hex.
type Hash [sha256.Size]byte

// MarshalText writes the hash in hex.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads a hash in hex.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return errors.New("a hash has 64 hex digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Micros is a time in microseconds since 1970, exactly as a column holds it.
type Micros int64

// Time converts to UTC.
func (m Micros) Time() time.Time { return time.UnixMicro(int64(m)).UTC() }

// Row is one row of the table of records.
type Row struct {
	Partition, Seq uint64
	Received       Micros

	Type, Agent, Session, ID, User, Tool string
	Origin, Digest                       string
	Targets, TargetKeys, Effects         []string
	Verdict, Mode, AskedBy, CauseDigest  string
	FindingIDs, Rules, Severities        []string
	Incident, Action, Outcome            string
	ViaTool, ViaController               string
	ViaTrusted, ViaPrivate               uint64 // 0 or 1
	CauseTool, CauseController           string
	Grants                               string // a request's grants as JSON
	Redactions                           uint64
	Body                                 string

	// PrevReceived lets the oldest row prove that the one before it has expired.
	PrevReceived Micros
	PrevHash     Hash
	Hash         Hash
}

// Column is a column's name and a pointer to its field of a Row.
type Column struct {
	Name  string
	Field any
}

// Columns lists every column, in the order in which they are hashed. Hash is last.
func (r *Row) Columns() [36]Column {
	return [...]Column{
		{"partition", &r.Partition}, {"seq", &r.Seq}, {"received", &r.Received},
		{"type", &r.Type}, {"agent", &r.Agent}, {"session", &r.Session}, {"id", &r.ID}, {"user", &r.User}, {"tool", &r.Tool},
		{"origin", &r.Origin}, {"digest", &r.Digest},
		{"targets", &r.Targets}, {"target_keys", &r.TargetKeys}, {"effects", &r.Effects},
		{"verdict", &r.Verdict}, {"mode", &r.Mode}, {"asked_by", &r.AskedBy}, {"cause_digest", &r.CauseDigest},
		{"finding_ids", &r.FindingIDs}, {"rules", &r.Rules}, {"severities", &r.Severities},
		{"incident", &r.Incident}, {"action", &r.Action}, {"outcome", &r.Outcome},
		{"via_tool", &r.ViaTool}, {"via_controller", &r.ViaController}, {"via_trusted", &r.ViaTrusted}, {"via_private", &r.ViaPrivate},
		{"cause_tool", &r.CauseTool}, {"cause_controller", &r.CauseController},
		{"grants", &r.Grants}, {"redactions", &r.Redactions}, {"body", &r.Body},
		{"prev_received", &r.PrevReceived}, {"prev_hash", &r.PrevHash}, {"hash", &r.Hash},
	}
}

// Sum hashes all columns but Hash.
func (r *Row) Sum() Hash {
	data := append(make([]byte, 0, 4096), "whoasked row 1\n"...) // most rows fit, on the stack
	number := func(n uint64) { data = binary.BigEndian.AppendUint64(data, n) }
	text := func(s string) {
		number(uint64(len(s)))
		data = append(data, s...)
	}
	columns := r.Columns()
	for _, column := range columns[:len(columns)-1] {
		switch field := column.Field.(type) {
		case *uint64:
			number(*field)
		case *Micros:
			number(uint64(*field))
		case *string:
			text(*field)
		case *[]string:
			number(uint64(len(*field)))
			for _, item := range *field {
				text(item)
			}
		case *Hash:
			data = append(data, field[:]...)
		}
	}
	return sha256.Sum256(data)
}

// Head is the newest row of a partition's chain.
type Head struct {
	Seq      uint64 `json:"seq"`
	Received Micros `json:"received"`
	Hash     Hash   `json:"hash"`
}

// Heads holds the head of each partition.
type Heads map[uint64]Head

// Append makes row the next of its partition. A chain never goes back in time,
// so the table's order is the chain's order.
func (h Heads) Append(row *Row) {
	head := h[row.Partition]
	row.Seq, row.Received = head.Seq+1, max(row.Received, head.Received)
	row.PrevReceived, row.PrevHash = head.Received, head.Hash
	row.Hash = row.Sum()
	h[row.Partition] = Head{row.Seq, row.Received, row.Hash}
}
