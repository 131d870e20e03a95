package store

import (
	"context"

	"github.com/whoasked/whoasked/internal/record"
)

// Latest returns each agent's newest event, in one session or, if that is "", in any.
func (s *Store) Latest(ctx context.Context, session string) (map[string]record.Record, error) {
	q := Filter{Session: session}.query()
	q.where("type IN ('request', 'source', 'action', 'decision', 'message', 'plan')")
	// The times come first, so that only a few bodies are read.
	sql := "SELECT agent, argMax(body, seq) FROM records" + q.conditions() + " AND (agent, received) IN (SELECT agent, max(received) FROM records" + q.conditions() + " GROUP BY agent) GROUP BY agent"
	latest := map[string]record.Record{}
	var agent, body string
	err := s.each(ctx, sql, q.args, []any{&agent, &body}, func() { latest[agent] = recordOf(body, position{}) })
	return latest, failed("querying", err)
}
