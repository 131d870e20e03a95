package history

import "time"

// rate counts events by the minute.
type rate struct {
	// Span numbers the current one since 1970. Its name is from when all spans were minutes.
	Span  int64 `json:"minute"`
	Count int   `json:"count"`
	// Peak is the count of the busiest earlier span.
	Peak int `json:"peak"`
}

// burst is over factor times as many events in a span as ever before, and at least smallest.
type burst struct {
	span             time.Duration
	factor, smallest int
}

// bursts counts an event, and is true for the one that makes its span a burst.
func (r *rate) bursts(at time.Time, b burst) bool {
	if span := at.Unix() / int64(b.span.Seconds()); span > r.Span {
		r.Span, r.Count, r.Peak = span, 0, max(r.Peak, r.Count)
	}
	r.Count++
	return r.Count == max(b.smallest, b.factor*r.Peak+1)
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
