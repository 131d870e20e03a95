package store

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// namesAtOnce keeps a query's parameters small.
const namesAtOnce = 2000

// PagedCalls returns the calls that have had a paging finding since a time, by their incident's id. Each
// is described by the record that has the finding, since a call that changed has other targets there.
func (s *Store) PagedCalls(ctx context.Context, incidents []string, since time.Time) (map[string][]record.Hit, error) {
	calls := map[string][]record.Hit{}
	for some := range slices.Chunk(incidents, namesAtOnce) {
		q := Filter{MinSeverity: schema.High, Since: since}.query()
		q.where("incident IN %s AND type != 'source' AND tool != ''", q.bind("Array(String)", some))
		var hit record.Hit
		var incident, targets string
		var names []CallName
		sql := "SELECT incident, agent, session, if(type = 'action', id, action), user, tool, received, " + ownTime +
			", JSONExtractRaw(body, 'targets') FROM records" + q.conditions() + " ORDER BY received, partition, seq"
		fields := []any{&incident, &hit.Agent, &hit.Session, &hit.Action, &hit.User, &hit.Tool, &hit.Received, &hit.Time, &targets}
		err := s.each(ctx, sql, q.args, fields, func() {
			hit.Targets = nil
			_ = json.Unmarshal([]byte(targets), &hit.Targets) // a call may have none
			calls[incident], names = append(calls[incident], hit), append(names, CallName{hit.Agent, hit.Session, hit.Action})
		})
		if err != nil {
			return nil, failed("querying", err)
		}
		fates, err := s.Fates(ctx, names)
		if err != nil {
			return nil, err
		}
		for _, incident := range some {
			for i, hit := range calls[incident] {
				calls[incident][i].Fate = fates[CallName{hit.Agent, hit.Session, hit.Action}]
			}
		}
	}
	return calls, nil
}
