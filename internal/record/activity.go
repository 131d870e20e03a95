package record

import (
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Activity is what was recorded in a range of time. The threat map is drawn from it.
type Activity struct {
	Reads  []Reads
	Calls  []Calls
	Orders []Orders
	// Recent are the newest steps, oldest first. RecentSince is set if older ones were left out.
	Recent      []Step
	RecentSince time.Time
}

// Reads counts the sources of one controller that came through one tool.
type Reads struct {
	Agent, Controller, Tool string
	Sources, Untrusted      uint64
	Private                 bool
}

// Calls counts a tool's calls that had one effect.
type Calls struct {
	Agent, Tool                    string
	Effect                         schema.Effect
	Calls, Held, Denied, Unchecked uint64
}

// Orders counts the calls that sources asked for. Entry is the tool that the sources came through.
type Orders struct {
	Agent, Controller, Entry, Tool string
	Effect                         schema.Effect
	Calls, Unstopped               uint64
}

// Step is a request with grants, an untrusted source (with the Tool that it came through) or an action.
type Step struct {
	Agent, Session   string
	Type             schema.Type
	Tool, Controller string
	Mode             schema.Mode
	Effects          []schema.Effect
	Targets          []string
	Grants           []schema.Grant
}
