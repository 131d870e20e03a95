// Package threatmap shows how content that others control can reach an agent's
// sensitive tools, and what stands in the way. It does no I/O.
package threatmap

import (
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Map is the answer of GET /v1/threat-map. Names of tools, controllers and targets are hostile text.
type Map struct {
	Agents []Agent `json:"agents"`
	// Paths has the open paths first, and the most urgent first among them.
	Paths []Path `json:"paths"`
	// Omitted counts the paths beyond the limit.
	Omitted int `json:"omitted"`
	// Graph draws Paths.
	Graph Graph `json:"graph"`
	// RecentSince, if set, is where Followed, Targets and Grants begin. All else covers the whole range.
	RecentSince time.Time `json:"recent_since,omitzero"`
}

// Agent is what one agent reads and does.
type Agent struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	// Approvers names the tokens that may approve its held calls.
	Approvers []string       `json:"approvers"`
	Ceiling   []schema.Grant `json:"ceiling,omitzero"`
	// Grants are the tools and effects that its requests have granted.
	Grants  []string `json:"grants"`
	Entries []Entry  `json:"entries"`
	Tools   []Tool   `json:"tools"`
}

// Entry is a way by which content comes in.
type Entry struct {
	// Controller is who can write the content.
	Controller string `json:"controller"`
	Tool       string `json:"tool"`
	Trusted    bool   `json:"trusted"`
	Private    bool   `json:"private"`
	Sources    uint64 `json:"sources"`
}

// Tool is a tool with one of its effects.
type Tool struct {
	Name   string        `json:"name"`
	Effect schema.Effect `json:"effect"`
	// Targets are those that it was most often called on.
	Targets []string `json:"targets"`
	Calls   uint64   `json:"calls"`
	// Held and Denied count the rulings for which the host waited.
	Held   uint64 `json:"held"`
	Denied uint64 `json:"denied"`
	// Unchecked counts the calls for whose verdict the host did not wait.
	Unchecked uint64 `json:"unchecked"`
}

// Path leads from untrusted content to a sensitive effect. It exists when an agent
// has both, since whatever a model has read can steer any tool that it has.
type Path struct {
	Rank       int           `json:"rank"`
	Agent      string        `json:"agent"`
	Controller string        `json:"controller"`
	Entry      string        `json:"entry"`
	Tool       string        `json:"tool"`
	Effect     schema.Effect `json:"effect"`
	Targets    []string      `json:"targets"`
	Guard      Guard         `json:"guard"`
	// Open says that neither a person nor a list of targets stands in the way.
	Open      bool     `json:"open"`
	Approvers []string `json:"approvers"`
	// Followed counts the calls that came after such content in a session, Directed
	// those that it asked for, and Unstopped those of them that were neither stopped nor are waiting.
	Followed  uint64 `json:"followed"`
	Directed  uint64 `json:"directed"`
	Unstopped uint64 `json:"unstopped"`
	// Fix is set on an open path.
	Fix *Fix `json:"fix,omitzero"`
}

// Guard is the strongest thing on a path.
type Guard string

// The guards, weakest first.
const (
	Nothing   Guard = "none"      // verdicts are only observed, or the host does not wait for them
	Detectors Guard = "detectors" // a call runs unless the rules notice
	Grants    Guard = "grants"    // grants or the ceiling name the targets
	Approval  Guard = "approval"  // a person approves each call
	Ceiling   Guard = "ceiling"   // the ceiling rules the call out
)

// Graph has one tree-like part for each agent: controller, entry, agent, tool, effect, approver.
type Graph struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// Node is a box of the graph.
type Node struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Kind is controller, entry, agent, tool, effect or approver.
	Kind   string `json:"kind"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitzero"`
	// Open says that an open path runs through it.
	Open bool `json:"open"`
}

// Edge joins two nodes by their ids.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitzero"`
	Open  bool   `json:"open"`
}
