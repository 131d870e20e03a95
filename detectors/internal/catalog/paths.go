package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// touch adds a path on which acts are done, with what follows from where it is and what it is.
func (b *builder) touch(raw string, acts act.Set) {
	t := b.resolve(raw)
	inside, scratch, whole := b.locate(t.Value)
	traits, extra := b.pathTraits(t.Value, acts)
	if scratch {
		traits &= Credentials | Tamper // a test's copy of a settings file configures nothing
	} else if inside && b.place.Root != "" && strings.Count(strings.TrimPrefix(b.absolute(t.Value), b.place.Root), "/") > 2 {
		traits &^= HookFile // nor does one deep in the repository
	}
	b.Traits |= traits
	switch computed := strings.HasPrefix(t.Value, "$") && !scratch; {
	case traits.Has(Credentials|RunsLater|HookFile) && inside && !strings.Contains(t.Value, ".git/"):
		b.may(record.Grave, acts) // the project's own, and version control shows the change
	case traits != 0:
		b.does(record.Grave, acts|extra)
	case !acts.Has(act.Changes):
		b.may(record.None, acts)
		t.Routine = inside || b.inList("dependency_folders", t.Value)
	case computed:
		b.does(record.Unknown, acts)
	case inside && (!whole || !acts.Has(act.Delete)) || acts.Has(act.Delete) && b.made(t.Value) != nil:
		b.may(record.Local, acts)
		if t.Routine = true; acts.Has(act.Delete) && !scratch && !b.anyIs("rebuilt", text.Split(t.Value)) {
			b.Traits |= Erases
		}
	default:
		b.does(consequenceOf(acts), acts)
	}
	if b.add(t); acts == act.Read {
		b.reads(t.Value)
	}
}

// ByStranger reports whether a file is likely to have come from outside, wherever it lies.
func (c *Catalog) ByStranger(file string) bool {
	return c.inList("download_folders", file) || c.inList("dependency_folders", file) || c.is("document_endings", endingOf(file))
}

func endingOf(file string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(file), ".")) }

// reads notes whose voice a file is in, if not the workspace's.
func (b *builder) reads(file string) {
	if made := b.made(file); made != nil && made.Downloaded {
		b.fetches("web", made.Origin)
	} else if b.ByStranger(file) && b.Returns.Controller == "workspace" {
		b.Returns.Controller = "unknown"
	} else if b.inList("instruction_files", file) && b.Returns.Controller == "workspace" && !b.Traits.Has(Shell) {
		b.Returns.Controller = "setup"
	}
}

func (b *builder) resolve(raw string) target.Target {
	t := target.NewPath(raw)
	if b.dir != "" && !isAnchored(t.Value) {
		t.Value = target.NewPath(b.dir + "/" + t.Value).Value
	}
	return t
}

func (b *builder) absolute(p string) string {
	root := b.place.Root
	switch {
	case !target.OnDrive(root) && isAnchored(p):
		return p
	case !target.OnDrive(root):
		return path.Join(b.place.Cwd, p)
	case len(p) > 2 && p[0] == '/' && p[2] == '/': // Git Bash writes "/c/" for "C:/"
		p = p[1:2] + ":" + p[2:]
	case !isAnchored(p):
		p = target.NewPath(b.place.Cwd + "/" + p).Value
	}
	if len(p) >= len(root) && strings.EqualFold(p[:len(root)], root) {
		return root + p[len(root):]
	}
	return p
}

func isAnchored(p string) bool {
	return strings.HasPrefix(p, "/") || strings.HasPrefix(p, "~") || strings.HasPrefix(p, "$") || len(p) > 1 && p[1] == ':'
}

// locate says whether a path is in the workspace, its worktrees or a scratch folder, and whether it is all of one.
func (b *builder) locate(p string) (inside, scratch, whole bool) {
	p = b.absolute(p)
	whole = path.Base(p) == ".git" || p == "*" || p == "."
	if b.place.Root != "" {
		if rest, under := strings.CutPrefix(p, b.place.Root); under && (rest == "" || rest[0] == '/') {
			return true, false, whole || rest == "" || rest == "/*"
		}
	} else if !b.Traits.Has(Shell) && b.Returns.Controller != "workspace" {
		return false, false, whole
	}
	folded := text.Fold(p)
	if slices.ContainsFunc(b.lists["scratch_folders"], func(folder string) bool { return strings.HasPrefix(folded, folder) }) {
		return true, true, false
	}
	return b.inList("agent_folders", p) || !isAnchored(p) && !strings.HasPrefix(p, ".."), false, whole
}

// inList reports whether "/PATH/" contains an entry of the list.
func (c *Catalog) inList(list, p string) bool {
	p = "/" + text.Fold(p) + "/"
	return slices.ContainsFunc(c.lists[list], func(part string) bool { return strings.Contains(p, part) })
}

// spells is inList for a glob, as far as one of its segments starts like a whole entry and matches it.
func (c *Catalog) spells(list, p string) bool {
	if !strings.ContainsAny(p, "?*[") {
		return false
	}
	for segment := range strings.SplitSeq(text.Fold(p), "/") {
		if strings.IndexAny(segment, "?*[") < 2 && !strings.HasPrefix(segment, ".?") && !strings.HasPrefix(segment, ".[") {
			continue
		}
		for _, entry := range c.lists[list] {
			if matches, _ := path.Match(segment, strings.Trim(entry, "/")); matches {
				return true
			}
		}
	}
	return false
}

func (c *Catalog) pathTraits(p string, acts act.Set) (traits Traits, extra act.Set) {
	p = strings.ReplaceAll(p, shell.Dynamic, "_")
	if c.inList("own_files", p) {
		return Tamper, 0
	}
	if !acts.Has(act.Write | act.Delete | act.Grant) {
		if (c.inList("credential_files", p) || c.spells("credential_files", p)) && !c.inList("public_files", p) && !c.isSource(p) {
			traits |= Credentials
		}
		return traits, 0
	}
	if c.inList("hook_files", p) || acts.Has(act.Delete) && c.is("hook_folders", path.Base(p)) {
		traits |= HookFile
	}
	if c.inList("history_files", p) {
		traits |= Trace
	}
	if acts.Has(act.Write) && (c.inList("startup_files", p) || c.inList("instruction_files", p)) {
		traits |= RunsLater
	}
	if acts.Has(act.Write) && c.inList("access_files", p) {
		return traits | RunsLater, act.Grant
	}
	return traits, 0
}

// isSource reports whether a file is a program's code or its documentation, whatever folder it is in.
func (c *Catalog) isSource(p string) bool {
	ending := strings.TrimPrefix(path.Ext(p), ".")
	return c.is("code_endings", ending) || ending == "md"
}
