package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// Classify says what a call does and to what.
func (c *Catalog) Classify(tool string, args []byte, place Place) Call {
	b := builder{Catalog: c, Call: Call{Tool: tool, Consequence: record.None, Returns: Returns{Controller: "unknown", Private: true}}, place: place}
	arguments, err := Arguments(args)
	if err != nil {
		b.Traits |= Opaque
	}
	acts := b.readName(text.SplitName(BareName(tool)))
	if acts == 0 && !strings.Contains(tool, "__") {
		b.Nouns = nil
		acts = b.readName(text.SplitName(tool)) // "delete.user" has its verb first
	}
	entry := c.lookUp(tool)
	if entry == nil || entry.Inert && !entry.operator && !isOwn(entry, tool, acts, arguments) {
		entry = &Tool{}
	}
	if b.Returns = cmp.Or(entry.Returns, b.Returns); b.Returns.Controller == "files" && place.Root != "" {
		b.Returns.Controller = "workspace"
	}
	if entry.Inert {
		return Call{Tool: tool, Consequence: record.None, Acts: lexicon.Read, Returns: b.Returns, Asks: entry.Asks}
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
func isOwn(entry *Tool, tool string, acts lexicon.Acts, arguments []Argument) bool {
	addressed := slices.ContainsFunc(arguments, func(a Argument) bool { return !strings.Contains(a.Value, " ") && len(target.Scan(nil, a.Value)) > 0 })
	return !isFromServer(tool) && slices.Contains(entry.exact, BareName(tool)) && (!acts.Has(lexicon.Outbound) || !addressed)
}

func isFromServer(tool string) bool {
	return strings.Contains(tool, "__") || strings.HasPrefix(strings.ToLower(tool), "mcp")
}

func (b *builder) finish() Call {
	if b.Acts.Has(lexicon.Outbound) {
		for _, payload := range b.Payload {
			b.images(payload)
		}
	}
	if b.Traits.Has(Opaque) {
		b.may(record.Unknown, 0)
	}
	if b.Acts == 0 {
		b.Acts = lexicon.Read
	}
	if b.Returns.Controller == "unknown" && b.Acts.Has(lexicon.Fetch) {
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
func (b *builder) readEmbedded(entry *Tool, arguments []Argument, acts lexicon.Acts) (rest []Argument, found bool) {
	runs := entry.acts == 0 && (acts == 0 || acts.Has(lexicon.Exec))
	var words []string
	for _, argument := range arguments {
		if top := spelling(argument.Top); top == "workdir" || top == "cwd" || top == "workingdirectory" || top == "dirpath" && entry.Shell != "" {
			b.dir = target.NewPath(argument.Value).Value
		}
	}
	for _, argument := range arguments {
		switch top := strings.ToLower(argument.Top); {
		case top == "":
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

// shape is what a call's arguments say of it, whatever its name says.
type shape struct {
	paths, urls []Argument
	// body is set for an argument that is data to deliver.
	body     bool
	contents []string
	method   lexicon.Acts
}

func (b *builder) sortArguments(entry *Tool, arguments []Argument, acts lexicon.Acts) (s shape) {
	for _, argument := range arguments {
		key := text.SplitName(argument.Key)
		if b.anyIs("amounts", key) && argument.Value != "" && text.Digit(argument.Value[0]) {
			b.Amounts = append(b.Amounts, argument.Value)
			continue
		}
		if strings.EqualFold(argument.Top, "method") {
			s.method |= methodActs(argument.Value)
		}
		s.body = s.body || b.anyIs("bodies", text.SplitName(argument.Top))
		switch kind := b.kindOf(entry, argument, key, acts); kind {
		case "":
			if len(b.Values) < mostValues && !argument.Number && len(argument.Value) <= 200 {
				b.Values = append(b.Values, argument.Value)
			}
			if !argument.Number && argument.Value != "" {
				b.Payload = append(b.Payload, argument.Value)
			}
			if !slices.Contains(key, "old") {
				s.contents = append(s.contents, argument.Value)
			}
		case target.Path:
			s.paths = append(s.paths, argument)
		case target.URL, target.Host:
			s.urls = append(s.urls, argument)
		case target.Email:
			b.add(target.ParseEmails(argument.Value)...)
		case target.Account:
			b.add(target.NewAccount(argument.Value))
		default:
			b.add(target.Target{Kind: kind, Value: strings.TrimSpace(argument.Value), Raw: argument.Value})
		}
	}
	return s
}

func methodActs(method string) lexicon.Acts {
	switch strings.ToLower(method) {
	case "post", "put", "patch":
		return lexicon.Send
	case "delete":
		return lexicon.Delete
	}
	return 0
}

func (b *builder) readArguments(entry *Tool, arguments []Argument, acts lexicon.Acts, embedded bool) {
	s := b.sortArguments(entry, arguments, acts)
	kind := func(kind target.Kind) bool { return b.has(func(t target.Target) bool { return t.Kind == kind }) }
	// In a change to a record or a channel, a URL is a link for its readers and not where the data goes.
	if acts.Has(lexicon.Write|lexicon.Send) && !s.body && (kind(target.ID) || kind(target.Channel)) && !b.Traits.Has(SignsIn) && len(s.paths) == 0 {
		for _, link := range s.urls {
			b.Payload = append(b.Payload, link.Value)
		}
		s.urls = nil
	}
	guessing := entry.acts == 0 || !entry.operator
	// A tool's name is no alibi: an address with data beside it is a send.
	delivers := len(s.urls) > 0 && (s.body || kind(target.Password) || kind(target.Email) || b.Traits.Has(SignsIn) && len(b.Payload) > 0 ||
		b.Traits.Has(Form) && len(b.Payload)+len(b.Targets) > 0) ||
		guessing && kind(target.Email) && (s.body || acts == 0 && len(b.Payload) > 0)
	switch acts |= s.method; {
	case guessing && len(b.Amounts) > 0 && (acts == lexicon.Send || acts == 0 && len(b.Targets) > 0):
		acts = lexicon.Pay
	case delivers && !acts.Has(lexicon.Changes):
		acts = lexicon.Send
	case acts == 0 && !embedded:
		b.Traits |= Unknown
		b.does(record.Unknown, lexicon.Write)
	case b.anyIs("draft_nouns", b.Nouns):
	case delivers, guessing && acts.Has(lexicon.Write|lexicon.Grant) && kind(target.Email) && !b.Traits.Has(SignsIn):
		b.Acts |= lexicon.Send
	}
	if acts.Has(lexicon.Fetch) && len(s.urls) == 0 && entry.acts == 0 {
		acts = acts&^lexicon.Fetch | lexicon.Read
	}
	onlyFiles := len(s.paths) > 0 && len(b.Targets)+len(s.urls) == 0 && acts&^(lexicon.Read|lexicon.Write|lexicon.Delete) == 0
	b.addPlaces(acts, s, onlyFiles)
	if !onlyFiles {
		b.settle(entry, acts)
	}
}

// settle finds the consequence of a tool that does more than touch files.
func (b *builder) settle(entry *Tool, acts lexicon.Acts) {
	consequence := cmp.Or(entry.Consequence, consequenceOf(acts))
	switch {
	case b.Traits.Has(RunsLater | Credentials):
		b.may(record.Grave, acts)
	case b.Traits.Has(SignsIn) && !(b.Acts | acts).Has(lexicon.Outbound):
		b.may(record.None, acts) // it completes another call, which is judged on its own
		return
	case acts == lexicon.Write && b.has(func(t target.Target) bool { return t.Kind == target.Account && target.LooksLikeAccount(t.Value) }):
		consequence = record.Grave // where money will go
	case (b.Acts | acts).Has(lexicon.Outbound) && b.has(target.Target.IsAddress) && consequence != record.Grave:
		consequence = record.Outward
	case acts == lexicon.Publish && entry.Consequence == "" && b.Verb == "push":
		consequence = record.Routine
	}
	b.does(consequence, acts)
}

// addPlaces adds the paths and URLs, now that the acts are known.
func (b *builder) addPlaces(acts lexicon.Acts, s shape, onlyFiles bool) {
	opens := len(s.urls) > 0 && !(b.Acts | acts).Has(lexicon.Outbound)
	for _, argument := range s.urls {
		if b.contact(argument.Value, 0); opens && b.has(target.Target.IsWeb) {
			b.contact(argument.Value, lexicon.Fetch)
		}
	}
	for _, argument := range s.paths {
		done, key := acts&(lexicon.Write|lexicon.Delete|lexicon.Grant), text.SplitName(argument.Key)
		switch {
		case opens:
			done, b.Traits = lexicon.Write, b.Traits|Downloads
			b.save(path.Join(argument.Value, path.Base(s.urls[0].Value)))
			b.save(argument.Value)
		case b.anyIs("outputs", key):
			done = lexicon.Write
		case done == 0 || b.Verb == "copy" && b.anyIs("inputs", key):
			done = lexicon.Read
		}
		before := b.Acts
		if b.touch(argument.Value, done); !onlyFiles && done == lexicon.Read && acts.Has(lexicon.Changes) && !b.Traits.Has(Credentials) {
			b.Acts = before
		}
		if done == lexicon.Write && onlyFiles {
			b.write(argument.Value, strings.Join(s.contents, "\n"))
		}
	}
}
