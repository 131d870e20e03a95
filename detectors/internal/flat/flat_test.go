package flat

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestItAgreesWithGosMapAndItsCloneStaysApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m, clone Map
	plain, cloned := map[uint64]uint32{}, map[uint64]uint32{}
	for i := range 5000 {
		key, value := random.Uint64N(2000)<<(i%2*40), 1+random.Uint32N(9)
		if got := m.Get(key); got != plain[key] {
			t.Fatalf("key %d: got %d, want %d", key, got, plain[key])
		}
		m.Put(key, value)
		if plain[key] = value; i == 1000 {
			clone, cloned = m.Clone(), maps.Clone(plain)
		}
	}
	if !maps.Equal(maps.Collect(m.All()), plain) || m.Len() != len(plain) {
		t.Errorf("it has %d entries, which are not Go's %d", m.Len(), len(plain))
	}
	if !maps.Equal(maps.Collect(clone.All()), cloned) {
		t.Error("the clone has changed")
	}
}
