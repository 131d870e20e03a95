package store

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Waiting is the outcome of a held call that can still be decided.
const Waiting schema.Outcome = "waiting"

// Holds lists the actions that waited for a person, with Outcome and By set from what was decided.
func (s *Store) Holds(ctx context.Context, f Filter) (Page[record.Record], error) {
	f.Type, f.Verdict = string(schema.Action), string(schema.Hold)
	q := f.query()
	q.where("mode = 'gated'")
	page, err := s.records(ctx, f, q)
	if err != nil || len(page.Items) == 0 {
		return page, err
	}
	held, sessions := map[string]*record.Record{}, []string{}
	first, last := latest, time.Time{}
	for i := range page.Items {
		r := &page.Items[i]
		if r.Verdict == nil { // a damaged row
			continue
		}
		held[r.Verdict.Approval], sessions, r.Outcome = r, append(sessions, r.Session), Waiting
		if s.now().After(r.Verdict.Expires) {
			r.Outcome = record.Expired
		}
		if r.Received.Before(first) {
			first = r.Received
		}
		if r.Verdict.Expires.After(last) {
			last = r.Verdict.Expires
		}
	}
	q = Filter{Type: string(record.Approval), Since: first, Until: last.Add(time.Second)}.query()
	q.where("has(%s, session)", q.bind("Array(String)", sessions))
	var body string
	err = s.each(ctx, "SELECT body FROM records"+q.conditions(), q.args, []any{&body}, func() {
		if decision := recordOf(body, position{}); held[decision.ApprovalID] != nil && decision.Outcome != record.Unused {
			held[decision.ApprovalID].Outcome, held[decision.ApprovalID].By = decision.Outcome, decision.By
		}
	})
	return page, failed("querying", err)
}
