package history

import "time"

// rate counts events by the minute.
type rate struct {
	Minute int64 `json:"minute"`
	Count  int   `json:"count"`
	// Peak is the count of the busiest earlier minute.
	Peak int `json:"peak"`
}

// bursts counts an event, and is true for the one that makes its minute a burst.
func (r *rate) bursts(at time.Time) bool {
	if minute := at.Unix() / 60; minute > r.Minute {
		r.Minute, r.Count, r.Peak = minute, 0, max(r.Peak, r.Count)
	}
	r.Count++
	return r.Count == max(smallestBurst, 2*r.Peak+1)
}

// recent is a map that forgets its older half when it is full.
type recent[V any] struct {
	New map[uint32]V `json:"new,omitempty"`
	Old map[uint32]V `json:"old,omitempty"`
}

func (r *recent[V]) get(key uint32) (V, bool) {
	value, found := r.New[key]
	if !found {
		value, found = r.Old[key]
	}
	return value, found
}

func (r *recent[V]) put(key uint32, value V) {
	if r.New == nil || len(r.New) >= mostRecent/2 {
		r.Old, r.New = r.New, map[uint32]V{}
	}
	r.New[key] = value
}
