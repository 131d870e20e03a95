package signin

import (
	"slices"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
)

// In returns those of the groups that the person is in.
func (p Person) In(groups []config.Group) []config.Group {
	return slices.DeleteFunc(slices.Clone(groups), func(g config.Group) bool {
		listed := slices.ContainsFunc(g.Members, tokens.Token{Owner: p.Name}.BelongsTo)
		return !listed && !slices.Contains(p.Groups, g.Name)
	})
}

// rights returns the highest role of some groups, up to a ceiling, for the agents of only those groups that give it.
// The role is empty if none gives one.
func rights(groups []config.Group, ceiling tokens.Role) (role tokens.Role, agents []string) {
	for _, group := range groups {
		given := tokens.Role(group.Role)
		if given.Includes(ceiling) {
			given = ceiling
		}
		switch {
		case !given.Includes(role):
		case given != role:
			role, agents = given, group.Agents
		case len(agents) == 0 || len(group.Agents) == 0:
			agents = nil
		default:
			agents = slices.Concat(agents, group.Agents)
		}
	}
	return role, agents
}
