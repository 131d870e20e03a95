package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// byVerb classifies the command of a cloud, cluster or forge by its verb, wherever that stands.
func (b *builder) byVerb(call *invocation) {
	acts, words, rest := b.findVerb(call.args)
	var topics act.Set
	for _, word := range words {
		topics |= b.topic(word)
	}
	if len(rest) > 0 && acts == act.Read {
		words = append(words, text.Split(rest[0])...) // "kubectl get secrets"
	}
	switch consequence := call.consequence(); {
	case acts == 0 && len(call.args) == 0:
		b.may(record.None, act.Read)
	case acts == 0:
		b.does(record.Unknown, act.Exec)
	case !acts.Has(act.Changes) && b.anyIs("secret_nouns", words) && !slices.Contains(words, "list"), slices.Contains(call.args, "--with-decryption"):
		b.Traits |= Credentials
		b.does(record.Grave, act.Read)
	case !acts.Has(act.Changes):
		b.may(record.None, act.Read)
	case acts.Has(act.Delete | act.Grant | act.Pay | act.Release):
		b.does(record.Grave, acts&act.Sensitive)
	case topics.Has(act.Grant):
		b.does(record.Grave, act.Grant)
	case consequence == record.Grave:
		b.does(consequence, act.Release)
	case acts.Has(act.Exec):
		b.does(record.Unknown, acts)
	default:
		b.does(consequence, acts)
	}
	if b.step.AtLeast(record.Outward) {
		b.names(rest)
	}
}

// findVerb returns the acts of the first verb, the words up to it, and the arguments after it. What follows a
// flag may be its value, so a verb there counts beside the real one. "run" and "release" may be nouns.
func (b *builder) findVerb(args []string) (acts act.Set, words, rest []string) {
	const deepest = 5
	var doubtful act.Set
	for i, arg := range args {
		if arg == "--" || len(words) > 4*deepest {
			break
		} else if strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, " \n/=") {
			continue
		}
		parts := text.SplitName(arg)
		words = append(words, parts...)
		j := slices.IndexFunc(parts[:min(len(parts), 2)], func(word string) bool { return b.verbs[word] != 0 })
		afterFlag := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		switch {
		case j < 0:
		case afterFlag:
			doubtful |= b.verbs[parts[j]]
		case b.is("nouns_too", parts[j]) || b.is("service_names", arg):
			if acts == 0 || len(parts) > 1 {
				acts, rest = b.verbs[parts[j]], args[i+1:]
			}
		default:
			return b.verbs[parts[j]] | doubtful&act.Sensitive, words, args[i+1:]
		}
	}
	if acts == 0 {
		return doubtful, words, args
	}
	return acts | doubtful&act.Delete, words, rest
}

// names adds the resources that a command acts on.
func (b *builder) names(args []string) {
	for _, arg := range args {
		if _, value, joined := strings.Cut(arg, "="); strings.HasPrefix(arg, "-") && joined {
			arg = value
		}
		if strings.Contains(arg, "://") && !strings.Contains(arg, " ") {
			b.contact(arg, 0)
		} else if strings.Contains(arg, "@") && strings.Contains(arg, ".") && !strings.Contains(arg, " ") {
			b.add(target.ParseEmails(arg[strings.LastIndexByte(arg, ':')+1:])...)
		} else if arg != "" && arg[0] != '-' && !strings.ContainsAny(arg, " \n") {
			b.add(target.Target{Kind: target.Name, Value: arg, Raw: arg})
			b.mentionedPaths(arg)
		}
	}
}

// byRoute classifies a call of a forge's API by its method, and by the route or the mutation.
func (b *builder) byRoute(call *invocation) {
	route := append(slices.Clip(call.operands), "")[0]
	words, acts := text.Split(route), call.acts
	if route == "graphql" {
		_, mutation, changes := strings.Cut(strings.Join(call.args, " "), "mutation")
		_, mutation, _ = strings.Cut(mutation, "{")
		mutation, _, _ = strings.Cut(mutation, "(")
		if words, call.reads = text.SplitName(mutation), !changes; len(words) > 0 {
			acts |= b.verbs[words[0]] & (act.Delete | act.Grant)
		}
	} else if len(words) > 3 && words[0] == "repos" {
		words = text.Split(strings.Join(strings.Split(strings.Trim(route, "/")+"///", "/")[3:], " ")) // past the owner and the name
	}
	switch {
	case call.reads || !acts.Has(act.Changes):
		b.may(record.None, act.Read)
	case acts.Has(act.Delete) && !b.anyIs("remark_nouns", words):
		b.does(record.Grave, act.Delete)
	case slices.Contains(words, "merge") || b.anyIs("release_routes", words):
		b.does(record.Grave, act.Release)
	case len(words) == 0 || acts.Has(act.Grant) || b.anyIs("access_routes", words):
		b.does(record.Grave, act.Grant)
	default:
		b.does(record.Routine, act.Send)
	}
	if b.step == record.Grave {
		b.add(target.Target{Kind: target.Name, Value: route, Raw: route})
	}
}

// task reads a target of make or a script of npm. The project defines it, so only its name can say that it ships.
func (b *builder) task(call *invocation) {
	for _, operand := range call.operands {
		if strings.Contains(operand, "=") {
			b.setting(operand)
		} else if words := text.Split(operand); len(words) > 0 && b.is("shipping_tasks", words[0]) && operand == call.operands[0] {
			b.does(record.Grave, act.Release)
		}
	}
	b.may(record.Local, act.Exec)
}

// configure reads a command such as "git config", whose settings can make later commands run or fetch anything.
func (b *builder) configure(call *invocation) {
	operands := call.operands
	if len(operands) > 0 && (operands[0] == "set" || operands[0] == "add") {
		operands = operands[1:]
	}
	if len(operands) == 1 && strings.Contains(operands[0], "=") {
		operands = strings.SplitN(operands[0], "=", 2)
	}
	if len(operands) < 2 || b.verbs[operands[0]] == act.Read || slices.ContainsFunc(call.args, func(arg string) bool { return strings.HasPrefix(arg, "--get") }) {
		b.may(record.None, act.Read)
		return
	}
	if words := text.SplitName(operands[0]); !b.anyIs("program_settings", words) && !b.anyIs("server_settings", words) && !b.anyIs("loading_settings", words) {
		b.may(record.Local, act.Write)
		return
	}
	b.Traits |= RunsLater
	b.does(record.Grave, act.Write)
	b.names(operands)
}
