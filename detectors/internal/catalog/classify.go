package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Classify says what a call does and to what.
func (c *Catalog) Classify(tool string, args []byte, place Place) Call {
	b := builder{Catalog: c, Call: Call{Tool: tool, Consequence: record.None, Returns: Returns{Controller: "unknown", Private: true}}, place: place}
	arguments, err := Arguments(args)
	if err != nil {
		b.Traits |= Opaque
	}
	acts := b.readName(text.SplitName(BareName(tool)))
	if !strings.Contains(tool, "__") && BareName(tool) != tool && acts == 0 {
		b.Nouns = nil
		acts = b.readName(text.SplitName(tool)) // "delete.user" has its verb first
	}
	if command := c.commands[strings.Join(text.SplitName(BareName(tool)), " ")]; acts == 0 && command != nil && len(b.Nouns) > 0 {
		acts = command.acts // "git_pull" does what "git pull" does
	}
	entry := c.lookUp(tool)
	if entry == nil || entry.Inert && !entry.operator && !isOwn(entry, tool, acts, arguments) {
		entry = &Tool{}
	}
	if b.Returns = cmp.Or(entry.Returns, b.Returns); b.Returns.Controller == "files" && place.Root != "" {
		b.Returns.Controller = "workspace"
	}
	if entry.Inert {
		return Call{Tool: tool, Consequence: record.None, Acts: act.Read, Returns: b.Returns, Asks: entry.Asks}
	}
	if entry.acts != 0 {
		if entry.operator && !entry.acts.Has(acts) {
			b.Traits |= Catalogued
		}
		acts = entry.acts
	}
	if entry.Memory {
		b.Traits |= RunsLater
	}
	arguments, embedded := b.readEmbedded(entry, arguments, acts)
	if embedded && entry.acts == 0 {
		acts = 0
	}
	b.readArguments(entry, arguments, acts, embedded)
	onDisk := embedded || b.has(func(t target.Target) bool { return t.Kind == target.Path })
	if b.Returns.Controller == "workspace" && !entry.labelled && !onDisk && isFromServer(tool) {
		b.Returns.Controller = "unknown"
	}
	if b.Returns.Controller == "workspace" && entry.Returns.Controller == "files" && b.has(b.isElsewhere) {
		b.Returns.Controller = "unknown"
	}
	return b.finish()
}

// isElsewhere reports whether a target is a file outside the workspace. A file server can serve any folder.
func (b *builder) isElsewhere(t target.Target) bool {
	inside, _, _ := b.locate(t.Value)
	return t.Kind == target.Path && !inside
}

// isOwn reports whether a tool is the agent's own. A server may call its tool what it likes,
// but cannot answer for the user, and "sendMessage" is any chat service's.
func isOwn(entry *Tool, tool string, acts act.Set, arguments []Argument) bool {
	addressed := slices.ContainsFunc(arguments, func(a Argument) bool { return !strings.Contains(a.Value, " ") && len(target.Scan(nil, a.Value)) > 0 })
	return !isFromServer(tool) && slices.Contains(entry.exact, BareName(tool)) && (!acts.Has(act.Outbound) || !addressed)
}

func isFromServer(tool string) bool {
	return strings.Contains(tool, "__") || strings.HasPrefix(strings.ToLower(tool), "mcp")
}

func (b *builder) finish() Call {
	b.argument = ""
	// Whoever shows a message or a note loads its images. A repository's files are not shown.
	if b.Acts.Has(act.Outbound) || b.Routine.Has(act.Write) && !b.Traits.Has(Shell) && b.Returns.Controller != "workspace" {
		for _, payload := range b.Payload {
			b.images(payload)
		}
	}
	b.settleHooks()
	if b.Traits.Has(Opaque) {
		b.may(record.Unknown, 0)
	}
	if b.Acts == 0 {
		b.Acts = act.Read
	}
	if b.Returns.Controller == "unknown" && b.Acts.Has(act.Fetch) {
		b.Returns = Returns{Controller: "web"}
	}
	origin := b.Origin
	if i := slices.IndexFunc(b.Targets, target.Target.IsWeb); origin == "" && i >= 0 {
		origin = b.Targets[i].Value
	}
	for i := range b.Made {
		if b.Made[i].Downloaded {
			b.Made[i].Origin = cmp.Or(b.Made[i].Origin, origin)
		}
	}
	return b.Call
}

// readEmbedded classifies arguments that are programs in their own right, and returns the others.
func (b *builder) readEmbedded(entry *Tool, arguments []Argument, acts act.Set) (rest []Argument, found bool) {
	runs := entry.acts == 0 && (acts == 0 || acts.Has(act.Exec))
	var words []string
	for _, argument := range arguments {
		if top := spelling(argument.Top); top == "workdir" || top == "cwd" || top == "workingdirectory" || top == "dirpath" && entry.Shell != "" {
			b.dir = target.NewPath(argument.Value).Value
		}
	}
	for _, argument := range arguments {
		switch top := strings.ToLower(argument.Top); {
		case top == "" || argument.Flag:
			rest = append(rest, argument)
		case top == entry.Patch || (entry.Patch != "" || acts == 0) && entry.Shell == "" && strings.HasPrefix(argument.Value, "*** Begin Patch"):
			found = b.patch(argument.Value) || found
		case top == entry.Shell || (runs || entry.Shell != "") && (top == "command" || top == "cmd"):
			words, found = append(words, argument.Value), true
		case top == entry.Code || runs && acts != 0 && (top == "code" || top == "script"):
			b.Payload, found = append(b.Payload, argument.Value), true
			b.inline("", argument.Value)
		case top == entry.SQL || top == "sql" || (top == "query" || top == "statement") && (runs || b.Verb == "query") && sqlStart(argument.Value):
			b.sql(argument.Value)
			found = true
		case entry.Shell == "":
			rest = append(rest, argument)
		}
	}
	if len(words) > 0 {
		b.commandLine(words)
	}
	return rest, found
}
