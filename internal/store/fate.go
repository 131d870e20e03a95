package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Rows never change, so what became of a call is worked out when it is read. record.FateOf is the one
// definition: the SQL below only looks up what that function has said of each possible case.

// callKey is the same for an action and for the later records about it.
const callKey = "sipHash64(agent, session, if(type = 'action', id, action))"

// news is SQL for a row's record.News.
func (q *query) news() string {
	var sequels []string
	var bits []uint64
	for sequel, news := range record.Sequels {
		sequels, bits = append(sequels, string(sequel.Type)+" "+string(sequel.Outcome)), append(bits, uint64(news))
	}
	return fmt.Sprintf("transform(concat(type, ' ', outcome), %s, %s, toUInt8(0))", q.bind("Array(String)", sequels), q.bind("Array(UInt8)", bits))
}

// fate is SQL for the fate of an action that passes f, and "" for any other row.
func (q *query) fate(f Filter) string {
	if q.fateSQL != "" {
		return q.fateSQL
	}
	var fates []string
	rulings, modes := []string{"allow", "hold", "deny"}, []string{"gated", "reported", "observed"}
	for _, ruling := range rulings {
		for _, mode := range modes {
			for news := range record.AllNews + 1 {
				fates = append(fates, string(record.FateOf(schema.Ruling(ruling), schema.Mode(mode), news)))
			}
		}
	}
	later, news := q.within(Filter{Agent: f.Agent, Session: f.Session, Since: f.Since}), q.news()
	// Routine news changes nothing for the many calls that were simply allowed, so those need no place in the table.
	eventful := fmt.Sprintf("SELECT %s FROM records WHERE %s AND (type = 'action' AND mode = 'gated' AND verdict != 'allow' OR bitAnd(%s, %d) != 0)",
		callKey, later, news, record.AllNews&^record.RoutineNews)
	table := fmt.Sprintf("(SELECT (groupArray(key), groupArray(bits)) FROM (SELECT %[1]s AS key, groupBitOr(%[2]s) AS bits FROM records "+
		"WHERE %[3]s AND %[2]s != 0 AND %[1]s IN (%[4]s) GROUP BY key UNION ALL SELECT 0, 0))", callKey, news, later, eventful)
	q.fateSQL = fmt.Sprintf("if(type = 'action', %s[((indexOf(%s, toString(verdict)) - 1) * 3 + indexOf(%s, toString(mode)) - 1) * %d + transform(%s, assumeNotNull(%s.1), assumeNotNull(%[6]s.2), toUInt8(0)) + 1], '')",
		q.bind("Array(String)", fates), q.bind("Array(String)", rulings), q.bind("Array(String)", modes), record.AllNews+1, callKey, table)
	return q.fateSQL
}

// call names an action that a page shows, and takes its fate.
type call struct {
	agent, session, id string
	received           time.Time
	ruling             schema.Ruling
	mode               schema.Mode
	fate               *record.Fate
}

// setFates reads the later records of a page's calls.
func (s *Store) setFates(ctx context.Context, calls []call) error {
	if len(calls) == 0 {
		return nil
	}
	var sessions, ids []string
	for _, c := range calls {
		sessions, ids = append(sessions, c.session), append(ids, c.id)
	}
	q := Filter{Since: slices.MinFunc(calls, func(a, b call) int { return a.received.Compare(b.received) }).received}.query()
	q.where("session IN %s AND action IN %s", q.bind("Array(String)", sessions), q.bind("Array(String)", ids))
	news := map[[3]string]record.News{}
	var key [3]string
	var sequel record.Sequel
	err := s.each(ctx, "SELECT agent, session, action, type, outcome FROM records"+q.conditions(), q.args,
		[]any{&key[0], &key[1], &key[2], (*string)(&sequel.Type), (*string)(&sequel.Outcome)}, func() { news[key] |= record.Sequels[sequel] })
	for _, c := range calls {
		*c.fate = record.FateOf(c.ruling, c.mode, news[[3]string{c.agent, c.session, c.id}])
	}
	return failed("querying", err)
}
