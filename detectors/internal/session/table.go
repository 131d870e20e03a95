package session

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
)

// table maps hashes to flags. It keeps two generations and drops the older when the newer is full.
type table struct {
	New generation `json:"new,omitzero"`
	Old generation `json:"old,omitzero"`
}

type generation map[uint64]uint32

const (
	storedEntry = 12
	liveEntry   = 24
)

func (t *table) get(key uint64) uint32 {
	if value, found := t.New[key]; found {
		return value
	}
	return t.Old[key]
}

// put reports whether entries were dropped to make room.
func (t *table) put(key uint64, value uint32, limit int) (dropped bool) {
	if len(t.New) >= limit {
		t.Old, t.New, dropped = t.New, nil, t.Old != nil
	}
	if t.New == nil {
		t.New = generation{}
	}
	t.New[key] = value
	return dropped
}

func (t *table) size() int { return liveEntry * (len(t.New) + len(t.Old)) }

func (g generation) MarshalText() ([]byte, error) {
	packed := make([]byte, 0, storedEntry*len(g))
	for key, value := range g {
		packed = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(packed, key), value)
	}
	return base64.RawStdEncoding.AppendEncode(nil, packed), nil
}

func (g *generation) UnmarshalText(text []byte) error {
	packed, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err != nil || len(packed)%storedEntry != 0 {
		return errors.New("a table of the snapshot is damaged")
	}
	*g = make(generation, len(packed)/storedEntry)
	for entry := range slices.Chunk(packed, storedEntry) {
		(*g)[binary.BigEndian.Uint64(entry)] = binary.BigEndian.Uint32(entry[8:])
	}
	return nil
}

// hash is FNV-1a. It serves for what sources say, where a forged collision
// gains nothing that the source could not have written outright.
func hash(s string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return h
}

// addressHash keeps addresses apart from words.
func addressHash(key string) uint64 { return ^hash(key) }

// strongHash serves for what the user typed, which no source must be able to match.
func strongHash(s string) uint64 {
	sum := sha256.Sum256([]byte(s))
	return binary.BigEndian.Uint64(sum[:])
}
