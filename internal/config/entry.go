package config

import (
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/whoasked/whoasked/internal/record/pattern"
)

// WithProfile returns the configuration with another profile for one agent, and the entry that says so in YAML.
// That goes first under agents. It repeats the entry that applied before, since only the first match counts.
func (c Config) WithProfile(name string, profile Profile) (changed *Config, entry string, err error) {
	var agent Agent
	if i := slices.IndexFunc(c.Agents, func(a Agent) bool { return pattern.Setting(a.Name).Matches(name) }); i >= 0 {
		agent = c.Agents[i]
	}
	agent.Name, agent.Profile = name, profile
	c.Agents = append([]Agent{agent}, c.Agents...)
	text, err := yaml.MarshalWithOptions(agent, yaml.Flow(true), yaml.OmitZero())
	return &c, strings.TrimSpace(string(text)), err
}

// MarshalYAML writes what UnmarshalYAML reads.
func (d Duration) MarshalYAML() (any, error) { return time.Duration(d).String(), nil }
