package detectors

import (
	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors/internal/history"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// History is what each agent has done before, across sessions. The zero value is ready.
type History struct{ stored history.History }

// MarshalJSON returns a snapshot.
func (h *History) MarshalJSON() ([]byte, error) { return json.Marshal(&h.stored) }

// UnmarshalJSON loads a snapshot.
func (h *History) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &h.stored) }

// Observe learns from a judged call, and returns what is unusual about it.
func (e *Engine) Observe(h *History, r *record.Record) []schema.Finding {
	return h.stored.Observe(r, e.book.Learning)
}
