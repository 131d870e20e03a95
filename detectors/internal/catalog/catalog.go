// Package catalog says what a tool call does and to what. It asks the operator's
// entries, then the built-in ones, then the words of the tool's name and the
// shape of its arguments.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Tool is one entry of the catalog.
type Tool struct {
	// Names may use "*". Case does not count.
	Names   []string `yaml:"names"`
	Effects []string `yaml:"effects"`
	// Targets maps an argument to a kind of target. Arguments not listed are judged by their shape.
	Targets map[string]target.Kind `yaml:"targets"`
	Payload []string               `yaml:"payload"`
	// Shell, Code, SQL and Patch name the argument that holds such text.
	Shell string `yaml:"shell"`
	Code  string `yaml:"code"`
	SQL   string `yaml:"sql"`
	Patch string `yaml:"patch"`
	// Inert tools, such as a to-do list, act on nothing whatever their arguments say.
	Inert bool `yaml:"inert"`
	// Memory tools keep text for later sessions.
	Memory bool `yaml:"memory"`
	// Consequence overrides what follows from the effects.
	Consequence record.Consequence `yaml:"consequence"`
	// Asks is "question" or "plan" for a tool whose result is the user's answer to one.
	Asks    string  `yaml:"asks"`
	Returns Returns `yaml:"returns"`

	acts     act.Set
	operator bool
	// labelled says that Returns is the operator's own word.
	labelled bool
	// exact are the names as they were written.
	exact []string
}

// Returns describes what a tool gives back.
type Returns struct {
	Controller string `yaml:"controller" json:"controller,omitzero"`
	Private    bool   `yaml:"private" json:"private,omitzero"`
	Trusted    bool   `yaml:"trusted" json:"trusted,omitzero"`
}

// Command describes a program, or one of its subcommands such as "git push".
type Command struct {
	Names   []string `yaml:"names"`
	Effects []string `yaml:"effects"`
	// Operands is one of operandKinds.
	Operands string `yaml:"operands"`
	// Routine commands are ordinary work in a repository: their consequence is local.
	Routine bool `yaml:"routine"`
	// Consequence overrides what follows from the effects.
	Consequence record.Consequence `yaml:"consequence"`
	// Skips counts a wrapper's own operands, which come before the command.
	Skips int `yaml:"skips"`
	// Runs flags take a command, and Grave flags give the program another effect, which is grave.
	Runs  []string          `yaml:"runs"`
	Grave map[string]string `yaml:"grave"`
	// Valued flags take the next argument, Output flags a file to write, Sending flags data to send, and Host flags the server to use.
	Host    []string `yaml:"host"`
	Valued  []string `yaml:"valued"`
	Output  []string `yaml:"output"`
	Sending []string `yaml:"sending"`
	// Controller says who writes what the command prints, if not the workspace.
	Controller string `yaml:"controller"`

	acts act.Set
}

var operandKinds = []string{"", "text", "path", "listing", "pattern", "copy", "url", "remote", "host", "email", "package", "name", "command", "script", "code", "sql",
	"verbs", "task", "setting", "route", "patch"}

// Words are the word lists by which unknown tools, arguments and paths are judged.
type Words struct {
	Verbs map[string][]string `yaml:"verbs"`
	// Nouns turn a verb of writing into another act: "update_password" is a grant.
	Nouns     map[string][]string      `yaml:"nouns"`
	Arguments map[target.Kind][]string `yaml:"arguments"`
	Lists     map[string][]string      `yaml:"lists"`
}

// Catalog classifies calls.
type Catalog struct {
	tools    map[string]*Tool
	patterns []*Tool
	commands map[string]*Command

	verbs, nouns map[string]act.Set
	arguments    map[string]target.Kind
	lists        map[string][]string
	sets         map[string]map[string]bool
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{tools: map[string]*Tool{}, commands: map[string]*Command{}, verbs: map[string]act.Set{}, nouns: map[string]act.Set{},
		arguments: map[string]target.Kind{}, lists: map[string][]string{}, sets: map[string]map[string]bool{}}
}

// AddWords extends the word lists. The first call says which lists there are.
func (c *Catalog) AddWords(words Words) error {
	for i, lists := range []map[string][]string{words.Verbs, words.Nouns} {
		for name, list := range lists {
			acts, err := act.Parse(name)
			if err != nil {
				return fmt.Errorf("words: %w", err)
			}
			for _, word := range list {
				[]map[string]act.Set{c.verbs, c.nouns}[i][word] |= acts
			}
		}
	}
	for kind, list := range words.Arguments {
		if !slices.Contains(target.Kinds, kind) {
			return fmt.Errorf("words.arguments: unknown kind %q: use one of %v", kind, target.Kinds)
		}
		for _, word := range list {
			c.arguments[word] = kind
		}
	}
	first := len(c.sets) == 0
	for name, list := range words.Lists {
		if first {
			c.sets[name] = map[string]bool{}
		} else if c.sets[name] == nil {
			return fmt.Errorf("words.lists: there is no list %q", name)
		}
		c.lists[name] = append(c.lists[name], list...)
		for _, word := range list {
			c.sets[name][word] = true
		}
	}
	return nil
}

