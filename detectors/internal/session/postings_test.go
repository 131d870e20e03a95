package session

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPostingsAgreeWithPlainLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var packed postings
	plain := map[uint32][]posting{}
	for passage := range int32(2000) {
		for range 5 {
			key, entry := random.Uint32N(1+random.Uint32N(200)), posting{passage: passage, neighbours: random.Uint32()}
			packed.post(key, entry)
			if list := plain[key]; len(list) > 0 && list[len(list)-1].passage == passage {
				list[len(list)-1].neighbours |= entry.neighbours
			} else {
				plain[key] = append(list, entry)
			}
			key = random.Uint32N(200)
			if got, want := packed.latest(key), plain[key][max(len(plain[key])-mostMatches, 0):]; !slices.Equal(got, want) {
				t.Fatalf("key %d after passage %d:\n got %v\nwant %v", key, passage, got, want)
			}
		}
	}
}
