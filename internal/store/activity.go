package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/internal/threatmap"
	"github.com/whoasked/whoasked/schema"
)

const (
	// Hosts choose the names of tools and controllers, so their number has no natural bound.
	maxGroupsPerAgent = 1000
	// recentRecords bounds the part of a threat map that replays sessions. The rest is counted over the whole range.
	recentRecords = 30_000
)

// Activity sums up what the agents read and did, for the threat map.
func (s *Store) Activity(ctx context.Context, f Filter) (a threatmap.Activity, err error) {
	f = Filter{Agent: f.Agent, Agents: f.Agents, Since: f.Since, Until: f.Until}
	all, ctx := errgroup.WithContext(ctx)
	largest := fmt.Sprintf(" ORDER BY count() DESC LIMIT %d BY agent", maxGroupsPerAgent)
	run := func(columns, from, condition, rest string, fields []any, visit func()) {
		q := f.query()
		q.clauses = append(q.clauses, condition)
		all.Go(func() error {
			return s.each(ctx, "SELECT "+columns+" FROM "+from+q.conditions()+rest, q.args, fields, visit)
		})
	}
	const byEffect = "records ARRAY JOIN effects AS effect"

	var read threatmap.Reads
	run("agent, via_controller, via_tool, count(), countIf(via_trusted = 0), max(via_private) > 0", "records",
		"type = 'source'", " GROUP BY agent, via_controller, via_tool"+largest,
		[]any{&read.Agent, &read.Controller, &read.Tool, &read.Sources, &read.Untrusted, &read.Private}, func() { a.Reads = append(a.Reads, read) })

	var use threatmap.Calls
	run("agent, tool, effect, count(), countIf(verdict = 'hold'), countIf(verdict = 'deny'), countIf(mode = 'reported')", byEffect,
		"type = 'action'", " GROUP BY agent, tool, effect"+largest,
		[]any{&use.Agent, &use.Tool, (*string)(&use.Effect), &use.Calls, &use.Held, &use.Denied, &use.Unchecked}, func() { a.Calls = append(a.Calls, use) })

	var order threatmap.Orders
	run("agent, cause_controller, cause_tool, tool, effect, count(), countIf(verdict = 'allow' OR mode != 'gated')", byEffect,
		"asked_by = 'source' AND type = 'action'", " GROUP BY agent, cause_controller, cause_tool, tool, effect"+largest,
		[]any{&order.Agent, &order.Controller, &order.Entry, &order.Tool, (*string)(&order.Effect), &order.Calls, &order.Unstopped}, func() { a.Orders = append(a.Orders, order) })

	var step threatmap.Step
	var effects []string
	var grants string
	run("received, agent, session, type, if(type = 'source', via_tool, tool), via_controller, effects, arraySlice(targets, 1, 5), grants", "records",
		"(type = 'action' OR type = 'source' AND via_trusted = 0 OR type = 'request' AND grants != '')",
		fmt.Sprintf(" ORDER BY received DESC, partition DESC, seq DESC LIMIT %d", recentRecords),
		[]any{&step.Received, &step.Agent, &step.Session, (*string)(&step.Type), &step.Tool, &step.Controller, &effects, &step.Targets, &grants}, func() {
			step.Effects, step.Grants = nil, nil
			for _, effect := range effects {
				step.Effects = append(step.Effects, schema.Effect(effect))
			}
			if grants != "" {
				_ = json.Unmarshal([]byte(grants), &step.Grants) // damaged grants limit nothing
			}
			a.Recent = append(a.Recent, step)
		})

	err = all.Wait()
	if slices.Reverse(a.Recent); len(a.Recent) == recentRecords {
		a.RecentSince = a.Recent[0].Received
	}
	return a, failed("querying", err)
}
