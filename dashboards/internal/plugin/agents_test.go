package plugin

import (
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
)

func TestAnAgentsStateIsItsGravest(t *testing.T) {
	seen := new(time.Now())
	for want, agent := range map[string]record.Coverage{
		"silent": {Silent: true, Hooks: "removed"}, "hooks removed": {Hooks: "removed", LastSeen: seen}, "never seen": {}, "seen": {Hooks: "installed", LastSeen: seen},
	} {
		if got := agentStates[stateOf(agent)]; got != want {
			t.Errorf("%+v is %q, want %q", agent, got, want)
		}
	}
}
