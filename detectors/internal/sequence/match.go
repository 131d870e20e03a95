package sequence

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/schema"
)

const (
	mostMatches   = 32 // of one step of one rule, in one session
	largestValues = 8 << 10
	// excuse is the step of a match of not_preceded_by.
	excuse = -1
)

// Event is one event as expressions see it. Original is nil if it has no secrets.
type Event struct {
	ID                 string
	Type               schema.Type
	At                 time.Time
	Redacted, Original map[string]any
}

// Match is a rule's first steps, matched. Its JSON is a stored format.
type Match struct {
	Rule string `json:"rule"`
	// Step is the last step that matched.
	Step    int       `json:"step"`
	Expires time.Time `json:"expires,omitzero"`
	Events  []string  `json:"events,omitempty"`
	// Values are the fields of named steps that later ones use. Without them, such a step is in doubt.
	Values jsontext.Value `json:"values,omitzero"`
	Doubt  bool           `json:"doubt,omitzero"`
}

func (m *Match) live(now time.Time) bool { return m.Expires.IsZero() || !now.After(m.Expires) }

func (m *Match) values() (values map[string]any) {
	_ = json.Unmarshal(m.Values, &values)
	return values
}

// State holds one session's unfinished matches, oldest first.
type State []Match

// Add keeps new matches. Past the bound, the oldest lose their values, which leaves a doubt and not a gap.
func (s *State) Add(matches []Match, now time.Time) {
	for _, added := range matches {
		s.put(added, now)
		var siblings []int
		for i, m := range *s {
			if m.Rule == added.Rule && m.Step == added.Step && m.Values != nil {
				siblings = append(siblings, i)
			}
		}
		if len(siblings) > mostMatches {
			oldest := (*s)[siblings[0]]
			*s, oldest.Values = slices.Delete(*s, siblings[0], siblings[0]+1), nil
			s.put(oldest, now)
		}
	}
}

// put replaces an equal match, keeping the one that lasts longer.
func (s *State) put(added Match, now time.Time) {
	*s = slices.DeleteFunc(*s, func(m Match) bool {
		same := m.Rule == added.Rule && m.Step == added.Step && m.Doubt == added.Doubt && bytes.Equal(m.Values, added.Values)
		if same && m.Expires.After(added.Expires) {
			added = m
		}
		return same || !m.live(now)
	})
	*s = append(*s, added)
}

// Size estimates the bytes that the state takes in memory.
func (s State) Size() (size int) {
	for _, m := range s {
		size += 200 + len(m.Values)
	}
	return size
}

// Result is what one event does to one rule.
type Result struct {
	// Doubt is set when the rule would have fired, had an error been a yes.
	Fired, Doubt bool
	Evidence     []string
	Matches      []Match
}

// Try holds an event against the rule, without changing the state.
func (s *Sequence) Try(state *State, event *Event) (result Result) {
	start := Match{Rule: s.key, Step: -1}
	if s.window > 0 {
		start.Expires = event.At.Add(s.window)
	}
	candidates := []Match{start}
	for _, m := range *state {
		if m.Rule == s.key && m.Step != excuse && m.live(event.At) {
			candidates = append(candidates, m)
		}
	}
	for _, m := range candidates {
		next := s.steps[m.Step+1]
		if next.Type != event.Type {
			continue
		}
		values := m.values()
		said := evaluate(next.when, values, event)
		switch doubt := m.Doubt || said == unknown; {
		case said == no:
		case m.Step+2 < len(s.steps):
			result.Matches = append(result.Matches, Match{s.key, m.Step + 1, m.Expires, append(slices.Clip(m.Events), event.ID), next.keep(values, event), doubt})
		case !doubt:
			result.Fired, result.Evidence = true, m.Events
		case !result.Fired:
			result.Doubt, result.Evidence = true, m.Events
		}
	}
	if s.unless != nil {
		if (result.Fired || result.Doubt) && s.excused(*state, event) {
			result.Fired, result.Doubt = false, false
		}
		if s.unless.Type == event.Type && evaluate(s.unless.when, nil, event) == yes {
			result.Matches = append(result.Matches, Match{Rule: s.key, Step: excuse, Expires: start.Expires, Values: s.unless.keep(nil, event)})
		}
	}
	return result
}

func (s *Sequence) excused(state State, event *Event) bool {
	return slices.ContainsFunc(state, func(m Match) bool {
		return m.Rule == s.key && m.Step == excuse && m.live(event.At) && evaluate(s.unless.where, m.values(), event) == yes
	})
}

func (s *step) keep(earlier map[string]any, event *Event) jsontext.Value {
	values := map[string]any{}
	maps.Copy(values, earlier)
	if len(s.kept) > 0 {
		fields := map[string]any{}
		for _, field := range s.kept {
			fields[field] = event.Redacted[field]
		}
		values[s.As] = fields
	}
	data, err := json.Marshal(values, json.Deterministic(true))
	if err != nil || len(values) == 0 || len(data) > largestValues {
		return nil
	}
	return data
}
