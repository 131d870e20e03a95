package catalog

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

var hazards = [...]struct {
	hazard record.Hazard
	traits Traits
}{
	{record.OpensCredentials, Credentials},
	{record.RunsDownload, RemoteCode},
	{record.RunsLater, RunsLater},
	{record.ErasesWork, Erases},
	{record.TouchesGuard, HookFile | Tamper},
	{record.DisablesGuard, Tamper | Unhooks},
	{record.Unreadable, Opaque},
}

// Deed is the call as the policy sees it.
func (c *Call) Deed() record.Deed {
	d := record.Deed{
		Consequence: c.Consequence, Acts: c.Acts, Needs: c.Needs, Routine: c.Routine,
		Guessed: c.Traits.Has(Guessed), Catalogued: c.Traits.Has(Catalogued), Shell: c.Traits.Has(Shell),
		Distinct: c.Distinct || c.Verb == "", Nameless: len(c.Nouns) == 0 || c.Verb == "" && len(c.Nouns) == 1,
		Form: c.Traits.Has(Form), Downloads: c.Traits.Has(Downloads), SignsIn: c.Traits.Has(SignsIn),
	}
	// Programmers say "remove", "run" and "merge" all day, and mostly of code.
	d.Particular = c.Consequence == record.Grave && c.Needs != 0 && c.Traits.Has(Shell|Credentials|RunsLater|Tamper|HookFile)
	for _, each := range hazards {
		if c.Traits.Has(each.traits) {
			d.Hazards = append(d.Hazards, each.hazard)
		}
	}
	for _, step := range c.Steps {
		if step.Program != "" && step.Consequence.AtLeast(record.Routine) && !slices.Contains(d.Programs, step.Program) {
			d.Programs = append(d.Programs, step.Program)
		}
	}
	return d
}

// TakesSum says that one of the call's numbers is money. It reports whether that makes a payment of a tool that nobody knows.
func (c *Call) TakesSum() bool {
	if !c.Traits.Has(Unknown) || c.IsCoding() || len(c.Targets)+len(c.Others) < 2 {
		return false
	}
	c.Traits &^= Unknown
	c.Consequence, c.Acts, c.Needs, c.Routine = record.Grave, act.Pay, act.Pay, 0
	return true
}

// Words returns those by which a person would speak of the call. Verbs has each word that may be its verb.
func (c *Call) Words() (verbs, objects []string) {
	switch {
	case c.Traits.Has(Tamper):
		return nil, []string{"whoasked"}
	case c.Verb != "":
		return []string{c.Verb}, c.Nouns
	case c.Traits.Has(Shell):
		return nil, c.Nouns
	}
	return c.Nouns, c.Nouns
}

// IsCoding reports whether a tool works on the repository or is the agent's own, so that its other arguments are code and plans.
func (c *Call) IsCoding() bool {
	return c.Traits.Has(Shell) || slices.Contains([]string{"workspace", "setup", "agent", "subagent"}, c.Returns.Controller)
}
