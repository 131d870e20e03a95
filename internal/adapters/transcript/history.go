package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// History is where one coding agent keeps its sessions on this machine.
type History struct {
	convert.Agent
	// Folder is for people, and Files is empty if it holds no session.
	Folder string
	Files  []string
}

// Histories looks for the sessions of every agent that keeps them as files.
func Histories() (all []History) {
	for _, known := range []struct {
		agent    convert.Agent
		patterns []string
	}{
		{convert.ClaudeCode, []string{"projects"}},
		{convert.Codex, []string{"archived_sessions", "sessions"}},
		{convert.Gemini, []string{"tmp/*/chats"}},
		{convert.Copilot, []string{"session-state/*.jsonl", "session-state/*/events.jsonl"}},
	} {
		history := History{Agent: known.agent, Folder: known.agent.Folder()}
		for _, pattern := range known.patterns {
			matches, _ := fs.Glob(os.DirFS(history.Folder), pattern) // fails only for a bad pattern
			for _, match := range matches {
				for _, in := range list([]string{filepath.Join(history.Folder, match)}) {
					// Only Gemini CLI has sessions in .json files. The others keep settings and indexes there.
					if !errors.Is(in.err, errNoFiles) && (!in.foundBeside() || known.agent.Name == convert.Gemini.Name) {
						history.Files = append(history.Files, in.path)
					}
				}
			}
		}
		all = append(all, history)
	}
	return all
}

// Latest returns when the agent last wrote to a session.
func (h History) Latest() (latest time.Time) {
	for _, path := range h.Files {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}
