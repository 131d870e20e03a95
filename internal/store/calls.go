package store

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// CallName names an action.
type CallName struct{ Agent, Session, ID string }

// Fates says what became of those of the calls that are stored.
func (s *Store) Fates(ctx context.Context, names []CallName) (map[CallName]record.Fate, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var sessions, ids []string
	wanted := map[CallName]bool{}
	for _, name := range names {
		sessions, ids, wanted[name] = append(sessions, name.Session), append(ids, name.ID), true
	}
	q := Filter{Type: string(schema.Action)}.query()
	q.where("session IN %s AND id IN %s", q.bind("Array(String)", sessions), q.bind("Array(String)", ids))
	var calls []call
	var c call
	var received int64
	err := s.each(ctx, "SELECT agent, session, id, toUnixTimestamp64Micro(received), verdict, mode FROM records"+q.conditions(), q.args,
		[]any{&c.agent, &c.session, &c.id, &received, (*string)(&c.ruling), (*string)(&c.mode)}, func() {
			if wanted[CallName{c.agent, c.session, c.id}] {
				c.received, c.fate = time.UnixMicro(received), new(record.Fate)
				calls = append(calls, c)
			}
		})
	if err != nil {
		return nil, failed("querying", err)
	}
	if err := s.setFates(ctx, calls); err != nil {
		return nil, err
	}
	fates := map[CallName]record.Fate{}
	for _, c := range calls {
		fates[CallName{c.agent, c.session, c.id}] = *c.fate
	}
	return fates, nil
}

// CursorAt returns the cursor that begins a list at one of a session's events, or "" if that is not stored.
// A time could not do this, since events that arrive together share theirs.
func (s *Store) CursorAt(ctx context.Context, f Filter, id string) (cursor string, err error) {
	q := Filter{Agent: f.Agent, Agents: f.Agents, Session: f.Session}.query()
	q.where("id = %s", q.text(id))
	var at position
	err = s.each(ctx, "SELECT toUnixTimestamp64Micro(received), partition, seq FROM records"+q.conditions()+" ORDER BY received, partition, seq LIMIT 1", q.args,
		[]any{&at.Received, &at.Partition, &at.Seq}, func() { cursor = at.cursor() })
	return cursor, failed("querying", err)
}
