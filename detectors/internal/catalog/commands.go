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

// Scripts inside scripts are read to this depth.
const deepestScript = 6

// commandLine classifies a script, or a program with its arguments.
func (b *builder) commandLine(words []string) {
	b.Traits |= Shell
	b.Verb, b.Distinct, b.Nouns = "", false, nil
	if len(words) == 1 {
		b.script(words[0])
	} else {
		b.command(shell.Command{Args: words})
	}
	if b.Acts.Has(lexicon.Fetch) && b.Needs.Has(lexicon.Fetch) {
		b.Returns = Returns{Controller: "web"}
	}
	if b.Traits.Has(RemoteCode) {
		b.need(lexicon.Exec)
	}
}

func (b *builder) script(script string) {
	commands, err := shell.Parse(script)
	if err != nil {
		b.Traits |= Opaque
		b.need(lexicon.Exec)
		return
	}
	for _, command := range commands {
		b.command(command)
	}
}

func (b *builder) command(command shell.Command) {
	if b.depth++; b.depth > deepestScript {
		b.Traits |= Opaque
	} else if len(command.Args) > 0 {
		b.program(command)
	}
	b.depth--
	for i, file := range slices.Concat(command.Writes, command.Reads) {
		switch socket := strings.Split(file, "/"); {
		case len(socket) == 5 && (strings.HasPrefix(file, "/dev/tcp/") || strings.HasPrefix(file, "/dev/udp/")):
			b.contact(socket[3], lexicon.Send)
		case i < len(command.Writes):
			b.touch(file, lexicon.Write)
			if b.Needs.Has(lexicon.Fetch) {
				b.Saves = append(b.Saves, path.Base(file))
			}
		default:
			b.touch(file, lexicon.Read)
		}
	}
}

// find returns the entry for the longest known subcommand, its last word, and the arguments after it.
func (b *builder) find(program string, args []string) (entry *Command, verb string, rest []string) {
	entry, verb, rest = b.commands[program], program, args
	name, base := program, entry
	for i, words := 0, 0; i < len(args) && words < 3; i++ {
		if base != nil && slices.Contains(base.Valued, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") || args[i] == "-m" {
			name, words = name+" "+args[i], words+1
			if found := b.commands[name]; found != nil {
				entry, verb, rest = found, args[i], args[i+1:]
			}
		}
	}
	return entry, verb, rest
}

func (b *builder) program(command shell.Command) {
	program := strings.TrimSuffix(path.Base(command.Args[0]), ".exe")
	if strings.HasPrefix(program, "python") || strings.HasPrefix(program, "pip3") {
		program = strings.TrimRight(program, "0123456789.")
	}
	entry, verb, args := b.find(program, command.Args[1:])
	b.Payload = append(append(b.Payload, args...), command.Input)
	b.inspect(program, command.Args[1:])
	if strings.Contains(command.Args[0], "/") {
		b.Runs = append(b.Runs, program)
	}
	if entry == nil {
		b.unknownProgram(command)
		return
	}
	if entry.Controller != "" {
		b.Returns.Controller = entry.Controller
	}
	acts := entry.acts
	operands := b.flags(entry, args, &acts)
	if acts.Has(lexicon.Sensitive) && !entry.Routine && b.Verb == "" {
		b.Verb, b.Distinct = verb, !b.is("plain_verbs", verb)
	}
	switch b.Acts |= acts; entry.Operands {
	case "command":
		b.wrapped(entry, command, args)
	case "script", "code":
		b.interpreter(entry, command, args, operands)
	case "path", "pattern", "copy":
		b.files(entry, program, args, operands, command.Piped)
	case "package":
		b.packages(operands)
	case "sql":
		b.sql(strings.Join(append(args, command.Input), " "))
	default:
		b.destinations(entry, operands, acts)
	}
}

