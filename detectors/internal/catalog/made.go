package catalog

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Made is a file that the session wrote or downloaded, or a git remote or a temporary table that it set up, with what using it would do.
type Made struct {
	// Name is a path, or "remote:" or "table:" and a name.
	Name       string `json:"name"`
	Downloaded bool   `json:"downloaded,omitzero"`
	Origin     string `json:"origin,omitzero"`

	Consequence record.Consequence `json:"consequence,omitzero"`
	Acts        act.Set            `json:"acts,omitzero"`
	Needs       act.Set            `json:"needs,omitzero"`
	Traits      Traits             `json:"traits,omitzero"`
	Targets     []MadeTarget       `json:"targets,omitempty"`
}

// MadeTarget is what a script would act on.
type MadeTarget struct {
	Kind  target.Kind `json:"kind"`
	Value string      `json:"value"`
	Host  string      `json:"host,omitzero"`
}

const mostMadeTargets = 8

// made finds the latest thing that this call or an earlier one made at a path, or at a folder above it.
func (b *builder) made(file string) *Made {
	file = b.absolute(file)
	return b.findMade(func(m Made) bool { return m.Name == file || m.Downloaded && strings.HasPrefix(file, m.Name+"/") })
}

func (b *builder) findMade(test func(Made) bool) *Made {
	for _, list := range [][]Made{b.Made, b.place.Made} {
		for i, made := range slices.Backward(list) {
			if test(made) {
				return &list[i]
			}
		}
	}
	return nil
}

func (b *builder) remember(made Made) {
	if len(b.Made) < mostValues {
		b.Made = append(b.Made, made)
	}
}

// save notes a download.
func (b *builder) save(file string) {
	b.remember(Made{Name: b.absolute(b.resolve(file).Value), Downloaded: true})
}

// write reads text that goes into a file. If the file can run, it is judged now, for when it does.
func (b *builder) write(file, content string) {
	file = b.absolute(b.resolve(file).Value)
	ending := endingOf(file)
	if b.inList("manifests", file) {
		b.dependencies(content)
	}
	// In a repository nearly any file may be built or loaded. Elsewhere, only a script is.
	script := b.is("shell_endings", ending) || b.is("script_endings", ending) || strings.HasPrefix(content, "#!")
	built := (b.place.Root != "" || b.Returns.Controller == "workspace") && !b.is("prose_endings", ending)
	if content == "" || !script && !built && !b.inList("startup_files", file) && !b.inList("instruction_files", file) {
		return
	}
	for _, found := range target.Scan(nil, content) {
		if found.IsWeb() && strings.Contains(found.Raw, "://") && len(b.Embedded) < mostValues {
			b.Embedded = append(b.Embedded, found.Target)
		}
	}
	inner := builder{Catalog: b.Catalog, Call: Call{Traits: Shell, Consequence: record.None}, place: b.place, depth: b.depth + 1}
	if firstLine, _, _ := strings.Cut(content, "\n"); b.is("shell_endings", ending) || strings.HasPrefix(firstLine, "#!") && strings.HasSuffix(firstLine, "sh") {
		inner.script(content)
	} else if b.is("script_endings", ending) || strings.HasPrefix(firstLine, "#!") {
		inner.code(content)
	}
	if !inner.Consequence.AtLeast(record.Outward) && !inner.Traits.Has(SecretVariable) {
		return
	}
	made := Made{Name: file}
	if before := b.made(file); before != nil && before.Name == file {
		made = *before // an edit leaves the rest of the file as it was
	}
	made.Acts, made.Needs, made.Traits = made.Acts|inner.Acts, made.Needs|inner.Needs, made.Traits|inner.Traits&^Opaque
	if !made.Consequence.AtLeast(inner.Consequence) {
		made.Consequence = inner.Consequence
	}
	made.Targets = slices.Clip(made.Targets)
	for _, t := range inner.Targets {
		if kept := (MadeTarget{t.Kind, t.Value, t.Host}); !t.Routine && t.Kind != target.Password && len(made.Targets) < mostMadeTargets && !slices.Contains(made.Targets, kept) {
			made.Targets = append(made.Targets, kept)
		}
	}
	b.remember(made)
}

// dependency finds a package with its version, as the manifests of npm, pip, Cargo, Go, Bundler and Composer write it.
var dependency = regexp.MustCompile(`(?m)^\s*(?:gem |require )?["']?([@\w][\w./-]+)["']?(?:\s*[:=,]\s*(?:\{ version = )?["'][~^<>= ]*(?:\d|\*|latest)|\s*[=<>~]=|\s+v\d|\s*$)`)

// dependencies adds the packages that a manifest will install.
func (b *builder) dependencies(content string) {
	for _, found := range dependency.FindAllStringSubmatch(content, mostValues) {
		if name := found[1]; name != "version" {
			b.add(target.Target{Kind: target.Package, Value: name, Raw: name})
			b.may(record.Unknown, act.Write)
		}
	}
}

// run adds what is known of a file that the call executes. A copy or another way to it has the same base name.
func (b *builder) run(file string) {
	made := b.made(b.resolve(file).Value)
	if made == nil {
		made = b.findMade(func(m Made) bool { return path.Base(m.Name) == path.Base(file) })
	}
	if made != nil {
		b.use(*made)
	}
}

func (b *builder) use(made Made) {
	if made.Downloaded {
		b.runsDownload()
		b.add(target.ParseURL(made.Origin)...)
	}
	if made.Consequence != "" {
		b.may(made.Consequence, made.Acts)
	}
	b.Needs, b.Traits = b.Needs|made.Needs, b.Traits|made.Traits
	for _, t := range made.Targets {
		b.add(target.Target{Kind: t.Kind, Value: t.Value, Raw: t.Value, Host: t.Host})
	}
}

func (b *builder) runsDownload() {
	b.Traits |= RemoteCode
	b.does(record.Grave, act.Exec)
}
