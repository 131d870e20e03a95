package store

import (
	"context"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

// Bodies visits the JSON of each selected record, in order of arrival.
func (s *Store) Bodies(ctx context.Context, which record.Selection, visit func(body string)) error {
	q := Filter{Agent: which.Agent, MinSeverity: which.MinSeverity, Since: which.Since, Until: which.Until}.query()
	var types []string
	for _, kind := range which.Types {
		types = append(types, string(kind))
	}
	if types != nil {
		q.where("has(%s, type)", q.bind("Array(String)", types))
	}
	var body string
	return failed("querying", s.each(ctx, "SELECT body FROM records"+q.conditions()+" ORDER BY received, partition, seq", q.args, []any{&body}, func() { visit(body) }))
}

// Records is a record.Log.
func (s *Store) Records(ctx context.Context, which record.Selection, visit func(*record.Record)) error {
	return s.Bodies(ctx, which, func(body string) { visit(new(recordOf(body, position{}))) })
}

// ExceptionUses returns the uses of each exception that has any, by its id.
func (s *Store) ExceptionUses(ctx context.Context, f Filter) (map[string]record.ExceptionUse, error) {
	q := f.query()
	q.where("has(severities, 'info')") // which a silenced finding is, so that few bodies are read
	uses := map[string]record.ExceptionUse{}
	var id string
	var count uint64
	var last int64
	sql := "SELECT arrayJoin(JSONExtract(body, 'excepted', 'Array(String)')) AS exception, count(), toUnixTimestamp64Micro(max(received)) FROM records"
	err := s.each(ctx, sql+q.conditions()+" GROUP BY exception", q.args, []any{&id, &count, &last}, func() {
		uses[id] = record.ExceptionUse{Uses: int(count), LastUsed: evidence.Micros(last).Time()}
	})
	return uses, failed("querying", err)
}
