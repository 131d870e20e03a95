package gate

import (
	"maps"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
)

// Query asks a partition what is in force now.
type Query struct {
	Approvals   bool `json:"approvals,omitzero"`
	Revocations bool `json:"revocations,omitzero"`
	Incidents   bool `json:"incidents,omitzero"`
	// Questions asks for so many of the oldest approvals that wait for the reviewer.
	Questions int `json:"questions,omitzero"`
	// Agents lists those that have published; with Session, those that have a session of that name.
	Agents  bool   `json:"agents,omitzero"`
	Session string `json:"session,omitzero"`
}

// View is the answer to a Query.
type View struct {
	Approvals   []record.HeldCall   `json:"approvals,omitempty"`
	Revocations []record.Revocation `json:"revocations,omitempty"`
	Incidents   []record.Incident   `json:"incidents,omitempty"`
	Agents      []string            `json:"agents,omitempty"`
	Sessions    []Named             `json:"sessions,omitempty"`
}

// Named is a session by the name under which it is stored.
type Named struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

// Merge adds another partition's view.
func (v *View) Merge(other View) {
	v.Approvals, v.Incidents = append(v.Approvals, other.Approvals...), append(v.Incidents, other.Incidents...)
	v.Revocations, v.Sessions = append(v.Revocations, other.Revocations...), append(v.Sessions, other.Sessions...)
	v.Agents = slices.Compact(slices.Sorted(slices.Values(append(v.Agents, other.Agents...))))
}

// Query changes nothing. What takes long is left to the function that it returns, which any goroutine may call.
func (p *Partition) Query(query Query) func() View {
	var view View
	var approvals map[string]*record.HeldCall // a HeldCall is replaced, and never changed
	if query.Approvals || query.Questions > 0 {
		approvals = maps.Clone(p.Approvals)
	}
	if query.Revocations {
		for active := range maps.Values(p.Revocations.Active) {
			if active.Home {
				view.Revocations = append(view.Revocations, active.Revocation)
			}
		}
	}
	if query.Incidents {
		for incident := range maps.Values(p.Incidents) {
			view.Incidents = append(view.Incidents, incident.Incident)
		}
	}
	if query.Agents {
		for agent := range p.Agents {
			if query.Session == "" {
				view.Agents = append(view.Agents, agent)
			} else if name := p.nameOf(agent, query.Session); p.slots[keyOf(agent, name)] != nil {
				view.Agents, view.Sessions = append(view.Agents, agent), append(view.Sessions, Named{agent, name})
			}
		}
	}
	return func() View {
		if query.Questions > 0 {
			return View{Approvals: oldestQuestions(approvals, query.Questions)}
		}
		for approval := range maps.Values(approvals) {
			if approval.Outcome == "" {
				shown := *approval
				shown.Question = nil
				view.Approvals = append(view.Approvals, shown)
			}
		}
		return view
	}
}
