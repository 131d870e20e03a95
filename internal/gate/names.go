package gate

import (
	"encoding/hex"
	"maps"
)

// alias is the redacted name under which a session began. Patterns and keys change, and a
// session that they renamed would shed its revocations and grants.
type alias struct {
	// Key is a hash of the agent and of the session's real id.
	Key   string `json:"key"`
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

func aliasKey(agent, id string) string {
	key := keyOf(agent, id)
	return hex.EncodeToString(key[:])
}

// nameOf returns the name by which the session with this id is stored, or would be.
func (p *Partition) nameOf(agent, id string) string {
	if p.slots[keyOf(agent, id)] != nil {
		return id
	}
	if known, ok := p.Aliases[aliasKey(agent, id)]; ok {
		return known.Name
	}
	return p.redactName(id)
}

// keepName fixes the name of a session whose id is redacted.
func (p *Partition) keepName(s *session, id string) error {
	if s.Name == id {
		return nil
	}
	key := aliasKey(s.Agent, id)
	if _, kept := p.Aliases[key]; kept {
		return nil
	}
	return p.emit(nil, change{Alias: &alias{key, s.Agent, s.Name}})
}

func (p *Partition) forgetNames() {
	maps.DeleteFunc(p.Aliases, func(_ string, a alias) bool { return p.slots[keyOf(a.Agent, a.Name)] == nil })
}
