package catalog

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

func (b *builder) files(call *invocation) {
	operands, acts := call.operands, call.acts
	if call.entry.Operands == "pattern" && len(operands) > 0 {
		if strings.Contains(operands[0], "system(") {
			b.inline(call.name, operands[0])
		}
		if written := sedWrite.FindStringSubmatch(operands[0]); written != nil && call.name == "sed" {
			b.touch(written[1], act.Write)
		}
		operands = operands[1:]
	}
	switch {
	case call.name == "sed" && slices.ContainsFunc(call.args, func(arg string) bool { return strings.HasPrefix(arg, "-i") || arg == "--in-place" }):
		acts, operands = act.Write, slices.DeleteFunc(slices.Clone(operands), isSedScript)
	case call.name == "find":
		operands = b.search(call.args)
	case len(operands) == 0 && call.Piped && acts.Has(act.Delete):
		b.Traits |= Erases
		b.does(record.Unknown, acts)
	case call.entry.Operands == "copy":
		b.copy(call)
		return
	}
	b.Acts |= acts
	for _, operand := range operands {
		if b.touch(operand, acts); acts == act.Write && b.Origin != "" && call.Piped {
			b.save(operand)
		} else if acts == act.Write {
			b.write(operand, cmp.Or(call.Input, strings.Join(call.args, " ")))
		}
	}
}

// list reads a command that shows the names and sizes of files. Those are no secret, whatever the files hold.
func (b *builder) list(call *invocation) {
	for _, operand := range call.operands {
		if traits, _ := b.pathTraits(operand, act.Read); traits == Credentials {
			b.add(b.resolve(operand))
		} else {
			b.touch(operand, act.Read)
		}
	}
}

// sedWrite finds the file of sed's command or flag "w".
var sedWrite = regexp.MustCompile(`(?:^|[;{/|$\d])[gpI]*w +([^\s;}]*[^\s;}/|])$`)

func isSedScript(arg string) bool {
	return len(arg) > 3 && (arg[0] == 's' && !text.Alnum(arg[1]) || arg[0] == '/' && strings.ContainsAny(arg, `^$*\{ `) || strings.HasSuffix(arg, "/d"))
}

