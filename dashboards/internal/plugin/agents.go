package plugin

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
)

// agents says who is covered.
func (s *source) agents(ctx context.Context, q Query) (data.Frames, error) {
	type agent = record.Coverage
	var all page[agent]
	err := s.get(ctx, "/v1/agents", q.current(), &all)
	concern := func(a agent) int { return slices.Index(record.AgentStates, a.State) }
	slices.SortStableFunc(all.Items, func(a, b agent) int { return concern(a) - concern(b) })
	t := newTable(s, "agents", all.Items, false)
	name := t.plain("agent", func(a agent) string { return a.Name })
	t.linkBoard(name, "Its newest records", SessionBoard, func(a agent) url.Values { return url.Values{"var-agent": {a.Name}} })
	t.linkPage(name, "Agents in the console", "agents")
	t.plain("state", func(a agent) string { return a.State })
	t.text("owner", func(a agent) string { return a.Owner })
	t.text("kind", func(a agent) string { return a.Kind })
	t.text("version", func(a agent) string { return a.Version })
	t.plain("profile", func(a agent) string { return a.Profile })
	column(t, "last seen", func(a agent) *time.Time { return a.LastSeen })
	t.plain("hooks", func(a agent) string { return a.Hooks })
	column(t, "expires", func(a agent) *time.Time { return optional(a.Expires) })
	return data.Frames{t.frame}, err
}
