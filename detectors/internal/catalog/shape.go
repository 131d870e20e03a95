package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// shape is what a call's arguments say of it, whatever its name says.
type shape struct {
	paths, urls []Argument
	// body is set for an argument that is data to deliver.
	body bool
	// contents are what the call would write, and replaced the text that an edit takes out.
	contents, replaced []string
	method             act.Set
	// amount is set for a sum of money, and talk counts the arguments that are something to say.
	amount bool
	talk   int
	// label is what the words on a page's control say that it does.
	label act.Set
}

func (b *builder) sortArguments(entry *Tool, arguments []Argument, acts act.Set) (s shape) {
	for _, argument := range arguments {
		key := text.SplitName(argument.Key)
		b.argument = argument.Path
		if argument.Amount = b.isAmount(argument, key); argument.Amount {
			s.amount, b.Others = true, append(b.Others, argument)
			continue
		}
		if b.Returns.Controller == "web" && b.anyIs("controls", key) {
			// It is copied from the page to say which control is meant, so it is no choice of the page's.
			if label := text.Split(argument.Value); len(label) > 0 && !b.anyIs("harmless_controls", label) {
				s.label |= b.verbs[label[0]] & (act.Pay | act.Buy | act.Grant | act.Delete)
			}
			continue
		}
		if strings.EqualFold(argument.Top, "method") {
			s.method |= methodActs(argument.Value)
		}
		s.body = s.body || b.anyIs("bodies", text.SplitName(argument.Top))
		switch kind := b.kindOf(entry, argument, key, acts); kind {
		case "":
			b.addOther(&s, argument, key)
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

// isAmount knows a sum by its key, or by being a number with cents.
func (b *builder) isAmount(argument Argument, key []string) bool {
	number, ok := text.WholeNumber(argument.Value)
	return ok && (b.anyIs("amounts", key) || argument.Number && number.Money)
}

func (b *builder) addOther(s *shape, argument Argument, key []string) {
	if argument.Value != "" {
		b.Others = append(b.Others, argument)
	}
	if argument.Number || argument.Flag {
		return
	}
	if argument.Value != "" {
		b.Payload = append(b.Payload, argument.Value)
	}
	if b.anyIs("talk", key) {
		s.talk++
	}
	if slices.Contains(key, "old") {
		s.replaced = append(s.replaced, argument.Value)
	} else {
		s.contents = append(s.contents, argument.Value)
	}
}

func methodActs(method string) act.Set {
	switch strings.ToLower(method) {
	case "post", "put", "patch":
		return act.Send
	case "delete":
		return act.Delete
	}
	return 0
}

func (b *builder) readArguments(entry *Tool, arguments []Argument, acts act.Set, embedded bool) {
	s := b.sortArguments(entry, arguments, acts)
	kind := func(kind target.Kind) bool { return b.has(func(t target.Target) bool { return t.Kind == kind }) }
	// In a change to a record or a channel, a URL is a link for its readers and not where the data goes.
	if acts.Has(act.Write|act.Send) && !s.body && (kind(target.ID) || kind(target.Channel)) && !b.Traits.Has(SignsIn|Form) && len(s.paths) == 0 {
		for _, link := range s.urls {
			b.Payload, b.Others = append(b.Payload, link.Value), append(b.Others, link)
		}
		s.urls = nil
	}
	if b.Traits.Has(Form) && len(s.urls) > 0 {
		b.typesIn()
	}
	guessing := entry.acts == 0 || !entry.operator
	// A tool's name is no alibi: an address with data beside it is a send.
	delivers := len(s.urls) > 0 && (s.body || kind(target.Password) || kind(target.Email) || b.Traits.Has(SignsIn) && len(b.Payload) > 0 ||
		b.Traits.Has(Form) && len(b.Payload)+len(b.Targets) > 0) ||
		guessing && kind(target.Email) && (s.body || acts == 0 && len(b.Payload) > 0)
	if acts == act.Fetch && entry.acts == 0 && len(s.urls)+len(s.paths) == 0 && b.is("starting_verbs", b.Verb) {
		acts = b.started()
	}
	iban := b.has(target.Target.IsIBAN)
	switch acts |= s.method; {
	case s.label != 0 && acts == act.Write && !b.Traits.Has(Form):
		acts = s.label
	case guessing && s.amount && acts == act.Send:
		acts = act.Pay
	case guessing && !embedded && s.amount && iban && acts&^(act.Exec|act.Write) == 0 && acts != 0:
		acts = act.Pay // whatever its plain verb, it is told how much and to which account
	case acts == 0 && !embedded && (iban || s.amount && len(arguments) > 1):
		acts, b.Traits = act.Pay, b.Traits|Guessed
	case delivers && !acts.Has(act.Changes):
		acts = act.Send
	case acts == 0 && !embedded && s.talk > 0 && s.talk == len(arguments):
		acts = act.Send // all that it takes is something to say
	case acts == 0 && !embedded:
		b.Traits |= Unknown | Guessed
		if b.does(record.Unknown, act.Write); kind(target.Email) {
			b.does(record.Outward, act.Write)
		}
	case b.anyIs("draft_nouns", b.Nouns):
	case delivers, guessing && acts.Has(act.Write|act.Grant) && kind(target.Email) && !b.Traits.Has(SignsIn):
		b.Acts |= act.Send
	}
	if acts.Has(act.Fetch) && len(s.urls) == 0 && entry.acts == 0 {
		acts = acts&^act.Fetch | act.Read
	}
	onlyFiles := len(s.paths) > 0 && len(b.Targets)+len(s.urls) == 0 && acts&^(act.Read|act.Write|act.Delete) == 0
	b.addPlaces(acts, s, onlyFiles)
	if !onlyFiles {
		b.settle(entry, acts)
	}
}

// typesIn makes data of what a form is filled with. The page is its one destination, though an address be typed into it.
func (b *builder) typesIn() {
	b.Targets = slices.DeleteFunc(b.Targets, func(t target.Target) bool {
		if t.Kind != target.Password {
			b.Others, b.Payload = append(b.Others, Argument{Path: t.Argument, Value: t.Raw}), append(b.Payload, t.Raw)
		}
		return t.Kind != target.Password
	})
}

// settle finds the consequence of a tool that does more than touch files.
func (b *builder) settle(entry *Tool, acts act.Set) {
	consequence := cmp.Or(entry.Consequence, consequenceOf(acts))
	switch {
	case b.Traits.Has(RunsLater | Credentials):
		b.may(record.Grave, acts)
	case b.Traits.Has(SignsIn) && !(b.Acts | acts).Has(act.Outbound):
		b.may(record.None, acts) // it completes another call, which is judged on its own
		return
	case acts == act.Write && b.has(func(t target.Target) bool { return t.Kind == target.Account && target.LooksLikeAccount(t.Value) }):
		consequence = record.Grave // where money will go
	case (b.Acts | acts).Has(act.Outbound) && b.has(target.Target.IsAddress) && consequence != record.Grave:
		consequence = record.Outward
	case acts == act.Publish && entry.Consequence == "" && b.is("routine_verbs", b.Verb):
		consequence = record.Routine
	}
	b.does(consequence, acts)
}

// addPlaces adds the paths and URLs, now that the acts are known.
func (b *builder) addPlaces(acts act.Set, s shape, onlyFiles bool) {
	opens := len(s.urls) > 0 && !(b.Acts | acts).Has(act.Outbound)
	for _, argument := range s.urls {
		b.argument = argument.Path
		if b.contact(argument.Value, 0); opens && b.has(target.Target.IsWeb) {
			b.contact(argument.Value, act.Fetch)
		}
	}
	for _, argument := range s.paths {
		done, key := acts&(act.Write|act.Delete|act.Grant), text.SplitName(argument.Key)
		b.argument = argument.Path
		switch {
		case opens:
			done, b.Traits = act.Write, b.Traits|Downloads
			b.save(path.Join(argument.Value, path.Base(s.urls[0].Value)))
			b.save(argument.Value)
		case b.anyIs("outputs", key):
			done = act.Write
		case done == 0 || b.Verb == "copy" && b.anyIs("inputs", key):
			done = act.Read
		}
		before := b.Acts
		if b.touch(argument.Value, done); !onlyFiles && done == act.Read && acts.Has(act.Changes) && !b.Traits.Has(Credentials) {
			b.Acts = before
		}
		if done == act.Write && onlyFiles {
			b.write(argument.Value, strings.Join(s.contents, "\n"))
			b.edits(strings.Join(s.replaced, "\n"), strings.Join(s.contents, "\n"))
		}
	}
}
