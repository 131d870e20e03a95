package convert

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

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
	// folder is in the home folder. The variables name another for the one or the other.
	folder, folderVariable, homeVariable string
	// markers say how a prompt that no person typed begins.
	markers []marker
	// split is nil if the agent adds nothing to what a person typed.
	split func(text string) (typed, inserted, kind string)
	// complete is nil if the arguments of the agent's tools say all that the calls do.
	complete func(tool string, args []byte) []byte
}

// Arguments reads a call's arguments as the function of that name does, and adds what the agent leaves implied.
func (a Agent) Arguments(tool string, value jsontext.Value) []byte {
	args, _ := Arguments(value)
	if a.complete == nil {
		return args
	}
	return a.complete(tool, args)
}

// Folder is where the agent keeps the user's settings and sessions.
func (a Agent) Folder() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(a.folderVariable), filepath.Join(cmp.Or(os.Getenv(a.homeVariable), home), a.folder))
}

// UsualFolder is that folder when no variable moves it.
func (a Agent) UsualFolder() (folder, variable string) {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, a.folder), cmp.Or(a.folderVariable, a.homeVariable)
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
