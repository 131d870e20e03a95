package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Rows never change, so what became of a call is worked out when it is read. record.FateOf is the one
// definition: the SQL below only looks up what that function has said of each possible case.

// callKey is the same for an action and for the later records about it.
const callKey = "cityHash64(agent, session, if(type = 'action', id, action))"

// news returns SQL for a row's record.News, and a quicker test of whether it has any of the wanted.
func news(wanted record.News) (value, test string) {
	var values, tests []string
	for sequel, news := range record.Sequels {
		if is := fmt.Sprintf("type = '%s' AND outcome = '%s'", sequel.Type, sequel.Outcome); news&wanted != 0 {
			values, tests = append(values, fmt.Sprintf("%s, %d", is, news)), append(tests, is)
		}
	}
	return "multiIf(" + strings.Join(values, ", ") + ", 0)", "(" + strings.Join(tests, " OR ") + ")"
}

// allNews returns SQL that sums up a call's rows as record.News.Then does, and the test for those rows.
func allNews() (sum, test string) {
	bits, test := news(record.AllNews)
	_, approves := news(record.ApprovalNews)
	_, refuses := news(record.RefusalNews)
	const last = "maxIf(seq + 1, %s)" // a session stays in one partition
	renewed := fmt.Sprintf("if("+last+" > "+last+", %d, 0)", approves, refuses, record.RenewedNews)
	return fmt.Sprintf("bitOr(groupBitOr(%s), %s)", bits, renewed), test
}

// whereFate keeps the actions that have a fate. With sequels, it also keeps the later records about them.
func (q *query) whereFate(f Filter) {
	if !f.sequels {
		q.where("type = 'action' AND %s = %s", placeholder(q.fate(f)), q.text(string(f.Fate)))
		return
	}
	// The call may be older than the range, and have none of the finding's fields.
	calls := q.within(Filter{Agent: f.Agent, Session: f.Session, Partly: f.Partly, Fate: f.Fate})
	q.where("type != 'source' AND "+callKey+" IN (SELECT "+callKey+" FROM records WHERE %s)", placeholder(calls))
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
	later := q.within(Filter{Agent: f.Agent, Session: f.Session, Partly: f.Partly, Since: f.Since})
	bits, hasNews := allNews()
	// Routine news changes nothing for the many calls that were simply allowed, so those need no place in the table.
	_, unusual := news(record.AllNews &^ record.RoutineNews)
	eventful := fmt.Sprintf("SELECT %s FROM records WHERE %s AND (type = 'action' AND verdict != 'allow' OR %s)", callKey, later, unusual)
	table := fmt.Sprintf("(SELECT (groupArray(key), groupArray(bits)) FROM (SELECT %[1]s AS key, %[2]s AS bits FROM records "+
		"WHERE %[3]s AND %[4]s AND %[1]s IN (%[5]s) GROUP BY key UNION ALL SELECT 0, 0))", callKey, bits, later, hasNews, eventful)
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
	sum, hasNews := allNews()
	q.where("%s", placeholder(hasNews))
	news := map[[3]string]record.News{}
	var key [3]string
	var bits uint8
	sql := "SELECT agent, session, action, " + sum + " FROM records" + q.conditions() + " GROUP BY agent, session, action"
	err := s.each(ctx, sql, q.args, []any{&key[0], &key[1], &key[2], &bits}, func() { news[key] = record.News(bits) })
	for _, c := range calls {
		*c.fate = record.FateOf(c.ruling, c.mode, news[[3]string{c.agent, c.session, c.id}])
	}
	return failed("querying", err)
}

// Sequels returns the latest of each kind of record that followed a call, however many there are, oldest first.
func (s *Store) Sequels(ctx context.Context, action *record.Record) (sequels []record.Record, err error) {
	q := Filter{Agent: action.Agent, Session: action.Session, Since: action.Received}.query()
	_, hasNews := news(record.AllNews)
	q.where("action = %s AND (%s OR type = %s)", q.text(action.ID), placeholder(hasNews), q.text(string(record.Reviewed)))
	var body string
	sql := "SELECT body FROM records" + q.conditions() + " ORDER BY received DESC, seq DESC LIMIT 1 BY type, outcome"
	err = s.each(ctx, sql, q.args, []any{&body}, func() { sequels = append(sequels, recordOf(body, position{})) })
	slices.Reverse(sequels)
	return sequels, failed("querying", err)
}