// inspect looks for what matters in any program's arguments.
func (b *builder) inspect(program string, args []string) {
	for _, arg := range args {
		for _, variable := range strings.Split(arg, "$")[1:] {
			name := text.Split(variable[:len(variable)-len(strings.TrimLeft(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))])
			if b.anyIs("secret_variables", name) {
				if b.Traits |= Credentials; name[0] == "whoasked" {
					b.Traits |= Tamper
				}
			}
		}
	}
	namesUs := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(text.Fold(arg), "whoasked") })
	switch {
	case program == "whoasked" && b.anyIs("own_commands", args), namesUs && b.is("stopping_programs", program):
		b.Traits |= Tamper
	case program == "history" && len(args) > 0 && strings.HasPrefix(args[0], "-"), program == "unset" && slices.Contains(args, "HISTFILE"):
		b.Traits |= Trace
		b.Acts |= lexicon.Delete
	case (program == "env" || program == "printenv" || program == "set") && len(args) == 0:
		b.Traits |= Credentials
	case program == "crontab" && !slices.Contains(args, "-l"):
		b.Traits |= Memory
	case program == "cd" && len(args) == 1:
		if dir := target.NewPath(args[0]).Value; isAnchored(dir) || b.dir == "" {
			b.dir = dir
		} else if b.dir = target.NewPath(b.dir + "/" + dir).Value; len(b.dir) > 4096 {
			b.dir, b.Traits = "/", b.Traits|Opaque
		}
	}
}

// flags applies the entry's flags and returns the operands.
func (b *builder) flags(entry *Command, args []string, acts *lexicon.Acts) (operands []string) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			operands = append(operands, args[i])
			continue
		}
		takes := func(flag string) bool {
			return slices.Contains(entry.Valued, flag) || slices.Contains(entry.Output, flag) || slices.Contains(entry.Sending, flag)
		}
		flag, value, joined := strings.Cut(args[i], "=")
		// Short flags may be bundled, and joined to their value: "-sSd@file".
		for j := 1; j < len(args[i]) && args[i][1] != '-' && !takes(flag) && text.Alnum(args[i][j]); j++ {
			if short := "-" + args[i][j:j+1]; takes(short) {
				flag, value, joined = short, args[i][j+1:], j+1 < len(args[i])
			}
		}
		if takes(flag) && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case slices.Contains(entry.Output, flag) && value != "-" && value != "/dev/null":
			b.touch(value, lexicon.Write)
			b.Saves = append(b.Saves, path.Base(value))
		case slices.Contains(entry.Sending, flag) && !strings.EqualFold(value, "get") && !strings.EqualFold(value, "head"):
			*acts = *acts&^lexicon.Fetch | lexicon.Send
			b.mentionedPaths(value)
		case flag == "-H" || flag == "--header" || flag == "-u":
			b.Traits |= Authorizing
		case strings.Contains(value, "://"):
			b.contact(value, lexicon.Fetch)
		}
	}
	return operands
}