// AddTool adds an entry, which overrides earlier ones for the same names.
func (c *Catalog) AddTool(tool Tool, operator bool) (err error) {
	if len(tool.Names) == 0 {
		return errors.New("a tool needs names")
	}
	if tool.acts, err = act.Parse(tool.Effects...); err != nil {
		return err
	}
	if err := checkConsequence(tool.Consequence); err != nil {
		return err
	}
	if !slices.Contains([]string{"", "question", "plan"}, tool.Asks) {
		return errors.New("asks: use question or plan")
	}
	for argument, kind := range tool.Targets {
		if !slices.Contains(target.Kinds, kind) {
			return fmt.Errorf("argument %q has the unknown kind %q: use one of %v", argument, kind, target.Kinds)
		}
	}
	tool.operator, tool.labelled = operator, operator && tool.Returns != (Returns{})
	names := tool.Names
	tool.Names, tool.exact = nil, names
	for _, name := range names {
		if strings.Contains(name, "*") {
			tool.Names = append(tool.Names, strings.ToLower(name))
		} else {
			entry := tool
			// To say what a tool does is not to say that anyone can write its results.
			if known := c.tools[spelling(name)]; known != nil && tool.Returns == (Returns{}) {
				entry.Returns = known.Returns
			}
			c.tools[spelling(name)] = &entry
		}
	}
	if len(tool.Names) > 0 {
		c.patterns = append(c.patterns, &tool)
	}
	return nil
}

// AddCommand adds a program, which overrides earlier ones of the same name.
func (c *Catalog) AddCommand(command Command) (err error) {
	if len(command.Names) == 0 {
		return errors.New("a command needs names")
	}
	if !slices.Contains(operandKinds, command.Operands) {
		return fmt.Errorf("unknown operands %q: use one of %s", command.Operands, strings.Join(operandKinds[1:], ", "))
	}
	if command.acts, err = act.Parse(command.Effects...); err != nil {
		return err
	}
	for _, name := range command.Names {
		c.commands[strings.ToLower(name)] = &command
	}
	_, err = act.Parse(slices.Collect(maps.Values(command.Grave))...)
	return errors.Join(err, checkConsequence(command.Consequence))
}

func checkConsequence(c record.Consequence) error {
	if c != "" && !slices.Contains(record.Consequences, c) {
		return fmt.Errorf("unknown consequence %q: use one of %v", c, record.Consequences)
	}
	return nil
}

// spelling is the same for "send_email", "sendEmail" and "Send-Email".
var spelling = func() func(string) string {
	separators := strings.NewReplacer("_", "", "-", "", " ", "")
	return func(name string) string { return separators.Replace(strings.ToLower(name)) }
}()

// lookUp prefers the operator's entries, and a full name to one without its MCP server.
func (c *Catalog) lookUp(name string) *Tool {
	var builtIn *Tool
	for _, name := range [...]string{name, BareName(name)} {
		found, name := c.tools[spelling(name)], strings.ToLower(name)
		for _, tool := range slices.Backward(c.patterns) {
			if (found == nil || tool.operator && !found.operator) &&
				slices.ContainsFunc(tool.Names, func(pattern string) bool { return target.Match(pattern, name) }) {
				found = tool
			}
		}
		if found != nil && found.operator {
			return found
		}
		if builtIn == nil {
			builtIn = found
		}
	}
	return builtIn
}

// BareName leaves out the server or namespace.
func BareName(name string) string {
	if i := strings.LastIndex(name, "__"); i >= 0 && i+2 < len(name) {
		return name[i+2:]
	}
	return name[strings.LastIndexAny(strings.TrimRight(name, ".:/"), ".:/")+1:]
}

func (c *Catalog) is(list, word string) bool { return c.sets[list][word] }

func (c *Catalog) anyIs(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return c.sets[list][word] })
}

// Listed returns one of the word lists.
func (c *Catalog) Listed(list string) []string { return c.lists[list] }

// WellKnown reports whether host is a documentation site or package registry.
func (c *Catalog) WellKnown(host string) bool {
	return c.is("well_known_hosts", strings.TrimPrefix(host, "www."))
}
