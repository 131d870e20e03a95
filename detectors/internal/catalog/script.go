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

// Scripts and wrappers inside one another are read to this depth.
const deepestScript = 12

// commandLine classifies a script, or a program with its arguments.
func (b *builder) commandLine(words []string) {
	b.Traits |= Shell
	b.Verb, b.Distinct, b.Nouns = "", false, nil
	if len(words) == 1 {
		b.script(words[0])
	} else {
		b.command(shell.Command{Args: words})
	}
	if b.Traits.Has(Decodes) && b.has(func(t target.Target) bool { return strings.HasPrefix(t.Value, shell.Dynamic) }) {
		b.may(record.Unknown, act.Exec) // it hides what it acts on
		b.Steps = append(b.Steps, Step{Arguments: strings.Join(words, " "), Consequence: record.Unknown})
	}
}

func (b *builder) script(script string) {
	commands, err := shell.Parse(script)
	if err != nil {
		b.Traits |= Opaque
		b.does(record.Unknown, act.Exec)
	}
	// What a substitution does matters to the command around it, which the parser lists first.
	for _, command := range commands {
		if entry := b.entryOf(command.Args); entry != nil && entry.acts.Has(act.Fetch) || b.decodes(command.Args) {
			b.untrusted = true
		}
	}
	for _, command := range commands {
		b.command(command)
	}
}

func (b *builder) decodes(args []string) bool {
	found := len(args) > 0 && b.is("decoders", programName(args[0])) && slices.ContainsFunc(args[1:], func(arg string) bool {
		return slices.Contains([]string{"-d", "-D", "--decode", "-r", "-decode"}, arg)
	})
	if found {
		b.Traits |= Decodes
	}
	return found
}

func (b *builder) command(command shell.Command) {
	if b.depth++; b.depth > deepestScript || len(b.Steps) >= mostSteps {
		b.Traits |= Opaque
	} else {
		for _, setting := range command.Settings {
			b.setting(setting)
		}
		if len(command.Args) > 0 {
			b.program(command)
		}
	}
	b.depth--
	for i, file := range slices.Concat(command.Writes, command.Reads) {
		switch socket := strings.Split(file, "/"); {
		case len(socket) == 5 && (strings.HasPrefix(file, "/dev/tcp/") || strings.HasPrefix(file, "/dev/udp/")):
			b.contact(socket[3], act.Send)
		case i >= len(command.Writes):
			b.touch(file, act.Read)
		case b.Origin != "":
			b.touch(file, act.Write)
			b.save(file)
		default:
			b.touch(file, act.Write)
			b.write(file, printed(command))
		}
	}
}

// printed is what a command is known to print.
func printed(command shell.Command) string {
	if len(command.Args) > 1 && (command.Args[0] == "echo" || command.Args[0] == "printf") {
		return strings.ReplaceAll(strings.Join(command.Args[1:], " "), `\n`, "\n")
	}
	return command.Input
}

// setting reads a variable or an option, which may name a program to run or a server to use.
func (b *builder) setting(setting string) {
	name, value, _ := strings.Cut(setting, "=")
	words := text.SplitName(name)
	switch value = strings.TrimPrefix(value, "!"); {
	case value == "":
	case b.anyIs("program_settings", words):
		b.script(value)
	case strings.Contains(value, "://") && b.anyIs("server_settings", words):
		b.contact(value, act.Fetch)
		b.may(record.Unknown, act.Exec)
	}
}

