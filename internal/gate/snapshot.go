package gate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record/frames"
)

const (
	// checkpointVersion numbers the partition's state and its sessions' snapshots. The detectors migrate those of version 1.
	checkpointVersion = 3
	// keepResident sessions stay in memory however large, so that a large one is not read back for every event.
	keepResident = 4
)

// slot is a session's place in the partition: in memory, in a snapshot, both, or neither if it is lost.
type slot struct {
	LastSeen int64  `json:"seen"`
	Place    uint64 `json:"place,omitzero"`
	// Retired is when what is left of an expired session was last saved.
	Retired int64  `json:"retired,omitzero"`
	Limits  limits `json:"limits,omitzero"`

	state *session
	dirty bool
	size  int
}

// open returns a session, or a fresh one that joins the partition with its first change.
func (p *Partition) open(agent, name string) (*session, error) {
	key := keyOf(agent, name)
	place, existed := p.slots[key]
	if existed && !p.idle(place, 0) && place.Retired == 0 {
		if err := p.reload(key, place); err != nil || place.state != nil {
			return place.state, err
		}
	}
	s, err := p.begin(agent, name)
	if err == nil {
		s.fresh = true
	}
	return s, err
}

// reload reads a session back. One that cannot be read counts as lost.
func (p *Partition) reload(key SessionKey, place *slot) error {
	if place.state != nil || place.Place == 0 {
		return nil
	}
	data, err := p.load(place.Place, key)
	if err != nil {
		return fmt.Errorf("reading a session's snapshot: %w", err)
	}
	if s := readSession(data); s != nil {
		place.state = s
		p.resize(place)
	}
	return nil
}

// readSession takes the session's JSON, and then the id and the note of each event.
func readSession(data []byte) *session {
	s, in := newSession("", "", false), frames.Read(data)
	err := json.Unmarshal(in.Bytes(), s, lenient)
	for in.More() {
		id := in.Text()
		s.seen[id] = in.Text()
	}
	if err != nil || in.Err() != nil {
		return nil
	}
	return s
}

func (p *Partition) resize(place *slot) {
	p.resident -= place.size
	if place.size = 0; place.state != nil {
		place.size = place.state.size()
	}
	p.resident += place.size
}

// Resident estimates the bytes that the sessions in memory take.
func (p *Partition) Resident() int { return p.resident }

// Sessions counts the sessions that the partition knows of.
func (p *Partition) Sessions() int { return len(p.slots) }

// Snapshot passes each changed session to save, which must copy it, and later call Saved for it.
func (p *Partition) Snapshot(save func(SessionKey, []byte) error) error {
	var state bytes.Buffer
	var snapshot []byte
	for key, place := range p.slots {
		if !place.dirty {
			continue
		}
		state.Reset()
		if err := json.MarshalWrite(&state, place.state, Trusted); err != nil {
			return fmt.Errorf("encoding a session: %w", err)
		}
		snapshot = frames.Append(snapshot[:0], state.Bytes())
		for id, encoded := range place.state.seen {
			snapshot = frames.Append(snapshot, id, encoded)
		}
		if err := save(key, snapshot); err != nil {
			return err
		}
	}
	return nil
}

// Saved notes where a session's snapshot is. Places start at 1.
func (p *Partition) Saved(key SessionKey, place uint64) {
	p.slots[key].Place, p.slots[key].dirty = place, false
}

// Evict drops the least recently used saved sessions from memory, down to about budget bytes.
func (p *Partition) Evict(budget int) {
	var saved []*slot
	for _, place := range p.slots {
		if place.state != nil && !place.dirty {
			saved = append(saved, place)
		}
	}
	slices.SortFunc(saved, func(a, b *slot) int { return cmp.Or(cmp.Compare(a.LastSeen, b.LastSeen), a.size-b.size) })
	for _, place := range saved[:max(0, len(saved)-keepResident)] {
		if p.resident <= budget {
			return
		}
		place.state = nil
		p.resize(place)
	}
}

type checkpoint struct {
	Version int          `json:"version"`
	Ledger  *ledger      `json:"ledger"`
	Keys    []SessionKey `json:"keys"`
	Slots   []*slot      `json:"slots"`
}

// Checkpoint encodes everything but the sessions, which must all be saved. It
// also returns the lowest place that is still needed, or 0 if none is.
func (p *Partition) Checkpoint() (data []byte, lowest uint64, err error) {
	out := checkpoint{Version: checkpointVersion, Ledger: &p.ledger}
	for key, place := range p.slots {
		out.Keys, out.Slots = append(out.Keys, key), append(out.Slots, place)
		if place.Place != 0 && (lowest == 0 || place.Place < lowest) {
			lowest = place.Place
		}
	}
	data, err = json.Marshal(out, Trusted)
	return data, lowest, err
}

// Restore fills a new partition from a checkpoint.
func (p *Partition) Restore(data []byte) error {
	in := checkpoint{Ledger: &p.ledger}
	if err := json.Unmarshal(data, &in, Trusted); err != nil {
		return fmt.Errorf("reading a checkpoint: %w", err)
	}
	if in.Version > checkpointVersion {
		return fmt.Errorf("the streams were written by a newer whoasked (checkpoint format %d)", in.Version)
	}
	for i, key := range in.Keys {
		p.slots[key] = in.Slots[i]
	}
	p.Revocations.reindex()
	return nil
}
