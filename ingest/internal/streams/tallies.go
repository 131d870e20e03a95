package streams

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/config/budget"
)

// TallyPrefix begins the keys of the budgets' counts. They share the followers' bucket, whose loss stops a start.
const TallyPrefix = "budget."

// tallies lets all partitions count in one place. Each write expects the revision that it was made from.
type tallies struct {
	*Set
	life context.Context
}

// Tallies returns the budgets' counts, for as long as life lasts.
func (s *Set) Tallies(life context.Context) budget.Tallies { return tallies{s, life} }

func (t tallies) Update(key string, change func(*budget.Tally)) error {
	ctx, cancel := context.WithTimeout(t.life, StoreTimeout)
	defer cancel()
	for {
		switch err := t.try(ctx, TallyPrefix+key, change); {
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
	entry, err := t.Cursors.Get(ctx, key)
	if err == nil {
		revision, err = entry.Revision(), json.Unmarshal(entry.Value(), &tally)
	}
	if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	change(&tally)
	data, err := json.Marshal(tally)
	if err == nil {
		_, err = t.Cursors.Update(ctx, key, data, revision)
	}
	if err == nil && revision == 0 {
		t.TallyCount.Add(1)
	}
	return err
}
