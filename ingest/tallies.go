package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/config/budget"
)

// tallyPrefix begins the keys of the budgets' counts. They share the followers' bucket, whose loss stops a start.
const tallyPrefix = "budget."

// tallies lets all partitions count in one place. Each write expects the revision that it was made from.
type tallies struct {
	*Node
	life context.Context
}

func (t tallies) Update(key string, change func(*budget.Tally)) error {
	ctx, cancel := context.WithTimeout(t.life, storeTimeout)
	defer cancel()
	for {
		switch err := t.try(ctx, tallyPrefix+key, change); {
		case err == nil:
			return nil
		case !errors.Is(err, jetstream.ErrKeyRevisionMismatch):
			return fmt.Errorf("counting a budget: %w", err)
		}
	}
}

func (t tallies) try(ctx context.Context, key string, change func(*budget.Tally)) error {
	var tally budget.Tally
	var revision uint64
	entry, err := t.cursors.Get(ctx, key)
	if err == nil {
		revision, err = entry.Revision(), json.Unmarshal(entry.Value(), &tally)
	}
	if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	change(&tally)
	data, err := json.Marshal(tally)
	if err == nil {
		_, err = t.cursors.Update(ctx, key, data, revision)
	}
	if err == nil && revision == 0 {
		t.tallyCount.Add(1)
	}
	return err
}
