package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// moment is when, in a turn, a hook is called.
type moment int

const (
	other moment = iota
	prompted
	beforeTool
	afterTool
	toolFailed
	answered
)

type hookEvent struct {
	name string
	moment
}

// Program is one coding agent's dialect. Each has a file of its own.
type Program struct {
	convert.Agent
	// Note is what the user must still know after installing.
	Note   string
	events []hookEvent

	// folder is in the home folder, unless folderVariable names another.
	folder, folderVariable, file string
	// version is what the settings file must say of its format, or 0.
	version int
	// entry is what the settings list under an event. One that gates must refuse even when whoasked is missing or is killed.
	entry func(command string, timeout time.Duration, gates bool) any

	// signature is a field that only this agent's input has. It is set if the agent also runs the hooks of others.
	signature string
	// result returns the text of a tool's response that the model gets.
	result func(tool string, response jsontext.Value) (string, schema.Outcome)

	deny func(reason string) any
	// ask has the agent ask its user. It is used in the promptModes, the permission modes in which that is sure to reach a person.
	ask         func(reason string) any
	promptModes []string
	// pass is the answer that changes nothing. For most it is nil, and the hook is silent: their "allow" would skip the user's own prompt.
	pass func(moment) any
}

// Programs are the agents whose hooks are understood.
var Programs = []*Program{claudeCode, codex, gemini, cursor}

// momentOf knows every program's names, since Cursor also calls hooks by those of Claude Code.
func momentOf(event string) moment {
	for _, p := range Programs {
		if i := slices.IndexFunc(p.events, func(e hookEvent) bool { return strings.EqualFold(e.name, event) }); i >= 0 {
			return p.events[i].moment
		}
	}
	return other
}

// SettingsFile is the user's own, which holds for all projects.
func (p *Program) SettingsFile() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(p.folderVariable), filepath.Join(home, p.folder)), p.file), err
}
