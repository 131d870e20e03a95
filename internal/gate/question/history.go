package question

import (
	"slices"

	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// What a history keeps: the first request and the latest ones, and the latest calls.
const (
	mostRequests, requestBytes = 8, 2000
	mostCalls, callBytes       = 15, 400
	systemBytes                = 4000
)

// History is what a question tells of a session's past. It holds no source's text, and nothing
// that the assistant said, which may quote one. Its JSON is part of the snapshot format.
type History struct {
	System string `json:"system,omitzero"`
	Steps  []step `json:"steps,omitempty"`
}

// step is a request or a call. The model gets the same JSON.
type step struct {
	User    string        `json:"user_said,omitzero"`
	Tool    string        `json:"agent_called,omitzero"`
	Args    string        `json:"untrusted_arguments,omitzero"`
	Verdict schema.Ruling `json:"verdict,omitzero"`
}

// AddSystem notes the system prompt.
func (h *History) AddSystem(text string) { h.System = cut(text, systemBytes) }

// AddRequest notes a user's turn.
func (h *History) AddRequest(text string) {
	h.add(step{User: cut(text, requestBytes)}, mostRequests, 1)
}

// AddCall notes a call.
func (h *History) AddCall(tool, args string, ruling schema.Ruling) {
	h.add(step{Tool: visible.Brief(tool, nameLength), Args: cut(args, callBytes), Verdict: ruling}, mostCalls, 0)
}

// add keeps at most so many steps of its kind. The one that goes is the oldest after those that are spared.
func (h *History) add(next step, most, spared int) {
	h.Steps = append(h.Steps, next)
	var alike []int
	for i, s := range h.Steps {
		if (s.Tool == "") == (next.Tool == "") {
			alike = append(alike, i)
		}
	}
	if len(alike) > most {
		h.Steps = slices.Delete(h.Steps, alike[spared], alike[spared]+1)
	}
}

// Size is about how many bytes the history holds.
func (h *History) Size() int {
	size := len(h.System)
	for _, s := range h.Steps {
		size += len(s.User) + len(s.Tool) + len(s.Args)
	}
	return size
}
