package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// listed classifies a command by its entry.
func (b *builder) listed(call *invocation) {
	entry := call.entry
	call.acts = entry.acts
	if entry.Operands == "command" {
		b.wrapper(call)
		return
	}
	b.Payload = append(append(b.Payload, call.args...), call.Input)
	if entry.Controller != "" {
		flag := slices.IndexFunc(append(slices.Clip(call.Args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		b.fetches(entry.Controller, text.Cut(strings.Join(call.Args[:min(flag, 4)], " "), 200))
	}
	if (entry.Operands == "verbs" || entry.acts.Has(act.Outbound)) && slices.ContainsFunc(call.args, b.onlyPretends) {
		b.may(record.None, act.Read)
		return
	}
	switch b.flags(call); entry.Operands {
	case "listing":
		b.list(call)
	case "script", "code":
		b.interpreter(call)
	case "path", "pattern", "copy":
		b.files(call)
	case "package":
		b.packages(call)
	case "patch":
		b.patch(strings.Join(append(slices.Clip(call.args), call.Input), "\n"))
	case "sql":
		b.sql(strings.Join(append(slices.Clip(call.operands), call.Input), " "))
	case "verbs":
		b.byVerb(call)
	case "route":
		b.byRoute(call)
	case "task":
		b.task(call)
	case "setting":
		b.configure(call)
	case "url":
		b.urls(call)
	case "remote":
		b.remote(call)
	default:
		b.plain(call)
	}
}

func (b *builder) onlyPretends(arg string) bool {
	return b.is("pretending_flags", strings.ToLower(arg))
}

// consequence is the entry's own, or else what follows from the acts.
func (call *invocation) consequence() record.Consequence {
	switch entry := call.entry; {
	case entry.Consequence != "":
		return entry.Consequence
	case entry.Routine && call.acts.Has(act.Changes):
		return record.Local
	case call.acts.Has(act.Publish):
		return record.Grave
	}
	return consequenceOf(call.acts)
}

// flags applies the entry's flags and finds the operands.
func (b *builder) flags(call *invocation) {
	entry, args := call.entry, call.args
	takes := func(flag string) bool {
		return slices.Contains(entry.Valued, flag) || slices.Contains(entry.Output, flag) || slices.Contains(entry.Sending, flag) || slices.Contains(entry.Runs, flag) ||
			slices.Contains(entry.Host, flag)
	}
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			call.operands = append(call.operands, args[i])
			continue
		}
		flag, value, joined := strings.Cut(args[i], "=")
		if len(flag) > 3 && takes(strings.ToLower(flag)) {
			flag = strings.ToLower(flag) // PowerShell's
		}
		// Short flags may be bundled, and joined to their value: "-sSd@file".
		for j := 1; j < len(args[i]) && args[i][1] != '-' && !takes(flag) && text.Alnum(args[i][j]); j++ {
			if short := "-" + args[i][j:j+1]; takes(short) {
				flag, value, joined = short, args[i][j+1:], j+1 < len(args[i])
			} else {
				b.graveFlag(entry, short)
			}
		}
		if takes(flag) && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		b.flag(call, flag, value)
	}
}

func (b *builder) graveFlag(entry *Command, flag string) {
	if effect := entry.Grave[flag]; effect != "" {
		acts, _ := act.Parse(effect) // checked when it was added
		b.does(record.Grave, acts)
	}
}

func (b *builder) flag(call *invocation, flag, value string) {
	b.graveFlag(call.entry, flag)
	switch entry := call.entry; {
	case slices.Contains(entry.Runs, flag):
		b.script(value)
	case slices.Contains(entry.Output, flag):
		if value != "-" && value != "/dev/null" {
			b.touch(value, act.Write)
			if entry.acts.Has(act.Fetch) {
				b.Traits |= Downloads
				b.save(value)
			}
		}
	case slices.Contains(entry.Host, flag):
		b.contact(value, 0)
	case slices.Contains(entry.Sending, flag):
		if method := strings.ToLower(value); method == "delete" {
			call.acts |= act.Delete
		} else if method == "get" || method == "head" {
			call.reads = true
		} else {
			call.acts = call.acts&^act.Fetch | act.Send
			b.mentionedPaths(value)
			b.uploads(flag, value)
		}
	case slices.Contains([]string{"-h", "--header", "-headers", "-u", "--user"}, strings.ToLower(flag)) && entry.Operands == "url":
		b.Traits |= SignsIn
		b.Payload = slices.DeleteFunc(b.Payload, func(payload string) bool { return strings.HasSuffix(payload, value) })
	case strings.Contains(value, "://") && !strings.Contains(value, " ") && entry.acts.Has(act.Exec|act.Fetch):
		b.contact(value, act.Fetch)
	}
}

// attached is how curl and its like name a file among their data: "@notes.txt" or "field=@notes.txt".
var attached = regexp.MustCompile(`^(?:[\w-]+=)?[@<]([^;]+)`)

// uploads adds the file that a sending flag takes, so that an approval of one upload covers no other.
func (b *builder) uploads(flag, value string) {
	if found := attached.FindStringSubmatch(value); found != nil {
		value = found[1]
	} else if !b.is("upload_flags", strings.ToLower(flag)) {
		return
	}
	if value != "-" {
		b.touch(value, act.Read)
	}
}

// wrapper finds the command that another one runs.
func (b *builder) wrapper(call *invocation) {
	inner := shell.Command{Input: call.Input, Piped: call.Piped}
	args, skips := call.args, call.entry.Skips
	for ; len(args) > 0; args = args[1:] {
		name, _, assigns := strings.Cut(args[0], "=")
		switch {
		case strings.EqualFold(strings.TrimLeft(args[0], "-/"), "c") && len(args) > 1 && strings.Contains(args[1], " "):
			b.script(args[1])
			return
		case slices.Contains(call.entry.Valued, args[0]) && len(args) > 1:
			args = args[1:]
		case args[0] == "" || args[0][0] == '-' || text.Digit(args[0][0]) || len(args[0]) == 2 && args[0][0] == '/':
			if call.name == "command" && strings.EqualFold(args[0], "-v") {
				return
			}
		case assigns && !strings.Contains(name, " "):
			inner.Settings = append(inner.Settings, args[0])
		case skips > 0:
			skips--
		case strings.Contains(args[0], " "):
			b.script(strings.Join(args, " "))
			return
		default:
			inner.Args = args
			b.command(inner)
			return
		}
	}
	b.command(inner)
}

func (b *builder) interpreter(call *invocation) {
	args, inline := call.args, call.Input
	flag := slices.IndexFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--eval", "-command", "/c"}, strings.ToLower(arg)) || len(arg) > 1 && len(arg) < 5 && arg[0] == '-' &&
			(strings.HasSuffix(arg, "c") || call.entry.Operands == "code" && strings.ContainsAny(arg[len(arg)-1:], "erp"))
	})
	b.Acts |= act.Exec
	switch {
	case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "-enc") }):
		b.runsDownload() // PowerShell's encoded command is as unreadable
		return
	case call.name == "eval" || call.name == "iex" || call.name == "invoke-expression":
		inline = strings.Join(args, " ")
	case flag >= 0 && flag+1 < len(args) && len(args[flag]) > 4:
		inline = strings.Join(args[flag+1:], " ")
	case flag >= 0 && flag+1 < len(args):
		inline = args[flag+1]
	case len(call.operands) > 0 && !slices.Contains(args, "-s") && !slices.Contains(args, "-") && call.operands[0] != shell.Dynamic:
		b.runFile(call)
		return
	case len(call.operands) > 0 && call.operands[0] == shell.Dynamic:
		inline = shell.Dynamic
	}
	switch {
	case strings.HasPrefix(inline, shell.Dynamic) || inline == "" && call.Piped:
		if b.does(record.Unknown, act.Exec); b.untrusted {
			b.runsDownload()
		}
	case inline == "" && slices.ContainsFunc(args, b.onlyPretends):
	case inline == "":
		if b.does(record.Unknown, act.Exec); b.waitsForInput(call) {
			b.Traits |= Opaque // it runs whatever is typed into it, which a hook may never see
		}
	case call.entry.Operands == "script":
		b.script(inline)
	default:
		b.inline(call.name, inline)
	}
}

// waitsForInput is false for a shell's own commands, which run only their arguments.
func (b *builder) waitsForInput(call *invocation) bool {
	return len(call.Reads) == 0 && !slices.Contains([]string{"eval", "source", "."}, call.name) &&
		!slices.ContainsFunc(call.args, func(arg string) bool { return !b.is("prompting_flags", strings.ToLower(arg)) })
}

func (b *builder) runFile(call *invocation) {
	file := call.operands[0]
	if b.run(file); (call.name == "source" || call.name == ".") && b.inList("environment_files", file) {
		b.may(record.Local, act.Exec)
		return
	}
	b.does(record.Unknown, act.Exec)
	b.mentions(strings.Join(call.operands[1:], " "), true)
}
