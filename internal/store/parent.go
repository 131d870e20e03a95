package store

import (
	"context"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Parent returns the session that last delegated to this one, or nil.
func (s *Store) Parent(ctx context.Context, of record.SessionName) (parent *record.SessionName, err error) {
	q := Filter{Agent: of.Agent, Session: of.Session, Type: string(schema.Request)}.query()
	sql := "SELECT JSONExtractString(body, 'detail', 'parent_agent') AS parent, JSONExtractString(body, 'detail', 'parent_session')" +
		" FROM records" + q.conditions() + " AND parent != '' ORDER BY received DESC LIMIT 1"
	var found record.SessionName
	err = s.each(ctx, sql, q.args, []any{&found.Agent, &found.Session}, func() { parent = &found })
	return parent, failed("querying", err)
}
