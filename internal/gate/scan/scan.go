// Package scan runs the service's gate over events without any server.
package scan

import (
	"encoding/binary"
	"fmt"
	"os"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// memoryBudget is how much of the sessions is kept in memory. The rest waits,
// redacted, in a temporary file, so that memory does not grow with the input.
const memoryBudget = 12 << 20

// Scanner judges events in the order that it is given them.
type Scanner struct {
	partition *gate.Partition
	position  uint64

	spill     *os.File
	spillSize int64
	spilled   []byte // a buffer
	budget    int
	threshold int
}

// New returns a Scanner, which must be closed.
func New(rules *policy.Policy) *Scanner { return newScanner(rules, memoryBudget) }

func newScanner(rules *policy.Policy, budget int) *Scanner {
	s := &Scanner{budget: budget, threshold: budget}
	s.partition = gate.New(0, rules, s.readSpilled)
	return s
}

// Event returns the event's verdict and the records that the service would store.
// There are none for an event that was seen before.
func (s *Scanner) Event(agent, session string, data []byte) (*schema.Verdict, []*record.Record, error) {
	s.position++
	return s.judge(gate.Incoming{Agent: agent, Session: session, Data: data, Arrived: time.Now(), Position: s.position})
}

func (s *Scanner) judge(in gate.Incoming) (*schema.Verdict, []*record.Record, error) {
	verdict, err := s.partition.Event(in)
	if err != nil {
		return nil, nil, err
	}
	var records []*record.Record
	for _, entry := range s.partition.Take() {
		if entry.Record != nil {
			records = append(records, entry.Record)
		}
	}
	if s.partition.Resident() > s.threshold {
		err = s.spillSessions()
	}
	return verdict, records, err
}

func (s *Scanner) spillSessions() (err error) {
	if s.spill == nil {
		if s.spill, err = os.CreateTemp("", "whoasked-scan-"); err != nil {
			return fmt.Errorf("making room for more sessions: %w", err)
		}
		_ = os.Remove(s.spill.Name()) // an open file outlives its name, and so is never left behind
	}
	err = s.partition.Snapshot(func(key gate.SessionKey, data []byte) error {
		s.spilled = append(binary.BigEndian.AppendUint32(s.spilled[:0], uint32(len(data))), data...)
		written, err := s.spill.Write(s.spilled)
		if err != nil {
			return fmt.Errorf("making room for more sessions: %w", err)
		}
		s.partition.Saved(key, uint64(s.spillSize)+1)
		s.spillSize += int64(written)
		return nil
	})
	s.partition.Evict(s.budget / 4)
	s.threshold = max(s.budget, 2*s.partition.Resident())
	return err
}

func (s *Scanner) readSpilled(place uint64, _ gate.SessionKey) ([]byte, error) {
	offset, header := int64(place-1), make([]byte, 4)
	if _, err := s.spill.ReadAt(header, offset); err != nil {
		return nil, err
	}
	data := make([]byte, binary.BigEndian.Uint32(header))
	_, err := s.spill.ReadAt(data, offset+int64(len(header)))
	return data, err
}

// Close frees the temporary file.
func (s *Scanner) Close() {
	if s.spill != nil {
		s.spill.Close()
	}
}
