package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const (
	// Hosts choose the names of tools and controllers, so their number has no natural bound.
	maxGroupsPerAgent = 1000
	// recentRecords bounds the part of a threat map that replays sessions. The rest is counted over the whole range.
	recentRecords = 50_000
)

// Activity sums up what the agents read and did, for the threat map.
func (s *Store) Activity(ctx context.Context, f Filter) (a record.Activity, err error) {
	f = Filter{Agent: f.Agent, Agents: f.Agents, Since: f.Since, Until: f.Until}
	all, ctx := errgroup.WithContext(ctx)
	largest := fmt.Sprintf(" ORDER BY count() DESC LIMIT %d BY agent", maxGroupsPerAgent)
	run := func(columns, from, condition, rest string, fields []any, visit func()) {
		q := f.query()
		if q.clauses = append(q.clauses, condition); strings.Contains(columns, "{fate}") {
			columns = strings.ReplaceAll(columns, "{fate}", q.fate(f))
		}
		all.Go(func() error {
			return s.each(ctx, "SELECT "+columns+" FROM "+from+q.conditions()+rest, q.args, fields, visit)
		})
	}
	const byEffect = "records ARRAY JOIN effects AS effect"

	var read record.Reads
	run("agent, via_controller, via_tool, count(), countIf(via_trusted = 0), max(via_private) > 0", "records",
		"type = 'source'", " GROUP BY agent, via_controller, via_tool"+largest,
		[]any{&read.Agent, &read.Controller, &read.Tool, &read.Sources, &read.Untrusted, &read.Private}, func() { a.Reads = append(a.Reads, read) })

	var use record.Calls
	run("agent, tool, effect, count(), countIf(verdict = 'hold' AND mode = 'gated'), countIf(verdict = 'deny' AND mode = 'gated'), countIf(mode = 'reported')", byEffect,
		"type = 'action'", " GROUP BY agent, tool, effect"+largest,
		[]any{&use.Agent, &use.Tool, (*string)(&use.Effect), &use.Calls, &use.Held, &use.Denied, &use.Unchecked}, func() { a.Calls = append(a.Calls, use) })

	var order record.Orders
	run("agent, cause_controller, cause_tool, tool, effect, count(), countIf({fate} NOT IN ('stopped', 'waiting'))", byEffect,
		"asked_by = 'source' AND type = 'action'", " GROUP BY agent, cause_controller, cause_tool, tool, effect"+largest,
		[]any{&order.Agent, &order.Controller, &order.Entry, &order.Tool, (*string)(&order.Effect), &order.Calls, &order.Unstopped}, func() { a.Orders = append(a.Orders, order) })

	all.Go(func() (err error) {
		if a.RecentSince, err = s.recentSince(ctx, f); err == nil {
			recent := f
			recent.Since = cmp.Or(a.RecentSince, f.Since)
			a.Recent, err = s.steps(ctx, recent)
		}
		return err
	})
	err = all.Wait()
	return a, failed("querying", err)
}

// recentSince returns when the newest records begin, or zero if there are no older ones.
// Asking for the steps newest first instead would read all their columns from every day.
func (s *Store) recentSince(ctx context.Context, f Filter) (since time.Time, err error) {
	q := f.query()
	sql := fmt.Sprintf("SELECT received FROM records%s ORDER BY received DESC LIMIT 1 OFFSET %d", q.conditions(), recentRecords)
	err = s.each(ctx, sql, q.args, []any{&since}, func() {})
	return since.UTC(), err
}

func (s *Store) steps(ctx context.Context, f Filter) (steps []record.Step, err error) {
	q := f.query()
	q.where("type = 'action' OR type = 'source' AND via_trusted = 0 OR type = 'request' AND grants != ''")
	sql := "SELECT agent, session, type, if(type = 'source', via_tool, tool), via_controller, mode, effects, arraySlice(targets, 1, 5), grants" +
		" FROM records" + q.conditions() + " ORDER BY received, partition, seq"
	var step record.Step
	var effects []string
	var grants string
	fields := []any{
		&step.Agent, &step.Session, (*string)(&step.Type), &step.Tool, &step.Controller, (*string)(&step.Mode), &effects, &step.Targets, &grants,
	}
	err = s.each(ctx, sql, q.args, fields, func() {
		step.Effects, step.Grants = nil, nil
		for _, effect := range effects {
			step.Effects = append(step.Effects, schema.Effect(effect))
		}
		if grants != "" && json.Unmarshal([]byte(grants), &step.Grants) != nil {
			step.Grants = nil // damaged grants limit nothing
		}
		steps = append(steps, step)
	})
	return steps, err
}
