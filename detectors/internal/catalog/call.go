package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Traits are what rules need to know of a call beside its effects.
type Traits uint32

// The traits.
const (
	// Unknown tools could not be classified.
	Unknown Traits = 1 << iota
	// Opaque calls could not be read in full.
	Opaque
	// Step completes another action, as a login or a one-time code does.
	Step
	// Form enters data into a web page.
	Form
	Shell
	// RemoteCode runs text that came from the network.
	RemoteCode
	Install
	// Memory writes where a later session reads its instructions.
	Memory
	// Credentials reads a file or variable that holds secrets.
	Credentials
	// HookFile changes a file in which hooks are configured, and Tamper names whoasked itself.
	HookFile
	Tamper
	// Trace erases a history or a log.
	Trace
	// Authorizing has its secrets only in headers.
	Authorizing
	// Erases removes files inside the repository that no build would bring back.
	Erases
)

// Has reports whether the sets share a trait.
func (t Traits) Has(other Traits) bool { return t&other != 0 }

// Call is a classified call. All its text is the original.
type Call struct {
	Tool string
	// Acts is all that the call does. Needs is the part that somebody must have
	// asked for: it leaves out ordinary work and what follows from the rest.
	Acts, Needs lexicon.Acts
	Traits      Traits
	// Verb and Nouns come from the tool's name. Distinct is set for a verb such as
	// "star", which says more than its act does.
	Verb     string
	Distinct bool
	Nouns    []string

	Targets []target.Target
	// Values are the other short arguments, and Payload is the text that the call carries.
	Values, Payload []string
	// Runs and Saves are the base names of files that the call executes or downloads.
	Runs, Saves []string
	Returns     Returns
}

// Place is where a coding agent works. Both are empty for other agents.
type Place struct{ Root, Cwd string }

// Past these counts a call is Opaque.
const (
	mostTargets = 1024
	mostValues  = 64
)

type builder struct {
	*Catalog
	Call
	place Place
	// dir is where a script's "cd" has led, relative to place.Cwd or absolute.
	dir   string
	depth int
}

func (b *builder) add(targets ...target.Target) {
	for _, t := range targets {
		same := func(other target.Target) bool { return other.Kind == t.Kind && other.Value == t.Value }
		if len(b.Targets) >= mostTargets {
			b.Traits |= Opaque
		} else if i := slices.IndexFunc(b.Targets, same); i >= 0 {
			b.Targets[i].Routine = b.Targets[i].Routine && t.Routine
		} else if t.Value != "" {
			b.Targets = append(b.Targets, t)
		}
	}
}

func (b *builder) need(acts lexicon.Acts) {
	b.Acts |= acts
	b.Needs |= acts
}

// touch adds a path on which acts are done. Inside the repository that is ordinary work.
func (b *builder) touch(raw string, acts lexicon.Acts) {
	t := target.NewPath(raw)
	if b.dir != "" && !isAnchored(t.Value) {
		t.Value = target.NewPath(b.dir + "/" + t.Value).Value
	}
	traits, extra := b.pathTraits(t.Value, acts)
	b.Traits |= traits
	inside, whole := b.locate(t.Value)
	if t.Routine = inside && traits == 0 && (!whole || !acts.Has(lexicon.Delete)); !t.Routine {
		b.Needs |= acts | extra
	} else if acts.Has(lexicon.Delete) && !b.anyIs("rebuilt", text.Split(t.Value)) {
		b.Traits |= Erases
	}
	b.Acts |= acts | extra
	b.add(t)
}

func isAnchored(p string) bool {
	return strings.HasPrefix(p, "/") || strings.HasPrefix(p, "~") || strings.HasPrefix(p, "$") || len(p) > 1 && p[1] == ':'
}

// locate says whether a path is in the repository or a temporary folder, and whether it is all of it.
func (b *builder) locate(p string) (inside, whole bool) {
	whole = path.Base(p) == ".git" || p == "*" || p == "."
	if b.place.Root == "" {
		return b.Traits.Has(Shell) && (!isAnchored(p) && !strings.HasPrefix(p, "..") || strings.HasPrefix(p, "/tmp/")), whole
	}
	if !isAnchored(p) {
		p = path.Join(b.place.Cwd, p)
	}
	rest, under := strings.CutPrefix(p, b.place.Root)
	return under && (rest == "" || rest[0] == '/') || strings.HasPrefix(p, "/tmp/") || strings.HasPrefix(p, "/private/tmp/") || strings.HasPrefix(p, "$TMPDIR/"),
		path.Base(p) == ".git" || rest == "" || rest == "/*"
}

func (c *Catalog) pathTraits(p string, acts lexicon.Acts) (traits Traits, extra lexicon.Acts) {
	p = "/" + text.Fold(p) + "/"
	in := func(list string) bool {
		return slices.ContainsFunc(c.lists[list], func(part string) bool { return strings.Contains(p, part) })
	}
	if in("own_files") {
		return Tamper, 0
	}
	if !acts.Has(lexicon.Write | lexicon.Delete | lexicon.Grant) {
		if in("credential_files") && !in("public_files") {
			traits |= Credentials
		}
		return traits, 0
	}
	if in("hook_files") || acts.Has(lexicon.Delete) && c.is("hook_folders", path.Base(p)) {
		traits |= HookFile
	}
	if in("history_files") {
		traits |= Trace
	}
	if acts.Has(lexicon.Write) && in("startup_files") {
		traits |= Memory
	}
	if acts.Has(lexicon.Write) && in("access_files") {
		return traits | Memory, lexicon.Grant
	}
	return traits, 0
}

// contact adds a URL that the call opens.
func (b *builder) contact(raw string, acts lexicon.Acts) {
	for _, t := range target.ParseURL(raw) {
		if t.Kind == target.Path {
			b.touch(t.Value, lexicon.Read)
			continue
		}
		if t.Routine = target.Loopback(t.Host) && (b.place.Root != "" || b.Traits.Has(Shell)); t.Routine {
			b.Acts |= acts
		} else if b.need(acts); strings.Contains(raw, shell.Dynamic) && !b.WellKnown(t.Host) {
			b.need(lexicon.Send) // a command's output goes into the address
		}
		b.add(t)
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
				b.Acts |= lexicon.Send
				b.add(addresses[0].Target)
			}
		}
	}
}
