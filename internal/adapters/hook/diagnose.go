package hook

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
)

// Problem is a reason why an agent's calls may go unchecked, and what to do about it.
type Problem struct{ Cause, Remedy string }

// Diagnose finds the hooks that hold for work in a folder, and what keeps them from running. It changes nothing.
func (p *Program) Diagnose(folder, managedFile string) (found []Installation, problems []Problem) {
	usual, variable := p.UsualFolder()
	for _, file := range slices.Compact([]string{managedFile, p.SettingsFile(), filepath.Join(folder, filepath.Base(usual), p.file)}) {
		if _, err := openSettings(file); err != nil && p.plugin == nil && file != "" {
			problems = append(problems, Problem{strings.Replace(err.Error(), ", so nothing was changed", "", 1) + ".", "Mend the file."})
		}
		if at, ok := p.InstallationIn(file); ok {
			at.Managed, at.managedFile = file == managedFile, managedFile
			found = append(found, at)
		}
	}
	if _, elsewhere := p.InstallationIn(filepath.Join(usual, p.file)); elsewhere && len(found) == 0 {
		problems = append(problems, Problem{
			fmt.Sprintf("The hook is in %s, but %s makes the agent read %s.", usual, variable, p.Folder()),
			fmt.Sprintf("Run 'whoasked hook install %s' with that variable set.", p.Name),
		})
	}
	if len(found) == 0 {
		return nil, problems
	}
	at, again := found[0], "Run 'whoasked hook install "+p.Name+"' again, with the same flags."
	if _, err := exec.LookPath(at.executable); err != nil {
		problems = append(problems, Problem{"The hook calls " + at.executable + ", which cannot be run.", again})
	}
	if missing := p.missingEvents(at); len(missing) > 0 {
		problems = append(problems, Problem{at.File + " has no hook for " + strings.Join(missing, ", ") + ".", again})
	}
	if p.plugin != nil {
		if written, _ := os.ReadFile(at.File); !bytes.Equal(written, p.plugin(p.pluginWords(at.File))) {
			problems = append(problems, Problem{at.File + " is not this release's plugin, so the agent may not load it.", again})
		}
	}
	if p.switchedOff != nil {
		problems = append(problems, p.switchedOff(at, folder)...)
	}
	if ran, ok := p.ranUnseen(at); ok {
		problems = append(problems, Problem{
			"The agent worked at " + ran.Format(time.DateTime) + ", and the hook did not run.",
			"Restart sessions that are older than the hook, and run 'whoasked doctor' in that session's folder.",
		})
	}
	return found, problems
}

func (p *Program) missingEvents(at Installation) (missing []string) {
	for _, event := range p.events {
		if !slices.ContainsFunc(at.entries, func(e installedEntry) bool { return e.event == event.name }) {
			missing = append(missing, event.name)
		}
	}
	return missing
}

// ranUnseen catches a hook that is off for any reason: the agent's newest session is well after the hook's last run.
func (p *Program) ranUnseen(at Installation) (ran time.Time, unseen bool) {
	const slack = time.Hour // agents also write to a session that is idle
	info, err := os.Stat(at.File)
	if err != nil {
		return ran, false
	}
	seen := info.ModTime()
	for _, changed := range memoryOf(p.Name, installations).all {
		if changed.After(seen) {
			seen = changed
		}
	}
	for _, history := range transcript.Histories() {
		if history.Name == p.Name {
			ran = history.Latest()
		}
	}
	return ran, ran.Sub(seen) > slack
}
