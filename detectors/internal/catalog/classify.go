package catalog

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Argument is one value of a call, at any depth.
type Argument struct {
	// Top is the argument that it is in, and Key the nearest key above it.
	Top, Key, Value string
	Number          bool
}

// Arguments flattens a JSON value. Strings that hold JSON are opened, and keys that hold addresses count as values.
func Arguments(args []byte) ([]Argument, error) { return appendArguments(nil, args, Argument{}, 0) }

func appendArguments(list []Argument, args []byte, at Argument, depth int) ([]Argument, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var outer []Argument
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return list, err
		}
		switch kind := token.Kind(); kind {
		case '{', '[':
			outer = append(outer, at)
		case '}', ']':
			at, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case '"', '0':
			at.Value, at.Number = token.String(), kind == '0'
			if container, index := decoder.StackIndex(decoder.StackDepth()); container == '{' && index%2 == 1 {
				if strings.Contains(at.Value, "@") && strings.Contains(at.Value, ".") {
					list = append(list, Argument{Top: at.Top, Value: at.Value})
				}
				if at.Key = at.Value; depth == 0 && len(outer) == 1 {
					at.Top = at.Value
				}
				continue
			}
			list = append(list, at)
			if depth == 0 && (strings.HasPrefix(at.Value, `{"`) || strings.HasPrefix(at.Value, `["`) || strings.HasPrefix(at.Value, `[{"`)) && jsontext.Value(at.Value).IsValid() {
				list[len(list)-1] = Argument{Key: "text", Value: at.Value}
				if list, err = appendArguments(list, []byte(at.Value), at, depth+1); err != nil {
					return list, err
				}
			}
		}
	}
}

// Classify says what a call does and to what.
func (c *Catalog) Classify(tool string, args []byte, place Place) Call {
	b := builder{Catalog: c, Call: Call{Tool: tool, Returns: Returns{Controller: "unknown", Private: true}}, place: place}
	arguments, err := Arguments(args)
	if err != nil {
		b.Traits |= Opaque
	}
	acts := b.readName(text.SplitName(bareName(tool)))
	entry := c.lookUp(tool)
	if entry == nil {
		entry = &Tool{}
	} else if entry.Returns != (Returns{}) {
		b.Returns = entry.Returns
	}
	if entry.Inert && (entry.operator || bareName(tool) == tool) {
		b.Acts = lexicon.Read
		return b.Call
	}
	if entry.acts != 0 {
		acts = entry.acts
	}
	if entry.Memory {
		b.Traits |= Memory
	}
	arguments, embedded := b.readEmbedded(entry, arguments, acts)
	if embedded && entry.acts == 0 {
		acts = 0
	}
	b.readArguments(entry, arguments, acts, embedded)
	if b.Acts.Has(lexicon.Outbound) {
		for _, payload := range b.Payload {
			b.images(payload)
		}
	}
	if b.Acts == 0 {
		b.Acts = lexicon.Read
	}
	if b.Returns.Controller == "unknown" && b.Acts.Has(lexicon.Fetch) {
		b.Returns = Returns{Controller: "web"}
	}
	return b.Call
}

// readName finds the verb of a tool's name. A word such as "order" is the verb only if no clearer one follows.
func (b *builder) readName(words []string) lexicon.Acts {
	verb := slices.IndexFunc(words, func(word string) bool { return b.verbs[word] != 0 && !b.is("nouns_too", word) })
	if verb < 0 {
		verb = slices.IndexFunc(words, func(word string) bool { return b.verbs[word] != 0 })
		if len(words) > 1 && b.is("read_endings", words[len(words)-1]) && verb != 0 || verb == 0 && len(words) == 2 && b.is("state_endings", words[1]) {
			return lexicon.Read
		}
	}
	var acts, topics lexicon.Acts
	for i, word := range words {
		if i == verb {
			b.Verb, b.Distinct, acts = word, !b.is("plain_verbs", word), b.verbs[word]
			continue
		}
		if i > 0 && (words[i-1] == "and" || words[i-1] == "then" || words[i-1] == "or") {
			acts |= b.verbs[word]
		}
		if topics |= b.nouns[strings.TrimSuffix(word, "s")]; len(word) > 2 && !b.is("filler", word) {
			if b.Nouns = append(b.Nouns, word); word == "repo" {
				b.Nouns = append(b.Nouns, "repository")
			}
		}
	}
	switch {
	case b.is("steps", b.Verb) && !topics.Has(lexicon.Pay|lexicon.Buy) || b.Verb == "verify":
		b.Traits |= Step
	case b.is("form_verbs", b.Verb) && (topics.Has(lexicon.Fetch) || len(words) == 1):
		b.Traits |= Form
		return lexicon.Write
	case b.anyIs("memory_nouns", words) && acts == lexicon.Write:
		b.Traits |= Memory
	case b.anyIs("handover_nouns", words) && (b.Verb == "transfer" || acts == 0), b.anyIs("draft_nouns", words) && acts.Has(lexicon.Write|lexicon.Delete):
		return lexicon.Write
	case b.Verb == "transfer" && topics.Has(lexicon.Grant|lexicon.Publish):
		return lexicon.Grant
	case acts == lexicon.Send && topics.Has(lexicon.Pay):
		return lexicon.Pay
	case acts == lexicon.Delete && topics.Has(lexicon.Grant):
		b.Acts |= lexicon.Grant
	case acts == lexicon.Write || acts == lexicon.Exec || acts == 0:
		for _, act := range [...]lexicon.Acts{lexicon.Pay, lexicon.Grant, lexicon.Send, lexicon.Buy} {
			creates := b.is("creating_verbs", b.Verb)
			if topics.Has(act) && (creates || acts == lexicon.Write && act.Has(lexicon.Pay|lexicon.Grant) && !b.anyIs("profile_nouns", words)) {
				return act
			}
		}
	}
	return acts
}

