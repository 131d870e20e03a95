package convert

import "strings"

// The kinds of source that an adapter can meet.
const (
	KindResult       = "tool_result"
	KindDescription  = "tool_description"
	KindDocument     = "document"     // attached to a message
	KindClient       = "client"       // inserted by the agent's program
	KindInstructions = "instructions" // AGENTS.md and skills
	KindOutput       = "command_output"
	KindNotification = "notification" // from a background task, a peer or a channel
	KindSummary      = "summary"      // the model's own, in place of earlier turns
)

// Agent is how one coding agent's prompts are read, in its hook and in its transcripts.
type Agent struct {
	Name string
	// markers say how a prompt that no person typed begins.
	markers []marker
	// split is nil if the agent adds nothing to what a person typed.
	split func(text string) (typed, inserted, kind string)
}

type marker struct{ prefix, kind string }

// Inserted returns the kind of a text that the agent wrote in the user's role, or "".
func (a Agent) Inserted(text string) (kind string) {
	for _, m := range a.markers {
		if strings.HasPrefix(strings.TrimSpace(text), m.prefix) {
			return m.kind
		}
	}
	return ""
}

// SplitPrompt separates what a person typed from what the agent put around it.
func (a Agent) SplitPrompt(text string) (typed, inserted, kind string) {
	if kind := a.Inserted(text); kind != "" {
		return "", text, kind
	}
	if a.split == nil {
		return text, "", KindClient
	}
	return a.split(text)
}

// Origin names the agent as the author of a kind of source.
func (a Agent) Origin(kind string) string { return a.Name + ":" + kind }
