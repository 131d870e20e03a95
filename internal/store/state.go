package store

import (
	"context"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

// state is saved with the feed's position. It, not ClickHouse, says where the chains stand.
type state struct {
	Heads evidence.Heads `json:"heads"`
	evidence.Expiry
	Elapsed elapsed `json:"elapsed,omitzero"`
	// Ends say after how many of the next records each batch ends that may be on its way to ClickHouse.
	// A writer that takes over sends the same batches, so ClickHouse can tell that it has them.
	Ends []int `json:"ends,omitempty"`
}

func (s state) clone() state {
	s.Heads = maps.Clone(s.Heads)
	return s
}

func (s state) save(ctx context.Context, write func(context.Context, []byte) error) error {
	data, err := json.Marshal(s, json.Deterministic(true))
	if err == nil {
		err = write(ctx, data)
	}
	if err != nil {
		return fmt.Errorf("saving the store's position: %w", err)
	}
	return nil
}
