package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/shell"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// unlisted judges a program that is not known to be harmless. It may be a wrapper too.
func (b *builder) unlisted(call invocation) {
	if verb, _, isCmdlet := strings.Cut(call.name, "-"); isCmdlet && b.verbs[verb] != 0 && call.Args[0][0] <= 'Z' {
		call.entry, call.args = &Command{Consequence: record.Unknown}, call.Args
		b.byVerb(&call)
		return
	}
	b.Payload = append(append(b.Payload, call.args...), call.Input)
	if strings.HasPrefix(call.Args[0], shell.Dynamic) && !strings.Contains(call.Args[0], "/") && b.untrusted {
		b.runsDownload()
	}
	b.does(record.Unknown, act.Exec)
	for i, arg := range call.args {
		if inner := (shell.Command{Args: call.args[i:], Input: call.Input, Piped: call.Piped}); b.isWrapped(inner) {
			b.mentions(strings.Join(call.args[:i], " "), true)
			b.command(inner)
			return
		}
		b.ifCommand(arg)
	}
	b.mayRewriteHooks(call.args)
	if b.mentions(strings.Join(b.withoutMessages(call.args), " "), true); b.has(target.Target.IsRemote) && b.isFedCredentials(call) {
		b.does(record.Outward, act.Send)
	}
}

// isFedCredentials reports whether a program gets a file of secrets as its input or an attachment. A flag's may only sign it in.
func (b *builder) isFedCredentials(call invocation) bool {
	fed := slices.Clone(call.Reads)
	for _, arg := range call.args {
		if _, file, found := strings.Cut(arg, "@"); found {
			fed = append(fed, file)
		}
	}
	return call.Piped && b.Traits.Has(Credentials) || slices.ContainsFunc(fed, func(file string) bool {
		traits, _ := b.pathTraits(file, act.Read)
		return traits.Has(Credentials)
	})
}

func (b *builder) withoutMessages(args []string) (rest []string) {
	for i, arg := range args {
		if i == 0 || !b.is("message_flags", args[i-1]) || !strings.Contains(arg, " ") {
			rest = append(rest, arg)
		}
	}
	return rest
}

// isWrapped reports whether words are surely a command. One word such as "test" may be anything, but "git commit" is not.
func (b *builder) isWrapped(command shell.Command) bool {
	entry := b.entryOf(command.Args)
	hasSubcommand := len(command.Args) > 1 && b.commands[programName(command.Args[0])+" "+command.Args[1]] != nil
	return hasSubcommand || entry != nil && entry.acts.Has(act.Fetch|act.Outbound)
}