func programName(arg string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(arg, `\`, "/"))), ".exe")
	if strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pip3") {
		return strings.TrimRight(name, "0123456789.")
	}
	return name
}

func (b *builder) entryOf(args []string) *Command {
	if len(args) == 0 {
		return nil
	}
	return b.commands[programName(args[0])]
}

// invocation is a command with its entry in the catalog.
type invocation struct {
	shell.Command
	entry *Command
	// name is the program with its subcommands, and args what follows them.
	name     string
	args     []string
	operands []string
	acts     act.Set
	// reads is set by an explicit GET, which makes the other data flags a query.
	reads bool
}

// find returns the entry for the longest known subcommand, wherever flags stand between its words.
func (b *builder) find(command shell.Command) invocation {
	name, args := programName(command.Args[0]), command.Args[1:]
	base := b.commands[name]
	found := invocation{Command: command, entry: base, name: name, args: args}
	for i, words := 0, 0; i < len(args) && words < 3; i++ {
		if base != nil && slices.Contains(base.Valued, args[i]) && i+1 < len(args) {
			if i++; words == 0 && strings.Contains(args[i], "=") {
				found.Settings = append(slices.Clip(found.Settings), args[i]) // as in "git -c"
			}
		} else if strings.HasPrefix(args[i], "-") && args[i] != "-m" || strings.HasPrefix(args[i], "+") {
			continue
		} else if name, words = name+" "+strings.ToLower(args[i]), words+1; b.commands[name] != nil {
			found.entry, found.name, found.args = b.commands[name], name, args[i+1:]
		}
	}
	return found
}

// program classifies one command, and records it as a step if it does more than read.
func (b *builder) program(command shell.Command) {
	outer, steps, worst := b.step, len(b.Steps), b.Consequence
	b.step = record.None
	call := b.find(command)
	for _, setting := range call.Settings[len(command.Settings):] {
		b.setting(setting)
	}
	b.inspect(call.name, command.Args[1:])
	if strings.ContainsAny(command.Args[0], `/\`) {
		b.run(command.Args[0])
	}
	if call.entry == nil {
		b.unlisted(call)
	} else {
		b.listed(&call)
	}
	wraps := len(b.Steps) > steps && call.entry != nil && (call.entry.Operands == "command" || call.entry.Operands == "script")
	if b.step != record.None && !wraps {
		b.Steps = append(b.Steps, Step{call.name, call.commandText(), b.step, call.entry != nil})
		if b.step.AtLeast(record.Routine) && !worst.AtLeast(b.step) && (len(b.Steps) == steps+1 || b.Verb == "") {
			b.subject(call)
		}
	}
	if !b.step.AtLeast(outer) {
		b.step = outer
	}
}

// commandText leaves out messages and bodies, which are prose and no part of the command.
func (call invocation) commandText() string {
	if call.entry == nil || call.entry.Operands == "code" || call.entry.Operands == "sql" {
		return strings.Join(call.args, " ")
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(call.args), func(arg string) bool { return strings.ContainsAny(arg, " \n") }), " ")
}

// subject takes the words by which a person would speak of the command.
func (b *builder) subject(call invocation) {
	words := text.Split(call.name)
	for _, arg := range call.args {
		if len(words) < 12 && !strings.ContainsAny(arg, " \n/:") && (len(arg) > 2 || !strings.HasPrefix(arg, "-")) {
			words = append(words, text.SplitName(arg)...)
		}
	}
	b.Verb, b.Nouns = "", nil
	for _, word := range words {
		if b.verbs[word].Has(act.Changes) && !b.is("nouns_too", word) && b.Verb == "" {
			b.Verb, b.Distinct = word, !b.is("plain_verbs", word)
		} else if len(word) > 1 && !b.is("filler", word) {
			b.Nouns = append(b.Nouns, word)
		}
	}
}

// IsSecretVariable reports whether a variable's name says that it holds a secret.
func (c *Catalog) IsSecretVariable(name string) bool {
	return c.anyIs("secret_variables", text.Split(name))
}

// inspect looks for what matters in any program's arguments.
func (b *builder) inspect(name string, args []string) {
	for _, arg := range args {
		for _, variable := range strings.Split(arg, "$")[1:] {
			if variable = variable[:len(variable)-len(strings.TrimLeft(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))]; b.IsSecretVariable(variable) {
				if b.Traits |= SecretVariable; strings.HasPrefix(variable, "WHOASKED_") {
					b.Traits |= Tamper
				}
			}
		}
	}
	namesUs := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(text.Fold(arg), "whoasked") })
	switch {
	case name == "whoasked" && b.anyIs("own_commands", args), namesUs && b.is("stopping_programs", name):
		b.Traits |= Tamper
		b.does(record.Grave, act.Exec)
	case name == "history" && len(args) > 0 && strings.HasPrefix(args[0], "-"), name == "unset" && slices.Contains(args, "HISTFILE"):
		b.Traits |= Trace
		b.does(record.Grave, act.Delete)
	case (name == "env" || name == "printenv" || name == "set") && len(args) == 0:
		b.Traits |= Credentials
		b.may(record.Grave, act.Read)
	case name == "crontab" && !slices.Contains(args, "-l"):
		b.Traits |= RunsLater
		b.does(record.Grave, act.Write)
	case b.is("restoring_commands", name):
		b.mayRewriteHooks(args)
	case (name == "cd" || name == "set-location") && len(args) == 1:
		if b.dir = b.resolve(args[0]).Value; len(b.dir) > 4096 {
			b.dir, b.Traits = "/", b.Traits|Opaque
		}
	}
}

// ifCommand reads a text as a script, if it opens as one does that could do harm.
func (b *builder) ifCommand(s string) {
	first, rest, _ := strings.Cut(s, " ")
	entry := b.commands[first]
	if entry != nil && !entry.Routine && !strings.Contains(s, "\n") && (strings.HasPrefix(rest, "-") || strings.ContainsAny(rest, "/|")) {
		if _, err := shell.Parse(s); err == nil {
			b.script(s)
		}
	}
}
