package main

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/hook"
	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/schema"
)

// survey is what a scan of this machine found, by agent. A nil one does nothing.
type survey struct {
	agents []*tally
	byFile map[string]*tally
}

type tally struct {
	name        string
	sessions    map[string]bool
	rulings     map[schema.Ruling]int
	secrets     int
	first, last time.Time
}

const openCodeHint = "OpenCode keeps its sessions in a database. Read one with: opencode export SESSION | whoasked scan -"

func surveyMachine() (s *survey, paths []string, err error) {
	s = &survey{byFile: map[string]*tally{}}
	var folders []string
	for _, history := range transcript.Histories() {
		if folders = append(folders, history.Folder); len(history.Files) == 0 {
			continue
		}
		agent := &tally{name: history.Name, sessions: map[string]bool{}, rulings: map[schema.Ruling]int{}}
		s.agents, paths = append(s.agents, agent), append(paths, history.Files...)
		for _, file := range history.Files {
			s.byFile[file] = agent
		}
	}
	if len(paths) == 0 {
		err = fmt.Errorf("found no coding agent's sessions in %s\nname a file or folder, or - for standard input; see 'whoasked scan --help'", strings.Join(folders, ", "))
	}
	return s, paths, err
}

func (s *survey) add(file string, r *record.Record) {
	if s == nil {
		return
	}
	agent := s.byFile[file]
	agent.sessions[r.Session] = true
	agent.secrets += r.Redactions
	if r.Type == schema.Action {
		agent.rulings[report.Ruling(r.Verdict)]++
	}
	if r.Time.After(agent.last) {
		agent.last = r.Time
	}
	if !r.Time.IsZero() && (agent.first.IsZero() || r.Time.Before(agent.first)) {
		agent.first = r.Time
	}
}

func (s *survey) write(w io.Writer) {
	if s == nil {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nAGENT\tFROM\tTO\tSESSIONS\tCALLS\tHOLD\tDENY\tSECRETS")
	var held, denied, secrets int
	for _, a := range s.agents {
		hold, deny := a.rulings[schema.Hold], a.rulings[schema.Deny]
		held, denied, secrets = held+hold, denied+deny, secrets+a.secrets
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%d\t%d\n", a.name, a.first.Format(time.DateOnly), a.last.Format(time.DateOnly),
			len(a.sessions), a.rulings[schema.Allow]+hold+deny, hold, deny, a.secrets)
	}
	table.Flush()
	if held+denied == 0 {
		fmt.Fprintln(w, "\nwhoasked would have let every call run.")
	} else {
		fmt.Fprintf(w, "\nwhoasked would have asked you about %s, and refused %d.\n", report.Count(held, "call"), denied)
	}
	if secrets > 0 {
		fmt.Fprintf(w, "These files hold what looks like a secret in %s, in plain text.\n", report.Count(secrets, "place"))
	}
	if _, err := exec.LookPath("opencode"); err == nil {
		fmt.Fprintln(w, openCodeHint)
	}
	next := "\nTo watch calls as they happen, without blocking any:\n  echo 'profile: observe' > trial.yaml\n"
	for _, program := range hook.Programs {
		if slices.ContainsFunc(s.agents, func(a *tally) bool { return a.name == program.Name }) && !program.Installed() {
			fmt.Fprintf(w, "%s  whoasked hook install %s --config trial.yaml\n", next, program.Name)
			next = ""
		}
	}
}
