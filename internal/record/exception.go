package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Exception silences findings for some calls, for a time. Its JSON is a stored format.
type Exception struct {
	// ID follows from all that says which calls it covers.
	ID   string `json:"id,omitzero" yaml:"-"`
	Rule string `json:"rule,omitzero" yaml:"rule"`
	// Rows are those that it was made for.
	Rows    []string `json:"rows,omitempty" yaml:"rows"`
	Agent   string   `json:"agent" yaml:"agent"`
	Tool    string   `json:"tool,omitzero" yaml:"tool"`
	Target  string   `json:"target,omitzero" yaml:"target"`
	Targets []string `json:"targets,omitempty" yaml:"targets"`
	When    string   `json:"when,omitzero" yaml:"when"`
	Expires string   `json:"expires" yaml:"expires"`
	Reason  string   `json:"reason" yaml:"reason"`

	// Ends is the moment that Expires stands for.
	Ends time.Time `json:"ends,omitzero" yaml:"-"`
	// File is the rules file that has it. One that was saved through the API has By and Created instead.
	File    string    `json:"file,omitzero" yaml:"-"`
	By      string    `json:"by,omitzero" yaml:"-"`
	Created time.Time `json:"created,omitzero" yaml:"-"`
	// Flaw says why it can never match.
	Flaw string `json:"flaw,omitzero" yaml:"-"`
	// Also names, for a saved one, the rules files and other saved ones that may let the same calls through. The API adds it.
	Also []string `json:"also,omitempty" yaml:"-"`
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
func (e Exception) OnlyWithoutTargets() bool { return e.Tool+e.When == "" && len(e.Patterns()) == 0 }

// Patterns are those of Target and Targets.
func (e Exception) Patterns() []string {
	if e.Target == "" {
		return e.Targets
	}
	return append([]string{e.Target}, e.Targets...)
}

// Covers says in one line which calls the exception is for.
func (e Exception) Covers() string {
	parts := slices.Concat([]string{e.Rule}, e.Rows, []string{e.Tool}, e.Patterns(), []string{e.When})
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// RulesFile writes exceptions as YAML.
func RulesFile(exceptions []Exception) string {
	var file strings.Builder
	file.WriteString("exceptions:\n")
	for _, e := range exceptions {
		lead := "  - "
		write := func(key, value string) {
			if value != `""` && value != "[]" {
				fmt.Fprintf(&file, "%s%s: %s\n", lead, key, value)
				lead = "    "
			}
		}
		write("rule", strconv.Quote(e.Rule))
		write("rows", quotedList(e.Rows))
		write("agent", strconv.Quote(e.Agent))
		write("tool", strconv.Quote(e.Tool))
		write("target", strconv.Quote(e.Target))
		write("targets", quotedList(e.Targets))
		write("when", strconv.Quote(e.When))
		write("expires", strconv.Quote(e.Expires))
		write("reason", strconv.Quote(e.Reason))
	}
	return file.String()
}

func quotedList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// ExceptionUse is an exception with how often it kept a call from being stopped, in the records that are stored.
type ExceptionUse struct {
	Exception
	Uses     int       `json:"uses"`
	LastUsed time.Time `json:"last_used,omitzero"`
}