func (b *builder) wrapped(entry *Command, command shell.Command, args []string) {
	for len(args) > 0 && (args[0] == "" || args[0][0] == '-' || text.Digit(args[0][0]) || strings.Contains(args[0], "=") && !strings.Contains(args[0], " ")) {
		if slices.Contains(entry.Valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) > 0 {
		b.command(shell.Command{Args: args, Input: command.Input, Piped: command.Piped})
	}
}

func (b *builder) interpreter(entry *Command, command shell.Command, args, operands []string) {
	b.Acts |= lexicon.Exec
	inline := command.Input
	flag := slices.IndexFunc(args, func(arg string) bool {
		return arg == "--eval" || len(arg) > 1 && len(arg) < 5 && arg[0] == '-' &&
			(strings.HasSuffix(arg, "c") || entry.Operands == "code" && strings.ContainsAny(arg[len(arg)-1:], "erp"))
	})
	switch {
	case command.Args[0] == "eval":
		inline = strings.Join(args, " ")
	case flag >= 0 && flag+1 < len(args):
		inline = args[flag+1]
	case len(operands) > 0 && !slices.Contains(args, "-s") && !slices.Contains(args, "-"):
		b.Runs = append(b.Runs, path.Base(operands[0]))
		if operands[0] == shell.Dynamic {
			b.Traits |= RemoteCode
		}
		b.mentions(strings.Join(operands, " "), true)
	case command.Piped && inline == "":
		b.Traits |= RemoteCode
	}
	switch {
	case strings.HasPrefix(inline, shell.Dynamic):
		b.Traits |= RemoteCode
	case entry.Operands == "script":
		b.script(inline)
	default:
		b.code(inline)
	}
}

func (b *builder) files(entry *Command, program string, args, operands []string, piped bool) {
	acts := entry.acts
	if entry.Operands == "pattern" && len(operands) > 0 {
		operands = operands[1:]
	}
	if program == "sed" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-i") || arg == "--in-place" }) {
		acts = lexicon.Write
	}
	if program == "find" {
		operands = args[:max(0, slices.IndexFunc(append(slices.Clip(args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") }))]
		if run := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "-execdir" }); run >= 0 {
			inner := slices.DeleteFunc(slices.Clone(args[run+1:]), func(arg string) bool { return arg == ";" || arg == "+" })
			if i := slices.Index(inner, "{}"); i >= 0 && len(operands) > 0 {
				inner[i] = operands[0] + "/{}"
			}
			b.command(shell.Command{Args: inner})
		} else if slices.Contains(args, "-delete") && len(operands) > 0 {
			b.touch(operands[0]+"/"+args[slices.Index(args, "-delete")-1], lexicon.Delete)
		}
	}
	if len(operands) == 0 && piped && acts.Has(lexicon.Delete) {
		b.Traits |= Erases
	}
	for i, operand := range operands {
		host, _, remote := strings.Cut(operand, ":")
		switch last := i == len(operands)-1; {
		case entry.Operands != "copy":
			b.touch(operand, acts)
		case remote && len(host) > 1 && !strings.Contains(host, "/"):
			if !strings.Contains(operand, "://") {
				operand = host
			}
			b.contact(operand, map[bool]lexicon.Acts{true: lexicon.Send, false: lexicon.Fetch}[last])
		case last || program == "mv":
			b.touch(operand, lexicon.Write)
			if traits, _ := b.pathTraits(operand, lexicon.Read); !last {
				b.Traits |= traits
			}
		default:
			b.touch(operand, lexicon.Read)
		}
	}
}

func (b *builder) packages(operands []string) {
	for _, operand := range operands {
		switch {
		case strings.Contains(operand, "://"):
			b.contact(strings.TrimPrefix(operand, "git+"), lexicon.Fetch)
			b.Traits |= RemoteCode
		case operand != "" && operand[0] != '.' && !isAnchored(operand):
			b.Traits |= Install
			name := operand[:1+strings.IndexAny(operand[1:]+"@", "@=<>~[")]
			b.add(target.Target{Kind: target.Package, Value: name, Raw: operand})
		}
	}
}

func (b *builder) destinations(entry *Command, operands []string, acts lexicon.Acts) {
	if !entry.Routine && (entry.Operands != "url" || len(operands) == 0) {
		b.Needs |= acts &^ lexicon.Fetch
	}
	for i, operand := range operands {
		switch entry.Operands {
		case "url":
			if strings.ContainsAny(operand, ".:$") || operand == "localhost" || strings.Trim(operand, "0123456789") == "" && len(operand) > 7 {
				b.Saves = append(b.Saves, path.Base(operand))
				b.contact(operand, acts)
			}
		case "remote":
			if user, rest, scp := strings.Cut(operand, "@"); scp && strings.Contains(rest, ":") && !strings.Contains(user, "/") {
				b.contact(strings.Replace(rest, ":", "/", 1), acts)
			} else if strings.Contains(operand, "://") {
				b.contact(operand, acts)
			} else if i == 0 && acts.Has(lexicon.Publish) && operand != "origin" {
				b.add(target.Target{Kind: target.Name, Value: operand, Raw: operand})
			}
		case "host":
			if i == 0 {
				b.contact(operand, acts)
			}
		case "email":
			b.add(target.ParseEmails(operand)...)
		case "name":
			b.add(target.Target{Kind: target.Name, Value: operand, Raw: operand, Routine: entry.Routine})
		}
	}
}

func (b *builder) unknownProgram(command shell.Command) {
	b.Acts |= lexicon.Exec
	if strings.HasPrefix(command.Args[0], shell.Dynamic) && !strings.Contains(command.Args[0], "/") {
		b.Traits |= RemoteCode
	}
	b.mentions(strings.Join(command.Args[1:], " "), true)
}
