package rulebook

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors/internal/history"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// Rule is an operator's own.
type Rule struct {
	Name          string          `yaml:"name"`
	Summary       string          `yaml:"summary"`
	Agents        []string        `yaml:"agents"`
	Steps         []sequence.Step `yaml:"steps"`
	NotPrecededBy *sequence.Step  `yaml:"not_preceded_by"`
	Window        config.Duration `yaml:"window"`
	Severity      schema.Severity `yaml:"severity"`
	Response      string          `yaml:"response"`
	Revoke        string          `yaml:"revoke"`
	Observe       bool            `yaml:"observe"`
	Examples      []Example       `yaml:"examples"`

	File     string             `yaml:"-"`
	Sequence *sequence.Sequence `yaml:"-"`
	Does     Response           `yaml:"-"`
}

// Example is a session on which a rule must fire, or stay quiet.
type Example struct {
	Name   string           `yaml:"name"`
	Fires  *bool            `yaml:"fires"`
	Events []map[string]any `yaml:"events"`
	Parsed []TimedEvent     `yaml:"-"`
}

// TimedEvent comes some time after the one before it.
type TimedEvent struct {
	Event schema.Event
	After time.Duration
}

// Response is what follows from a finding. The zero value only records it.
type Response struct {
	Ruling schema.Ruling
	// Revoke is session, agent, tool, target or empty.
	Revoke string
}

// Scopes returns what to revoke because of an event with these targets.
func (r Response) Scopes(event schema.Event, targets []record.Target) (scopes []record.Scope) {
	const mostTargets = 16
	if r.Revoke == "" {
		return nil
	}
	scopes = []record.Scope{{Agent: event.Agent, Session: event.Session, Effect: record.SensitiveEffects}}
	switch r.Revoke {
	case "agent":
		scopes = append(scopes, record.Scope{Agent: event.Agent, Effect: record.SensitiveEffects})
	case "tool":
		scopes = append(scopes, record.Scope{Agent: event.Agent, Tool: event.Tool})
	case "target":
		for _, t := range targets[:min(len(targets), mostTargets)] {
			// A revocation's target is a pattern, which an agent must not get to widen.
			if t.From != record.FromUser && !pattern.Wild(t.Value) {
				scopes = append(scopes, record.Scope{Agent: event.Agent, Target: t.Value})
			}
		}
	}
	return scopes
}

// Watches reports whether the rule looks at an event.
func (r *Rule) Watches(event schema.Event) bool {
	return r.Sequence.Watches(event.Type) &&
		(len(r.Agents) == 0 || slices.ContainsFunc(r.Agents, func(name string) bool { return pattern.Name(name, event.Agent) }))
}

var ruleName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func (b *Book) addRule(file string, r *Rule) error {
	switch {
	case r == nil || !ruleName.MatchString(r.Name):
		return errors.New("name: use up to 64 lower-case letters, digits and hyphens")
	case b.knows(r.Name) && r.Name != NeedsApproval || slices.Contains(history.Rules, r.Name):
		return fmt.Errorf("name: there is already a rule %q", r.Name)
	}
	if err := r.compile(); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	r.File, b.Rules = file, append(b.Rules, r)
	return nil
}

func (r *Rule) compile() (err error) {
	r.Summary = cmp.Or(r.Summary, "The operator's rule "+r.Name+" matched.")
	if r.Severity.Rank() == 0 {
		return errors.New("severity: use info, low, medium, high or critical")
	}
	responses := map[string]Response{"": {}, "alert": {}, "hold": {Ruling: schema.Hold}, "deny": {Ruling: schema.Deny}, "revoke": {schema.Deny, cmp.Or(r.Revoke, "session")}}
	var known bool
	if r.Does, known = responses[r.Response]; !known {
		return errors.New("response: use alert, hold, deny or revoke")
	}
	if r.Revoke != "" && (r.Response != "revoke" || !slices.Contains([]string{"session", "agent", "tool", "target"}, r.Revoke)) {
		return errors.New("revoke: use session, agent, tool or target, together with response: revoke")
	}
	if r.Sequence, err = sequence.Compile(r.Name, r.Steps, r.NotPrecededBy, time.Duration(r.Window)); err != nil {
		return err
	}
	if r.Sequence.Ends() != schema.Action && (r.Response == "hold" || r.Response == "deny" || r.Revoke == "tool" || r.Revoke == "target") {
		return errors.New("response: this one needs a call to act on, so the last step must be an action")
	}
	for i := range r.Examples {
		example := &r.Examples[i]
		example.Name = cmp.Or(example.Name, strconv.Itoa(i+1))
		if err := example.parse(); err != nil {
			return fmt.Errorf("example %q: %w", example.Name, err)
		}
	}
	return nil
}

func (e *Example) parse() error {
	if e.Fires == nil || len(e.Events) == 0 {
		return errors.New("needs events, and fires: true or false")
	}
	for i, fields := range e.Events {
		var timed TimedEvent
		data, err := json.Marshal(fields)
		if err == nil {
			timed.Event, err = schema.ParseInSession(data, "example")
		}
		if after, set := fields["after"]; set && err == nil {
			timed.After, err = time.ParseDuration(fmt.Sprint(after))
		}
		if err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
		timed.Event.ID, timed.Event.Agent = cmp.Or(timed.Event.ID, strconv.Itoa(i+1)), cmp.Or(timed.Event.Agent, "example")
		e.Parsed = append(e.Parsed, timed)
	}
	return nil
}
