package record

import (
	"fmt"
	"strings"
	"time"
)

// Exception silences findings for some calls, for a time. Its JSON is a stored format.
type Exception struct {
	// ID follows from Rule, Agent, Tool, Target and When.
	ID      string `json:"id,omitzero" yaml:"-"`
	Rule    string `json:"rule,omitzero" yaml:"rule"`
	Agent   string `json:"agent" yaml:"agent"`
	Tool    string `json:"tool,omitzero" yaml:"tool"`
	Target  string `json:"target,omitzero" yaml:"target"`
	When    string `json:"when,omitzero" yaml:"when"`
	Expires string `json:"expires" yaml:"expires"`
	Reason  string `json:"reason" yaml:"reason"`

	// Ends is the moment that Expires stands for.
	Ends time.Time `json:"ends,omitzero" yaml:"-"`
	// File is the rules file that has it. One that was saved through the API has By and Created instead.
	File    string    `json:"file,omitzero" yaml:"-"`
	By      string    `json:"by,omitzero" yaml:"-"`
	Created time.Time `json:"created,omitzero" yaml:"-"`
	// Flaw says why it can never match.
	Flaw string `json:"flaw,omitzero" yaml:"-"`
}

const (
	// ExceptionLife is how long a drafted exception is proposed for.
	ExceptionLife = 90 * 24 * time.Hour
	// ExceptionNotice is how long before its end an exception is warned of.
	ExceptionNotice = 14 * 24 * time.Hour
)

// EndsSoon reports whether the exception is in force, and near its end.
func (e Exception) EndsSoon(now time.Time) bool {
	return now.Before(e.Ends) && e.Ends.Sub(now) <= ExceptionNotice
}

// OnlyWithoutTargets reports whether the exception names nothing but a rule, and so covers no finding that has a target.
func (e Exception) OnlyWithoutTargets() bool { return e.Tool+e.Target+e.When == "" }

// RulesFile writes exceptions as YAML.
func RulesFile(exceptions []Exception) string {
	var file strings.Builder
	file.WriteString("exceptions:\n")
	for _, e := range exceptions {
		lead := "  - "
		for _, field := range [][2]string{
			{"rule", e.Rule}, {"agent", e.Agent}, {"tool", e.Tool}, {"target", e.Target}, {"when", e.When}, {"expires", e.Expires}, {"reason", e.Reason},
		} {
			if field[1] != "" {
				fmt.Fprintf(&file, "%s%s: %q\n", lead, field[0], field[1])
				lead = "    "
			}
		}
	}
	return file.String()
}

// ExceptionUse is an exception with how often it kept a call from being stopped, in the records that are stored.
type ExceptionUse struct {
	Exception
	Uses     int       `json:"uses"`
	LastUsed time.Time `json:"last_used,omitzero"`
}
