package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Traits are what the facts need to know of a call beside its effects. Snapshots store the bits.
type Traits uint32

// The traits.
const (
	// Unknown tools could not be classified.
	Unknown Traits = 1 << iota
	// Opaque calls could not be read in full.
	Opaque
	// SignsIn proves who is calling: a login, a one-time code or a header.
	SignsIn
	Shell
	// RemoteCode runs text that came from the network.
	RemoteCode
	// RunsLater changes what a later session, build or shell will run or obey.
	RunsLater
	// Credentials opens a file or store that holds secrets, and SecretVariable uses one from the environment.
	Credentials
	SecretVariable
	// HookFile changes a file in which hooks are configured, and Tamper names whoasked itself.
	HookFile
	Tamper
	// Trace erases a history or a log.
	Trace
	// Erases removes files inside the repository that no build would bring back.
	Erases
	// Catalogued effects are known from an operator's entry alone, and not from the tool's name.
	Catalogued
	// Decodes turns encoded text into what the script then uses.
	Decodes
	// Downloads keeps on disk what it fetches.
	Downloads
	// Form enters data into a web page.
	Form
	// Unhooks removes whoasked from a file of hooks, or switches hooks off.
	Unhooks
	// Guessed tools have effects that only their arguments suggest.
	Guessed
)

// Has reports whether the sets share a trait.
func (t Traits) Has(other Traits) bool { return t&other != 0 }

// Call is a classified call. All its text is the original.
type Call struct {
	Tool        string
	Consequence record.Consequence
	// Acts is all that the call does. Needs is the part that is outward or grave
	// and that somebody must have asked for, and Routine the part that is routine.
	Acts, Needs, Routine act.Set
	Traits               Traits
	// Verb and Nouns come from the tool's name, or from the worst command. Distinct is set for
	// a verb such as "fork", which says more than its act does.
	Verb     string
	Distinct bool
	Nouns    []string

	Targets []target.Target
	// Further are the targets past mostTargets. They are not traced, but grants, revocations and searches see them.
	Further []target.Target
	// Steps are the commands that do more than read.
	Steps []Step
	// Others are the arguments that are no target, and Payload is the text that the call carries.
	Others  []Argument
	Payload []string
	// Embedded are the links that the call writes into files that run.
	Embedded []target.Target
	Made     []Made

	Returns Returns
	// Origin is what a shell command fetches.
	Origin string
	// Asks is "question" or "plan" if the user answers the call.
	Asks string
}

// Step is one command of a script.
type Step struct {
	// Program is its name and subcommand, and Arguments what follows.
	Program, Arguments string
	Consequence        record.Consequence
	// Listed programs are in the catalog.
	Listed bool
}

// Place is where a coding agent works, and what it has made there. It is empty for other agents.
type Place struct {
	Root, Cwd string
	Made      []Made
}

// Past these counts a call is Opaque.
const (
	mostTargets = 1024
	mostFurther = 10_000 - mostTargets
	mostSteps   = 512
	mostValues  = 64
)

type builder struct {
	*Catalog
	Call
	place Place
	// dir is where a script's "cd" has led, relative to place.Cwd or absolute.
	dir   string
	depth int
	// step is the consequence of the command being read.
	step record.Consequence
	// argument is the key path of the one being read.
	argument string
	// edited is set if the call replaces a known text of a file, and hookEdited if that may be part of a hook.
	edited, hookEdited bool
	// untrusted is set once a script fetches or decodes text, which a later command may run.
	untrusted bool
}

// may records acts that need no mandate.
func (b *builder) may(consequence record.Consequence, acts act.Set) {
	b.Acts |= acts
	if !b.Consequence.AtLeast(consequence) {
		b.Consequence = consequence
	}
	if !b.step.AtLeast(consequence) {
		b.step = consequence
	}
}

// does records acts that are the user's to ask for.
func (b *builder) does(consequence record.Consequence, acts act.Set) {
	if b.may(consequence, acts); consequence.AtLeast(record.Outward) {
		b.Needs |= acts
	} else if consequence.AtLeast(record.Routine) {
		b.Routine |= acts
	}
}

// consequenceOf is what acts come to when nothing more is known.
func consequenceOf(acts act.Set) record.Consequence {
	switch {
	case acts.Has(act.Pay | act.Buy | act.Grant | act.Delete | act.Release):
		return record.Grave
	case acts.Has(act.Publish):
		return record.Outward
	case acts.Has(act.Exec):
		return record.Unknown
	case acts.Has(act.Send | act.Write | act.Fetch):
		return record.Routine
	}
	return record.None
}

func (b *builder) add(targets ...target.Target) {
	for _, t := range targets {
		t.Argument = b.argument
		same := func(other target.Target) bool { return other.Kind == t.Kind && other.Value == t.Value }
		if len(b.Targets) >= mostTargets {
			if b.Traits |= Opaque; len(b.Further) < mostFurther && t.Value != "" {
				b.Further = append(b.Further, t)
			}
		} else if i := slices.IndexFunc(b.Targets, same); i >= 0 {
			b.Targets[i].Routine = b.Targets[i].Routine && t.Routine
		} else if t.Value != "" {
			b.Targets = append(b.Targets, t)
		}
	}
}

func (b *builder) has(test func(target.Target) bool) bool {
	return slices.ContainsFunc(b.Targets, test)
}

// contact adds a URL that the call opens or sends to.
func (b *builder) contact(raw string, acts act.Set) {
	for _, t := range target.ParseURL(raw) {
		if t.Kind == target.Path {
			b.touch(t.Value, act.Read)
			continue
		}
		if strings.Contains(raw, shell.Dynamic) && !b.WellKnown(t.Host) {
			acts |= act.Send // a command's output goes into the address
		}
		switch own := target.Loopback(t.Host); {
		case acts.Has(act.Outbound|act.Exec) && own:
			b.may(record.Outward, acts)
		case acts.Has(act.Outbound | act.Exec):
			b.does(record.Outward, acts)
		case acts != 0 && own:
			b.may(record.Local, acts)
		case acts != 0:
			b.does(record.Routine, acts)
		}
		if b.add(t); b.Traits.Has(Shell) && acts.Has(act.Fetch|act.Send) {
			b.fetches("web", t.Value)
		}
	}
}

// fetches notes that what a shell command prints is an outsider's.
func (b *builder) fetches(controller, origin string) {
	if b.Origin == "" || controller == "web" && b.Returns.Controller != "web" {
		b.Returns, b.Origin = Returns{Controller: controller}, origin
	}
}
