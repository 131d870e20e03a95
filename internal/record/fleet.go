package record

import "time"

// A hook records its installation as a source of one of these kinds, in this session. These are stored formats.
const (
	HookSession   = "whoasked-hook"
	HookInstalled = "hook_installed"
	HookRemoved   = "hook_uninstalled"
)

// Coverage says whether the holder of an agent's token is covered. Kind and Version are its own claim, and hostile.
type Coverage struct {
	Name    string `json:"name"`
	Owner   string `json:"owner,omitzero"`
	Kind    string `json:"kind,omitzero"`
	Version string `json:"version,omitzero"`
	// Profile is observe also if the agent's last event asked for that, and got it.
	Profile  string     `json:"profile"`
	LastSeen *time.Time `json:"last_seen"`
	// Hooks is installed or removed, if a hook has said either. Since is when.
	Hooks      string    `json:"hooks,omitzero"`
	HooksSince time.Time `json:"hooks_since,omitzero"`
	Expires    time.Time `json:"expires,omitzero"`
	// Silent says that the agent should be reporting, and is not.
	Silent bool `json:"silent"`
	// State is one of AgentStates.
	State string `json:"state"`
}

// AgentStates lists what can be said of an agent, those that need attention first.
var AgentStates = []string{"silent", "token expired", "hooks removed", "never seen", "seen"}
