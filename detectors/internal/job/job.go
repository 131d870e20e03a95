// Package job says whether a call is what its agent does all day, with each value from where it always comes from.
// It learns that from a trial, and reads and writes it as a part of a rules file.
package job

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/internal/record/pattern"
)

// Job is one entry of a rules file. Entries for the same agent add up.
type Job struct {
	Agent string           `yaml:"agent"`
	Tools map[string]*Tool `yaml:"tools"`
}

// Tool is how an agent uses one tool, or one program of a command line.
type Tool struct {
	// Calls is how many the entry rests on.
	Calls int `yaml:"calls"`
	// Does bounds the call's effects, and has "grave" or "unknown" if it may be that. Without it, any will do.
	Does []string `yaml:"does"`
	// Reads says that the tool only reads, though nothing in its name says so.
	Reads bool `yaml:"reads"`
	// OrderedBy lists the places whose prose may ask for the call.
	OrderedBy []string `yaml:"ordered_by"`
	// Args lists, for each argument, where its value may come from beside the user.
	Args map[string][]string `yaml:"args"`
}

// Jobs are all the entries in force.
type Jobs []*Job

// Check returns what is wrong with an entry.
func (j *Job) Check() error {
	if j == nil || j.Agent == "" || !pattern.Valid(j.Agent) {
		return errors.New("agent: give a name or a pattern")
	}
	for _, name := range slices.Sorted(maps.Keys(j.Tools)) {
		if j.Tools[name] == nil {
			j.Tools[name] = &Tool{}
		}
		if err := j.Tools[name].check(); err != nil {
			return fmt.Errorf("tool %q: %w", name, err)
		}
	}
	return nil
}

func (t *Tool) check() error {
	if _, err := act.Parse(slices.DeleteFunc(slices.Clone(t.Does), func(word string) bool { return word == grave || word == unknown })...); err != nil {
		return fmt.Errorf("does: %w, %s or %s", err, grave, unknown)
	}
	for _, argument := range slices.Sorted(maps.Keys(t.Args)) {
		for _, backing := range t.Args[argument] {
			if limit, bounded := strings.CutPrefix(backing, upTo); bounded {
				if _, err := strconv.ParseFloat(limit, 64); err != nil {
					return fmt.Errorf("%s: %q needs a plain number, as in %q", argument, backing, upTo+"500")
				}
			}
		}
	}
	return nil
}

// Has reports whether the agent has a job.
func (all Jobs) Has(agent string) bool {
	return slices.ContainsFunc(all, func(j *Job) bool { return pattern.Name(j.Agent, agent) })
}

// find returns all that the agent's entries say of a tool, or nil.
func (all Jobs) find(agent, unit string) (found *Tool) {
	for _, j := range all {
		if tool := j.Tools[unit]; tool != nil && pattern.Name(j.Agent, agent) {
			found = found.with(tool)
		}
	}
	return found
}

// with returns the sum of two entries. The first may be nil.
func (t *Tool) with(other *Tool) *Tool {
	if t == nil {
		return other
	}
	sum := &Tool{
		Calls: max(t.Calls, other.Calls), Reads: t.Reads || other.Reads, Does: slices.Concat(t.Does, other.Does),
		OrderedBy: slices.Concat(t.OrderedBy, other.OrderedBy), Args: map[string][]string{},
	}
	for _, args := range [...]map[string][]string{t.Args, other.Args} {
		for argument, backings := range args {
			sum.Args[argument] = append(sum.Args[argument], backings...)
		}
	}
	return sum
}

// units returns the names under which a job lists a call. That of a command is the tool's with the program and its subcommand.
func units(tool string, call *record.Deed) (names []string) {
	if !call.Shell {
		return []string{tool}
	}
	for _, program := range call.Programs {
		names = append(names, tool+": "+program)
	}
	return names
}

const grave, unknown = "grave", "unknown"

// deeds are the words of Tool.Does for a call.
func deeds(call *record.Deed) (words []string) {
	if call.Guessed && call.Needs == 0 {
		return []string{unknown}
	}
	if words = (call.Needs | call.Routine).Names(); call.Consequence == record.Grave {
		words = append(words, grave)
	}
	return words
}

// concerns reports whether a job has anything to say of a call. Reading and local work need no job.
func concerns(call *record.Deed) bool {
	return call.Consequence.AtLeast(record.Routine) && (!call.Shell || len(call.Programs) > 0)
}
