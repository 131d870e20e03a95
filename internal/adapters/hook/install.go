package hook

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"
)

// margin is what a hook may need on top of its wait for a person: a check, a last report, and time to start.
// A run stops waiting lastSteps before that, so that it can still keep its events and answer.
const margin, lastSteps = 30 * time.Second, 4 * time.Second

// Managed settings must be readable by every user's agent.
const private, public fs.FileMode = 0o600, 0o644

// Install adds the hooks to a settings file, in place of any that it added before.
func (p *Program) Install(file, executable string, options Options) error {
	words := []string{filepath.ToSlash(executable), "hook", p.Name, "--wait", options.Wait.String()}
	if options.Observe {
		words = append(words, "--observe")
	}
	if options.Data != "" {
		words = append(words, "--data", filepath.ToSlash(options.Data))
	}
	mode := private
	if options.Managed {
		mode = public
	}
	if p.plugin != nil {
		return writeFile(file, p.plugin(words), mode)
	}
	command, err := shellLine(words)
	if err != nil {
		return err
	}
	s, err := openSettings(file)
	if err != nil {
		return err
	}
	p.remove(s)
	if p.version != 0 {
		s.member(&s.root, 0, "version", p.version)
	}
	hooks := s.member(&s.root, 0, "hooks", struct{}{})
	if hooks.Value.Kind() != '{' {
		return fmt.Errorf("%s: hooks must be an object; nothing was changed", file)
	}
	for _, event := range p.events {
		list := s.member(hooks, 1, event.name, []int{})
		if list.Value.Kind() != '[' {
			return fmt.Errorf("%s: hooks.%s must be a list; nothing was changed", file, event.name)
		}
		timeout, gates := margin, event.moment == beforeTool
		if gates {
			timeout += options.Wait
		}
		s.push(list, 2, p.entry(command, timeout, gates))
	}
	if options.Managed && p.lock != nil {
		if err := p.lock(s); err != nil {
			return err
		}
	}
	return s.save(mode)
}

func shellLine(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("%q cannot be written in a shell command: %w", word, err)
		}
	}
	return strings.Join(quoted, " "), nil
}

// Uninstall removes the hooks from a settings file, and reports whether it had any.
func (p *Program) Uninstall(file string) (bool, error) {
	if p.plugin != nil {
		if p.pluginWords(file) == nil {
			return false, nil
		}
		return true, os.Remove(file)
	}
	s, err := openSettings(file)
	if err != nil || !p.remove(s) {
		return false, err
	}
	if rest := strings.Join(strings.Fields(s.root.String()), ""); !s.linked && (rest == "{}" || p.version != 0 && rest == fmt.Sprintf(`{"version":%d}`, p.version)) {
		return true, s.delete()
	}
	return true, s.save(private)
}

// ours matches the commands that call this hook.
func (p *Program) ours() *regexp.Regexp {
	return regexp.MustCompile(`(whoasked\S* hook ` + p.Name + `\b)|( hook ` + p.Name + ` --(wait|observe)\b)`)
}

// remove takes out our entries, and each list or object that held nothing else.
func (p *Program) remove(s *settings) (found bool) {
	ours := p.ours()
	var prune func(v *hujson.Value) (emptied bool)
	prune = func(v *hujson.Value) bool {
		switch value := v.Value.(type) {
		case *hujson.Array:
			before := len(value.Elements)
			value.Elements = without(value.Elements, prune)
			return before > 0 && len(value.Elements) == 0
		case *hujson.Object:
			if command := v.Find("/command"); command != nil {
				text, _ := command.Value.(hujson.Literal)
				mine := text != nil && ours.MatchString(text.String())
				found = found || mine
				return mine
			}
			if group := v.Find("/hooks"); group != nil {
				return prune(group)
			}
			before := len(value.Members)
			value.Members = without(value.Members, func(m *hujson.ObjectMember) bool { return prune(&m.Value) })
			return before > 0 && len(value.Members) == 0
		}
		return false
	}
	if hooks := s.root.Find("/hooks"); hooks != nil && prune(hooks) {
		root := s.root.Value.(*hujson.Object)
		root.Members = slices.DeleteFunc(root.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == "hooks" })
	}
	return found
}

// without is slices.DeleteFunc for a test that may change the items it keeps.
func without[T any](items []T, drop func(*T) bool) (kept []T) {
	for _, item := range items {
		if !drop(&item) {
			kept = append(kept, item)
		}
	}
	return kept
}
