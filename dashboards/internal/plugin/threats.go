package plugin

import (
	"context"
	"net/url"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/report/threatmap"
)

// threatMap skips the backtest of settings. Those are several lines to paste, which the console shows and a cell cannot.
func (s *source) threatMap(ctx context.Context, q Query) (m threatmap.Map, err error) {
	values := q.inRange()
	values.Set("settings", "false")
	err = s.get(ctx, "/v1/threat-map", values, &m)
	return m, err
}

func (s *source) paths(ctx context.Context, q Query) (data.Frames, error) {
	type path = threatmap.Path
	m, err := s.threatMap(ctx, q)
	t := newTable(s, "paths", m.Paths, m.Omitted > 0)
	t.linkPage(column(t, "rank", func(p path) int64 { return int64(p.Rank) }), "The threat map in the console", "threat-map")
	t.plain("agent", func(p path) string { return p.Agent })
	t.text("controller", func(p path) string { return p.Controller })
	t.text("entry", func(p path) string { return p.Entry })
	t.linkBoard(t.text("tool", func(p path) string { return p.Tool }), "Findings", FindingsBoard, func(p path) url.Values {
		return url.Values{"var-agent": {p.Agent}, "var-tool": {p.Tool}}
	})
	t.plain("effect", func(p path) string { return string(p.Effect) })
	t.text("targets", func(p path) string { return strings.Join(p.Targets, ", ") })
	t.plain("guard", func(p path) string { return string(p.Guard) })
	column(t, "followed", func(p path) uint64 { return p.Followed })
	column(t, "directed", func(p path) uint64 { return p.Directed })
	column(t, "unstopped", func(p path) uint64 { return p.Unstopped })
	t.text("approvers", func(p path) string { return strings.Join(p.Approvers, ", ") })
	t.text("to close it", func(p path) string {
		if p.Fix == nil {
			return ""
		}
		return p.Fix.Advice
	})
	return data.Frames{t.frame}, err
}

// graph returns the two frames of a node graph, with open paths in red.
func (s *source) graph(ctx context.Context, q Query) (data.Frames, error) {
	type node = threatmap.Node
	type edge = threatmap.Edge
	m, err := s.threatMap(ctx, q)
	colours := map[bool]string{true: "#e02f44", false: "#8e8e8e"}

	nodes := newTable(s, "nodes", m.Graph.Nodes, m.Omitted > 0)
	nodes.plain("id", func(n node) string { return n.ID })
	nodes.text("title", func(n node) string { return n.Label })
	nodes.text("subtitle", func(n node) string { return n.Detail })
	nodes.plain("mainstat", func(n node) string { return n.Kind }).Config.DisplayName = "Kind"
	nodes.plain("color", func(n node) string { return colours[n.Open] })
	nodes.plain("detail__agent", func(n node) string { return n.Agent }).Config.DisplayName = "Agent"

	edges := newTable(s, "edges", m.Graph.Edges, false)
	edges.plain("id", func(e edge) string { return e.From + "-" + e.To })
	edges.plain("source", func(e edge) string { return e.From })
	edges.plain("target", func(e edge) string { return e.To })
	edges.plain("mainstat", func(e edge) string { return e.Label })
	edges.plain("color", func(e edge) string { return colours[e.Open] })

	nodes.frame.Meta.PreferredVisualization, edges.frame.Meta.PreferredVisualization = data.VisTypeNodeGraph, data.VisTypeNodeGraph
	return data.Frames{nodes.frame, edges.frame}, err
}
