package config

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/whoasked/whoasked/internal/record/pattern"
)

// Review names a model that gives a second opinion on holds. Without a URL there is none.
type Review struct {
	URL     string     `yaml:"url"`
	Model   string     `yaml:"model"`
	KeyEnv  string     `yaml:"key_env"`
	KeyFile string     `yaml:"key_file"`
	Mode    ReviewMode `yaml:"mode"`
	Timeout Duration   `yaml:"timeout"`
	// Agents, unless empty, are the patterns of the agents whose holds are reviewed.
	Agents      []string `yaml:"agents"`
	MaxInFlight int      `yaml:"max_in_flight"`
	MaxPerDay   int      `yaml:"max_per_day"`
	// JSONSchema off suits a server that refuses response_format.
	JSONSchema bool `yaml:"json_schema"`
}

// ReviewMode says what the model's answer does.
type ReviewMode string

// Advice is only shown and recorded. A decision also settles the hold.
const (
	Advise ReviewMode = "advise"
	Decide ReviewMode = "decide"
)

// UnmarshalYAML reads a mode.
func (m *ReviewMode) UnmarshalYAML(node ast.Node) error { return OneOf(m, node, Advise, Decide) }

var defaultReview = Review{Mode: Advise, Timeout: Duration(20 * time.Second), MaxInFlight: 4, MaxPerDay: 1000, JSONSchema: true}

// On reports whether there is a reviewer.
func (r Review) On() bool { return r.URL != "" }

// Reviews reports whether an agent's holds go to the reviewer. Under metadata nothing may be
// kept that it could judge by, and an untrusted requester's words are an outsider's text.
func (c *Config) Reviews(name string) bool {
	if !c.Review.On() {
		return false
	}
	agent, only := c.For(name), c.Review.Agents
	chosen := len(only) == 0 || slices.ContainsFunc(only, func(p string) bool { return pattern.Setting(p).Matches(name) })
	return chosen && agent.Capture != Metadata && !agent.UntrustedRequester()
}

func (r Review) check() error {
	const longestTimeout, mostInFlight = Duration(5 * time.Minute), 64
	for _, name := range r.Agents {
		if !pattern.Setting(name).Valid() {
			return fmt.Errorf("review.agents: %q is neither an agent's name nor a pattern such as support-*", name)
		}
	}
	switch {
	case r.On() != (r.Model != ""):
		return errors.New("review needs both url and model")
	case r.KeyEnv != "" && r.KeyFile != "":
		return errors.New("review takes key_env or key_file, not both")
	case r.Timeout > longestTimeout:
		return errors.New("review.timeout must be 5m at most")
	case r.MaxInFlight < 1 || r.MaxInFlight > mostInFlight:
		return errors.New("review.max_in_flight must be from 1 to 64")
	case r.MaxPerDay < 1:
		return errors.New("review.max_per_day must be 1 or more")
	}
	return nil
}
