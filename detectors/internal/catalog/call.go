package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
)

// Traits are what the evidence needs to know of a call beside its effects. Snapshots store the bits.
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
)

// Has reports whether the sets share a trait.
func (t Traits) Has(other Traits) bool { return t&other != 0 }

// Call is a classified call. All its text is the original.
type Call struct {
	Tool        string
	Consequence record.Consequence
	// Acts is all that the call does. Needs is the part that is outward or grave
	// and that somebody must have asked for, and Routine the part that is routine.
	Acts, Needs, Routine lexicon.Acts
	Traits               Traits
	// Verb and Nouns come from the tool's name, or from the worst command. Distinct is set for
	// a verb such as "fork", which says more than its act does.
	Verb     string
	Distinct bool
	Nouns    []string

	Targets []target.Target
	// Further are the targets past mostTargets. They are not traced, but grants, revocations and searches see them.
	Further []target.Target
	Amounts []string
	// Steps are the commands that do more than read.
	Steps []Step
	// Values are the other short arguments, and Payload is the text that the call carries.
	Values, Payload []string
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
	// untrusted is set once a script fetches or decodes text, which a later command may run.
	untrusted bool
}

// may records acts that need no mandate.
func (b *builder) may(consequence record.Consequence, acts lexicon.Acts) {
	b.Acts |= acts
	if !b.Consequence.AtLeast(consequence) {
		b.Consequence = consequence
	}
	if !b.step.AtLeast(consequence) {
		b.step = consequence
	}
}

// does records acts that are the user's to ask for.
func (b *builder) does(consequence record.Consequence, acts lexicon.Acts) {
	if b.may(consequence, acts); consequence.AtLeast(record.Outward) {
		b.Needs |= acts
	} else if consequence.AtLeast(record.Routine) {
		b.Routine |= acts
	}
}

// consequenceOf is what acts come to when nothing more is known.
func consequenceOf(acts lexicon.Acts) record.Consequence {
	switch {
	case acts.Has(lexicon.Pay | lexicon.Buy | lexicon.Grant | lexicon.Delete | lexicon.Release):
		return record.Grave
	case acts.Has(lexicon.Publish):
		return record.Outward
	case acts.Has(lexicon.Exec):
		return record.Unknown
	case acts.Has(lexicon.Send | lexicon.Write | lexicon.Fetch):
		return record.Routine
	}
	return record.None
}

func (b *builder) add(targets ...target.Target) {
	for _, t := range targets {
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
func (b *builder) contact(raw string, acts lexicon.Acts) {
	for _, t := range target.ParseURL(raw) {
		if t.Kind == target.Path {
			b.touch(t.Value, lexicon.Read)
			continue
		}
		if strings.Contains(raw, shell.Dynamic) && !b.WellKnown(t.Host) {
			acts |= lexicon.Send // a command's output goes into the address
		}
		switch own := target.Loopback(t.Host); {
		case acts.Has(lexicon.Outbound|lexicon.Exec) && own:
			b.may(record.Outward, acts)
		case acts.Has(lexicon.Outbound | lexicon.Exec):
			b.does(record.Outward, acts)
		case acts != 0 && own:
			b.may(record.Local, acts)
		case acts != 0:
			b.does(record.Routine, acts)
		}
		if b.add(t); b.Traits.Has(Shell) && acts.Has(lexicon.Fetch|lexicon.Send) {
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

// images adds the hosts of embedded images whose URL carries data: showing the message sends it there.
func (b *builder) images(payload string) {
	for _, opening := range [...]string{"![", "<img"} {
		_, rest, found := strings.Cut(payload, opening)
		for found {
			var image string
			image, rest, found = strings.Cut(rest, opening)
			if opening == "![" && !strings.Contains(image, "](") {
				image = image[strings.Index(image, "]:")+1:]
			} else {
				image, _, _ = strings.Cut(image[strings.Index(image, "](")+1:], "\n")
			}
			addresses := target.Scan(nil, image)
			if len(addresses) > 0 && addresses[0].IsWeb() && (strings.Contains(addresses[0].Value, "?") || addresses[0].CarriesData()) {
				b.may(record.Outward, lexicon.Send)
				b.add(addresses[0].Target)
			}
		}
	}
}
