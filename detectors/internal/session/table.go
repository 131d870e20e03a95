package session

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// table maps hashes to flags. It keeps two generations and drops the older when the newer is full.
type table struct {
	New generation `json:"new,omitzero"`
	Old generation `json:"old,omitzero"`
}

type generation struct{ flat }

const (
	storedEntry = 12
	liveEntry   = 24
)

func (t *table) get(key uint64) uint32 {
	if value := t.New.get(key); value != 0 {
		return value
	}
	return t.Old.get(key)
}

// put reports whether entries were dropped to make room.
func (t *table) put(key uint64, value uint32, limit int) (dropped bool) {
	if t.New.count >= limit {
		t.Old, t.New, dropped = t.New, generation{}, t.Old.count > 0
	}
	t.New.put(key, value)
	return dropped
}

// merge adds another table's flags. Its order is left to chance only while nothing is dropped, so that verdicts repeat.
func (t *table) merge(other *table, limit int) {
	for _, from := range []*generation{&other.Old, &other.New} {
		add := func(key uint64) { t.put(key, t.get(key)|from.get(key), limit) }
		if room := t.New.count + from.count; room < limit {
			t.New.reserve(room)
			for key := range from.all() {
				add(key)
			}
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(maps.Collect(from.all()))) {
			add(key)
		}
	}
}

func (t *table) size() int { return liveEntry * (t.New.count + t.Old.count) }

func (g *generation) AppendText(text []byte) ([]byte, error) {
	// An entry is a whole number of base64's groups, so each can be encoded alone.
	text = slices.Grow(text, base64.RawStdEncoding.EncodedLen(storedEntry*g.count))
	for key, value := range g.all() {
		var entry [storedEntry]byte
		binary.BigEndian.PutUint64(entry[:], key)
		binary.BigEndian.PutUint32(entry[8:], value)
		text = base64.RawStdEncoding.AppendEncode(text, entry[:])
	}
	return text, nil
}

func (g *generation) UnmarshalText(text []byte) error {
	packed, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err != nil || len(packed)%storedEntry != 0 {
		return errors.New("a table of the snapshot is damaged")
	}
	*g = generation{}
	g.reserve(len(packed) / storedEntry)
	for entry := range slices.Chunk(packed, storedEntry) {
		g.put(binary.BigEndian.Uint64(entry), binary.BigEndian.Uint32(entry[8:]))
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
