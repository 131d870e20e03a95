package session

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// table maps hashes to flags. It keeps two generations and drops the older when the newer is full.
type table struct {
	New generation `json:"new,omitzero"`
	Old generation `json:"old,omitzero"`
}

type generation struct{ flat.Map }

const (
	storedEntry = 12
	liveEntry   = 24
)

func (t *table) get(key uint64) uint32 {
	if value := t.New.Get(key); value != 0 {
		return value
	}
	return t.Old.Get(key)
}

func (t *table) put(key uint64, value uint32, limit int) {
	if t.New.Len() >= limit {
		t.Old, t.New = t.New, generation{}
	}
	t.New.Put(key, value)
}

// merge adds another table's flags. Its order is left to chance only while nothing is dropped, so that verdicts repeat.
func (t *table) merge(other *table, limit int) {
	if t.size() == 0 && other.Old.Len() == 0 && other.New.Len() < limit {
		t.New.Map = other.New.Clone()
		return
	}
	for _, from := range []*generation{&other.Old, &other.New} {
		add := func(key uint64) { t.put(key, t.get(key)|from.Get(key), limit) }
		if room := t.New.Len() + from.Len(); room < limit {
			t.New.Reserve(room)
			for key := range from.All() {
				add(key)
			}
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(maps.Collect(from.All()))) {
			add(key)
		}
	}
}

func (t *table) size() int { return liveEntry * (t.New.Len() + t.Old.Len()) }

func (g *generation) AppendText(out []byte) ([]byte, error) {
	// An entry is a whole number of base64's groups, so each can be encoded alone.
	out = slices.Grow(out, base64.RawStdEncoding.EncodedLen(storedEntry*g.Len()))
	for key, value := range g.All() {
		var entry [storedEntry]byte
		binary.BigEndian.PutUint64(entry[:], key)
		binary.BigEndian.PutUint32(entry[8:], value)
		out = base64.RawStdEncoding.AppendEncode(out, entry[:])
	}
	return out, nil
}

func (g *generation) UnmarshalText(in []byte) error {
	packed, err := base64.RawStdEncoding.AppendDecode(nil, in)
	if err != nil || len(packed)%storedEntry != 0 {
		return errors.New("a table of the snapshot is damaged")
	}
	*g = generation{}
	g.Reserve(len(packed) / storedEntry)
	for entry := range slices.Chunk(packed, storedEntry) {
		g.Put(binary.BigEndian.Uint64(entry), binary.BigEndian.Uint32(entry[8:]))
	}
	return nil
}

// addressHash keeps addresses apart from words.
func addressHash(key string) uint64 { return ^text.Hash(key) }

// strongHash serves for what the user typed, which no source must be able to match.
func strongHash(s string) uint64 {
	sum := sha256.Sum256([]byte(s))
	return binary.BigEndian.Uint64(sum[:])
}