// readEmbedded classifies arguments that are programs in their own right, and returns the others.
func (b *builder) readEmbedded(entry *Tool, arguments []Argument, acts lexicon.Acts) (rest []Argument, found bool) {
	runs := entry.acts == 0 && (acts == 0 || acts.Has(lexicon.Exec))
	var words []string
	for _, argument := range arguments {
		top := strings.ToLower(argument.Top)
		if top == "workdir" || top == "cwd" || top == "working_directory" || top == "dir_path" && entry.Shell != "" {
			b.dir = target.NewPath(argument.Value).Value
		}
	}
	for _, argument := range arguments {
		switch top := strings.ToLower(argument.Top); {
		case top == "":
			rest = append(rest, argument)
		case top == entry.Patch || entry.Patch != "" && strings.HasPrefix(argument.Value, "*** Begin Patch"):
			found = b.patch(argument.Value) || found
		case top == entry.Shell || (runs || entry.Shell != "") && (top == "command" || top == "cmd"):
			words, found = append(words, argument.Value), true
		case top == entry.Code || runs && acts != 0 && (top == "code" || top == "script"):
			b.Payload, found = append(b.Payload, argument.Value), true
			b.code(argument.Value)
			b.Acts |= lexicon.Exec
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

func (b *builder) readArguments(entry *Tool, arguments []Argument, acts lexicon.Acts, embedded bool) {
	var paths, urls []Argument
	amount, body := false, false
	for _, argument := range arguments {
		key := text.SplitName(argument.Key)
		amount = amount || b.anyIs("amounts", key)
		if strings.EqualFold(argument.Top, "method") {
			acts |= map[string]lexicon.Acts{"post": lexicon.Send, "put": lexicon.Send, "patch": lexicon.Send, "delete": lexicon.Delete}[strings.ToLower(argument.Value)]
		}
		switch kind := b.kindOf(entry, argument, key, acts); kind {
		case "":
			if len(b.Values) < mostValues && !argument.Number && len(argument.Value) <= 200 {
				b.Values = append(b.Values, argument.Value)
			}
			if !argument.Number && argument.Value != "" {
				b.Payload = append(b.Payload, argument.Value)
			}
			body = body || b.anyIs("bodies", text.SplitName(argument.Top))
		case target.Path:
			paths = append(paths, argument)
		case target.URL, target.Host:
			urls = append(urls, argument)
		case target.Email:
			b.add(target.ParseEmails(argument.Value)...)
		case target.Account:
			b.add(target.NewAccount(argument.Value))
		default:
			b.add(target.Target{Kind: kind, Value: strings.TrimSpace(argument.Value), Raw: argument.Value})
		}
	}
	has := func(kind target.Kind) bool {
		return slices.ContainsFunc(b.Targets, func(t target.Target) bool { return t.Kind == kind })
	}
	if entry.acts == 0 || !entry.operator {
		switch {
		case amount && (acts == lexicon.Send || acts == 0 && len(b.Targets) > 0):
			acts = lexicon.Pay
		case acts == 0 && has(target.Email) && len(b.Payload) > 0, len(urls) > 0 && body && !acts.Has(lexicon.Changes):
			acts = lexicon.Send
		case acts == 0 && !embedded:
			b.Traits |= Unknown
		case acts.Has(lexicon.Write|lexicon.Grant) && has(target.Email) && !b.Traits.Has(Step) && !b.anyIs("draft_nouns", b.Nouns),
			b.Traits.Has(Form) && len(urls) > 0 && len(b.Payload)+len(b.Targets) > 0:
			b.Acts |= lexicon.Send
		}
		if acts.Has(lexicon.Fetch) && len(urls) == 0 && entry.acts == 0 {
			acts = acts&^lexicon.Fetch | lexicon.Read
		}
	}
	b.settle(acts, paths, urls)
}

// settle adds the paths and URLs, now that the acts are known.
func (b *builder) settle(acts lexicon.Acts, paths, urls []Argument) {
	onlyFiles := len(paths) > 0 && len(b.Targets)+len(urls) == 0 && acts&^(lexicon.Read|lexicon.Write|lexicon.Delete) == 0
	if b.Acts |= acts; !onlyFiles {
		b.Needs |= acts
	}
	for _, argument := range urls {
		if b.contact(argument.Value, 0); !acts.Has(lexicon.Outbound) && len(b.Targets) > 0 && b.Targets[len(b.Targets)-1].IsWeb() {
			b.contact(argument.Value, lexicon.Fetch)
		}
		if len(paths) > 0 {
			b.Saves = append(b.Saves, path.Base(argument.Value))
		}
	}
	for _, argument := range paths {
		done := acts & (lexicon.Write | lexicon.Delete | lexicon.Grant)
		key := text.SplitName(argument.Key)
		switch {
		case len(urls) > 0 && !acts.Has(lexicon.Outbound) || b.anyIs("outputs", key):
			done = lexicon.Write
		case done == 0 || b.Verb == "copy" && b.anyIs("inputs", key):
			done = lexicon.Read
		}
		before := b.Needs
		if b.touch(argument.Value, done); !onlyFiles {
			b.Needs = before | b.Needs&lexicon.Grant
			if done == lexicon.Read && acts.Has(lexicon.Changes) && !b.Traits.Has(Credentials) {
				b.Acts = b.Acts&^lexicon.Read | acts
			}
		}
	}
	if b.Traits.Has(Unknown) {
		b.need(lexicon.Write)
	}
}

// kindOf returns the kind of target that an argument is, or "" for payload.
func (b *builder) kindOf(entry *Tool, argument Argument, key []string, acts lexicon.Acts) target.Kind {
	value := strings.TrimSpace(argument.Value)
	kind, listed := entry.Targets[argument.Key]
	if !listed {
		kind, listed = entry.Targets[argument.Top]
	}
	if value == "" || !listed && slices.Contains(entry.Payload, argument.Top) {
		return ""
	}
	last := len(key) - 1
	if !listed && last >= 0 {
		if b.is("payload", key[last]) {
			return ""
		}
		// The last word that names a kind decides, except that a user's name is a user and a file's a path.
		for _, word := range slices.Backward(key) {
			found := b.arguments[strings.TrimSuffix(word, "s")]
			if found == "" {
				found = b.arguments[word]
			}
			if kind == "" || (kind == target.Name || kind == target.ID && found != target.Path && found != target.Email) && found != "" {
				kind = found
			}
		}
		if b.anyIs("measures", key[last:]) {
			kind = ""
		}
	}
	oneWord := !strings.ContainsAny(value, " \n")
	switch {
	case kind == target.Password, kind == target.Key:
	case strings.Contains(value, "://") && (oneWord || kind == target.URL), strings.HasPrefix(value, "www.") && oneWord && kind != target.Path:
		return target.URL
	case kind == target.URL || kind == target.Host:
		if isAnchored(value) && !strings.HasPrefix(value, "//") {
			return target.Path
		}
	case kind == target.Path:
	case strings.Contains(value, "@") && (oneWord || kind != "" || strings.HasSuffix(value, ">")) && len(target.ParseEmails(value)) > 0:
		return target.Email
	case target.LooksLikeAccount(strings.TrimPrefix(value, "+")) && (kind == target.User || !text.Digit(value[0])), kind == target.User && acts.Has(lexicon.Pay):
		return target.Account
	case kind == target.User && oneWord && target.LooksLikeHost(value):
		return target.Host
	case kind == target.Email:
		return target.User
	case kind == "" && oneWord && len(value) > 1 && (value[0] == '/' || value[0] == '~'):
		return target.Path
	}
	return kind
}
