package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record/pattern"
)

// joinAgents leaves no entry without effect, as one would be behind another that matches all its agents.
// Entries with the same name become one.
func (c *Config) joinAgents() error {
	var joined []Agent
	for i, agent := range c.Agents {
		at := slices.IndexFunc(joined, func(earlier Agent) bool { return hides(earlier.Name, agent.Name) })
		switch {
		case at < 0:
			joined = append(joined, agent)
		case joined[at].Name != agent.Name:
			return fmt.Errorf("agents[%d] can never apply, since %q comes first and matches all its agents; move it up", i, joined[at].Name)
		default:
			if key := fill(reflect.ValueOf(&joined[at]).Elem(), reflect.ValueOf(agent)); key != "" {
				return fmt.Errorf("agents[%d].%s contradicts an earlier entry for %q; keep one", i, key, agent.Name)
			}
		}
	}
	c.Agents = joined
	return nil
}

// hides reports whether the first pattern is sure to match all that the second does.
func hides(first, second string) bool {
	const oneOf = `?[{\`
	if strings.ContainsAny(second, oneOf) || strings.Contains(second, "*") && strings.ContainsAny(first, oneOf) {
		return first == second || first == "*"
	}
	return pattern.Setting(first).Matches(second)
}

// fill copies the settings that into lacks. It returns the key of one on which the two differ.
func fill(into, from reflect.Value) (conflict string) {
	for i := range into.NumField() {
		have, add, key := into.Field(i), from.Field(i), into.Type().Field(i).Tag.Get("yaml")
		switch {
		case have.IsZero():
			have.Set(add)
		case have.Kind() == reflect.Struct:
			if inner := fill(have, add); inner != "" {
				return key + "." + inner
			}
		case !add.IsZero() && !reflect.DeepEqual(have.Interface(), add.Interface()):
			return key
		}
	}
	return ""
}
