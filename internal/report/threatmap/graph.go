package threatmap

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/internal/report/visible"
)

type drawing struct {
	Graph
	nodes map[[3]string]int
	edges map[[2]int]int
}

func draw(paths []Path) Graph {
	d := drawing{nodes: map[[3]string]int{}, edges: map[[2]int]int{}}
	for _, p := range paths {
		entry, agent, tool := d.node(p, "entry", p.Entry, "", ""), d.node(p, "agent", p.Agent, "", ""), d.node(p, "tool", p.Tool, "", "")
		effect := d.node(p, "effect", string(p.Effect), p.Tool, strings.Join(p.Targets, ", "))
		d.edge(d.node(p, "controller", p.Controller, "", ""), entry, "", p.Open)
		d.edge(entry, agent, "", p.Open)
		d.edge(agent, tool, "", p.Open)
		d.edge(tool, effect, "guard: "+string(p.Guard), p.Open)
		if p.Guard == Approval || p.Guard == Detectors {
			label := map[Guard]string{Approval: "approves each call", Detectors: "approves held calls"}[p.Guard]
			p.Open = false
			d.edge(effect, d.node(p, "approver", strings.Join(p.Approvers, ", "), "", ""), label, false)
		}
	}
	return d.Graph
}

// node finds or adds a node. Those with one label are kept apart by their parent.
func (d *drawing) node(p Path, kind, label, parent, detail string) int {
	key := [3]string{p.Agent + " " + kind, label, parent}
	i, known := d.nodes[key]
	if !known {
		i = len(d.Nodes)
		d.nodes[key], d.Nodes = i, append(d.Nodes, Node{ID: fmt.Sprint("n", i), Agent: p.Agent, Kind: kind, Label: label, Detail: detail})
	}
	d.Nodes[i].Open = d.Nodes[i].Open || p.Open
	return i
}

func (d *drawing) edge(from, to int, label string, open bool) {
	i, known := d.edges[[2]int{from, to}]
	if !known {
		i = len(d.Edges)
		d.edges[[2]int{from, to}], d.Edges = i, append(d.Edges, Edge{From: d.Nodes[from].ID, To: d.Nodes[to].ID, Label: label})
	}
	d.Edges[i].Open = d.Edges[i].Open || open
}

// Mermaid writes the graph as a flowchart, with thick arrows on open paths.
func (g Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n  classDef open stroke:#c0392b,stroke-width:2px\n")
	for _, n := range g.Nodes {
		label := n.Kind + ": " + mermaidText(n.Label)
		if n.Detail != "" {
			label += "<br>" + mermaidText(n.Detail)
		}
		fmt.Fprintf(&out, "  %s[\"%s\"]%s\n", n.ID, label, map[bool]string{true: ":::open"}[n.Open])
	}
	for _, e := range g.Edges {
		arrow := map[bool]string{true: "==>", false: "-->"}[e.Open]
		if e.Label != "" {
			arrow += `|"` + e.Label + `"|`
		}
		fmt.Fprintf(&out, "  %s %s %s\n", e.From, arrow, e.To)
	}
	return out.String()
}

// mermaidText writes all that could be syntax, Markdown or HTML as a numbered entity.
func mermaidText(text string) string {
	var out strings.Builder
	runes := []rune(visible.Brief(text, 80))
	wordy := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if wordy(i) || strings.ContainsRune(" ,-/", r) || r == '_' && wordy(i-1) && wordy(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// Mermaid takes any line with "direction TB" in it for a statement, quoted or not.
	return strings.ReplaceAll(out.String(), "direction ", "direction#32;")
}
