package hook

import (
	"path/filepath"
	"runtime"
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
	fileRead
	// toolsEnded comes when every call of one answer has run or has been refused.
	toolsEnded
	answered
	sessionEnded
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
	// executable is the agent's own program, and Tested the major versions of it with which the hook has been run.
	executable string
	Tested     []string
	// oldest is the first version that loads the hook, if that is not the first of a major version.
	oldest []int

	// file is in the agent's folder. managed is the administrator's, by operating system.
	file    string
	managed map[string]string
	// version is what the settings file must say of its format, or 0.
	version int
	// entry is what the settings list under an event. One that gates must refuse even when whoasked is missing or is killed.
	entry func(command string, timeout time.Duration, gates bool) any
	// lock adds to managed settings what keeps others from turning hooks off.
	lock func(*settings) error
	// plugin is set for an agent that loads code in place of running commands. It returns the whole file.
	plugin func(words []string) []byte
	// switchedOff finds the settings that keep an installed hook from running in a folder.
	switchedOff func(at Installation, folder string) []Problem

	// signature is a field that only this agent's input has. It is set if the agent also runs the hooks of others.
	signature string
	// release returns the agent's version, if a hook can tell.
	release func(input) string
	// followed says that scan can read the transcript that the hook's input names.
	followed bool
	// unhooked are the tools that fire no hook, and schedulers those whose "prompt" comes back as if it were typed.
	unhooked, schedulers []string
	// joinsPipe says that the agent joins what is piped into it to the prompt, with no mark.
	joinsPipe bool
	// result returns the text of a tool's response that the model gets.
	result func(tool string, response jsontext.Value) (string, schema.Outcome)

	deny func(event, reason string) any
	// ask has the agent ask its user. It is used in the promptModes, the permission modes in which that is sure to reach a person.
	ask         func(event, reason string) any
	promptModes []string
	// pass is the answer that changes nothing. For most it is nil, and the hook is silent: their "allow" would skip the user's own prompt.
	pass func(moment) any
}

// Programs are the agents whose hooks are understood.
var Programs = []*Program{claudeCode, codex, gemini, cursor, copilot, openCode}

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
func (p *Program) SettingsFile() string { return filepath.Join(p.Folder(), p.file) }

// ManagedFile is the administrator's, which holds for all users. It is empty if the agent has none.
func (p *Program) ManagedFile() string { return p.managed[runtime.GOOS] }