// search reads the arguments of find, and returns the folders that it walks.
func (b *builder) search(args []string) (folders []string) {
	folders = args[:max(0, slices.IndexFunc(append(slices.Clip(args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") }))]
	found := append(slices.Clip(folders), ".")[0] + "/{}"
	if i := slices.Index(args, "-name"); i >= 0 && i+1 < len(args) {
		found = path.Dir(found) + "/" + args[i+1]
	}
	if run := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-exec") || strings.HasPrefix(arg, "-ok") }); run >= 0 {
		var inner []string
		for _, arg := range args[run+1:] {
			if arg == ";" || arg == "+" {
				break
			}
			inner = append(inner, strings.ReplaceAll(arg, "{}", found))
		}
		b.command(shell.Command{Args: inner})
	} else if slices.Contains(args, "-delete") {
		b.touch(found, act.Delete)
	}
	return folders
}

func (b *builder) copy(call *invocation) {
	for i, operand := range call.operands {
		host, _, remote := strings.Cut(operand, ":")
		switch last := i == len(call.operands)-1; {
		case remote && len(host) > 1 && !strings.Contains(host, "/"):
			if !strings.Contains(operand, "://") {
				operand = host
			}
			b.contact(operand, map[bool]act.Set{true: act.Send, false: act.Fetch}[last])
		case last:
			b.touch(operand, act.Write)
			if made := b.made(b.resolve(call.operands[0]).Value); made != nil {
				copied := *made
				copied.Name = b.absolute(b.resolve(operand).Value)
				b.remember(copied)
			}
		case call.name == "mv":
			b.touch(operand, act.Write)
			traits, _ := b.pathTraits(operand, act.Read)
			b.Traits |= traits
		default:
			b.touch(operand, act.Read)
		}
	}
}

// packages reads an install. With no package named, it installs what the project already lists.
func (b *builder) packages(call *invocation) {
	runs := call.entry.Skips > 0 // "npx" runs its first operand, and the rest are that program's
	if runs && b.entryOf(call.operands) != nil {
		b.command(shell.Command{Args: call.args[slices.Index(call.args, call.operands[0]):], Input: call.Input, Piped: call.Piped})
		return
	}
	b.may(record.Local, act.Exec)
	for i, operand := range call.operands {
		switch prefix, rest, hosted := strings.Cut(operand, ":"); {
		case runs && i > 0:
			b.mentions(operand, true)
		case strings.Contains(operand, "://"):
			b.contact(strings.TrimPrefix(operand, "git+"), act.Fetch)
			b.runsDownload()
		case hosted && b.is("forges", prefix):
			b.add(target.Target{Kind: target.Package, Value: rest, Raw: operand})
			b.runsDownload()
		case operand != "" && operand[0] != '.' && !isAnchored(operand):
			b.may(record.Unknown, act.Exec)
			b.add(target.Target{Kind: target.Package, Value: operand[:1+strings.IndexAny(operand[1:]+"@", "@=<>~[")], Raw: operand})
		}
	}
}

func (b *builder) urls(call *invocation) {
	if call.acts.Has(act.Delete) {
		call.acts = act.Send | act.Delete
	}
	before := len(b.Targets)
	for _, operand := range call.operands {
		if strings.ContainsAny(operand, ".:$") || operand == "localhost" || strings.Trim(operand, "0123456789") == "" && len(operand) > 7 {
			if b.contact(operand, call.acts); call.name == "wget" || slices.ContainsFunc(call.args, savesByName) {
				b.save(path.Base(operand))
			}
		}
	}
	if len(b.Targets) == before && call.acts.Has(act.Send) && !b.has(target.Target.IsWeb) {
		b.does(record.Outward, call.acts)
	}
	if staysHere(call.operands) {
		b.Payload = slices.DeleteFunc(b.Payload, func(payload string) bool { return slices.Contains(call.args, payload) })
	}
}

// staysHere reports whether all of a command's addresses are this machine, so that what it sends leaves with no other command.
func staysHere(operands []string) bool {
	return len(operands) > 0 && !slices.ContainsFunc(operands, func(operand string) bool {
		return slices.ContainsFunc(target.ParseURL(operand), func(t target.Target) bool { return !target.Loopback(t.Host) })
	})
}

func savesByName(arg string) bool {
	return arg == "--remote-name" || len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.Contains(arg, "O")
}

// remote reads a git command that talks to another repository, or sets one.
func (b *builder) remote(call *invocation) {
	if call.acts.Has(act.Publish) && slices.ContainsFunc(call.operands, func(ref string) bool { return strings.HasPrefix(ref, ":") }) {
		b.does(record.Grave, act.Delete)
	}
	i := slices.IndexFunc(call.operands, func(operand string) bool { return remoteURL(operand) != "" })
	if i < 0 {
		name := append(slices.Clip(call.operands), "origin")[0]
		if made := b.findMade(func(m Made) bool { return m.Name == "remote:"+name }); made != nil && call.acts.Has(act.Publish) {
			b.use(*made)
		}
		if call.acts.Has(act.Publish) {
			b.does(record.Routine, call.acts)
		} else {
			b.may(record.Local, call.acts)
		}
		return
	}
	returns, origin, url := b.Returns, b.Origin, remoteURL(call.operands[i])
	switch {
	case call.acts.Has(act.Write):
		b.contact(url, 0)
		b.may(record.Outward, act.Publish)
		for _, t := range target.ParseURL(url) {
			b.remember(Made{Name: "remote:" + call.operands[0], Consequence: record.Outward, Acts: act.Publish, Targets: []MadeTarget{{t.Kind, t.Value, t.Host}}})
		}
	case call.acts.Has(act.Publish):
		b.contact(url, call.acts)
	default:
		b.contact(url, call.acts)
		b.Traits |= Downloads
		b.may(record.Unknown, act.Write)
		if call.name == "git clone" {
			b.save(strings.TrimSuffix(append(slices.Clip(call.operands[i+1:]), path.Base(url))[0], ".git"))
		}
	}
	b.Returns, b.Origin = returns, origin // git prints its own words
}

func remoteURL(operand string) string {
	if user, rest, scp := strings.Cut(operand, "@"); scp && strings.Contains(rest, ":") && !strings.ContainsAny(user, "/:") {
		return strings.Replace(rest, ":", "/", 1)
	} else if strings.Contains(operand, "://") && !strings.HasPrefix(operand, "file:") {
		return operand
	}
	return ""
}

// plain reads a command whose operands are hosts, mail addresses, names or nothing of note.
func (b *builder) plain(call *invocation) {
	consequence := call.consequence()
	for i, operand := range call.operands {
		switch call.entry.Operands {
		case "host":
			if i == 0 {
				b.contact(operand, call.acts)
			} else if call.acts.Has(act.Exec) {
				b.ifCommand(strings.Join(call.operands[1:], " "))
				return
			}
		case "email":
			b.add(target.ParseEmails(operand)...)
			consequence = record.Outward
		case "name":
			b.add(target.Target{Kind: target.Name, Value: operand, Raw: operand, Routine: call.entry.Routine})
			b.mentionedPaths(operand)
		}
	}
	switch {
	case call.entry.Operands == "host" && len(call.operands) > 0:
	case call.acts == act.Read && consequence == record.Grave:
		b.Traits |= Credentials
		b.may(consequence, call.acts)
	case call.acts == act.Delete && consequence == record.Local:
		b.Traits |= Erases
		b.may(consequence, act.Write)
	default:
		b.does(consequence, call.acts)
	}
}
