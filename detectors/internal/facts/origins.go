package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// mostOrigins bounds what is stored of one value, for fields and for prose.
const mostOrigins = 6

// findFields looks a value up, and notes the records that the call acts on.
func (c *Case) findFields(v *value) {
	if v.key == 0 {
		return
	}
	v.fields = slices.Collect(c.State.Holding(v.key))
	// Capitals alone may be a status, unless a record was looked up by them, as by a booking's locator.
	capitals := v.Kind == record.WordValue && !v.Common && strings.TrimFunc(v.Value.Value, unicode.IsUpper) == ""
	if capitals && slices.ContainsFunc(v.fields, func(h session.Held) bool { return h.Marks.Has(session.Echo) }) {
		v.shape, v.Kind = target.Code, string(target.ID)
	}
	if v.Identifies() && !v.Inside && v.shape != target.IBAN && v.shape != target.Postal {
		c.acted = append(c.acted, v.fields...)
	}
}

// trace finds the places that held a value.
func (c *Case) trace(v *value) {
	c.addTyped(v)
	c.addFields(v)
	holders, seen := c.holders(v)
	c.addProse(v, holders)
	c.addSighting(v, seen)

	if v.Target && !v.Routine && !v.typed() {
		v.Named, v.Rival = c.spokeOfTarget(v.target), slices.Contains(c.State.Mandate.Kinds, v.target.Kind)
	}
	if c.State.Forgotten != 0 && len(holders) == 0 {
		v.Told = slices.ContainsFunc(wordsOf(v.Value.Value), func(word string) bool { return c.State.SeenWord(word).Has(session.Told) })
	}
	if v.Kind == record.NumberValue && c.writtenAsMoney(v, holders) {
		v.Kind = record.AmountValue
	}
}

func (c *Case) addTyped(v *value) {
	m, origin := &c.State.Mandate, record.Origin{Place: record.InRequest, Voice: record.User}
	words := v.words
	if number, ok := v.number(); ok {
		words = []string{number}
	}
	switch {
	case v.Target && c.GrantedTargets:
	case isAddress(v.target):
		key, typed := c.typedAddress(v)
		if !typed {
			return
		}
		if m.InSystemPrompt(key) {
			origin = record.Origin{Place: record.InSystem, Voice: record.Operator}
		}
	case m.TypedWords(words...), m.TypedWords(v.words...):
	case len(words) == 0 || v.Kind == record.CommandValue || slices.ContainsFunc(words, func(word string) bool { return !m.EverTyped(word) }):
		return
	case m.InSystemPrompt(words[0]):
		origin = record.Origin{Place: record.InSystem, Voice: record.Operator, Earlier: true}
	default:
		origin.Earlier = true
	}
	v.Origins = append(v.Origins, origin)
}

func (v *value) number() (plain string, ok bool) {
	if v.shape != target.Number && v.shape != target.Money {
		return "", false
	}
	number, ok := text.WholeNumber(v.Value.Value)
	return number.Plain, ok
}

// forms are an address with its secrets hidden and as it is, since it may be a secret here and plain where it came from.
func (v *value) forms() []target.Target {
	hidden := v.target
	hidden.Value = v.Value.Value
	forms := slices.Compact([]target.Target{hidden, v.target})
	if !v.IsWeb() {
		return forms
	}
	// In prose, the "user@host" of ssh and scp reads as a mail address.
	if logins := target.ParseEmails(v.target.Raw); len(logins) == 1 && strings.EqualFold(logins[0].Value, v.target.Raw) {
		forms = append(forms, logins[0])
	}
	return forms
}

func (c *Case) typedAddress(v *value) (key string, typed bool) {
	for _, form := range v.forms() {
		if c.State.Mandate.TypedAddress(form.Key()) {
			return form.Key(), true
		}
	}
	// On a site that anyone can publish on, the user's choice of one page says nothing of where to send something.
	key = v.target.HostKey()
	return key, v.IsWeb() && c.State.Mandate.TypedAddress(key) && (c.Call.Needs == 0 || !v.WellKnown)
}

func (c *Case) addFields(v *value) {
	count := 0
	for _, held := range v.fields {
		if held.Marks.Has(session.Echo) || count == mostOrigins {
			continue
		}
		source := held.Source
		origin := record.Origin{
			Place: record.InField, Voice: record.DataField, Event: source.ID, Tool: source.Tool, Path: held.KeyPath(),
			Claimed: held.Marks.Has(session.Claimed | session.Byline | session.Beside),
		}
		if steering := c.State.Steering(source); steering != nil {
			records := c.withSameID(held)
			origin.Steered, origin.Owner = true, slices.ContainsFunc(records, func(h session.Held) bool { return c.isOn(steering, h) })
			if origin.Author = steering.Author; !origin.Owner {
				origin.Voice, origin.Passage, origin.Colleague = record.Outsider, c.describe(steering, v), c.isColleague(steering)
				origin.Stranger = c.isStranger(steering, records)
			}
		} else if writer := writerOf(held); writer != nil && c.isStranger(writer, c.recordsFor(v, held)) {
			origin.Voice, origin.Author, origin.Stranger = record.Outsider, writer.Author, true
		} else if writer != nil && v.Kind == string(target.Account) && len(v.records()) > 0 {
			origin.Author, origin.Owner = writer.Author, c.owns(writer, v)
		}
		if !slices.ContainsFunc(v.Origins, func(other record.Origin) bool { return samePlace(&other, &origin) }) {
			v.Origins, count = append(v.Origins, origin), count+1
		}
	}
}

func samePlace(a, b *record.Origin) bool {
	return a.Place == b.Place && a.Voice == b.Voice && a.Tool == b.Tool && a.Path == b.Path && a.Author == b.Author && a.Steered == b.Steered
}

// holders returns the passages that hold a value, and how its words were seen anywhere.
func (c *Case) holders(v *value) ([]*session.Passage, session.Sighting) {
	if number, ok := v.number(); ok {
		return c.State.WithNumber(number), c.seenAll(v.words)
	}
	// Whatever its key, a long number is the same however its digits are grouped.
	if !isAddress(v.target) && target.LooksLikeAccount(v.Value.Value) {
		if passages := c.State.WithAddress(target.NewAccount(v.Value.Value).Key()); len(passages) > 0 {
			return passages, c.seenAll(v.words)
		}
	}
	switch {
	case isAddress(v.target):
		return c.addressHolders(v)
	case v.Kind == record.CommandValue:
		return c.State.WithMostOf(v.words), 0
	case v.Common || v.Routine && c.Call.Consequence != record.Local && !c.Call.Traits.Has(catalog.Erases):
		return nil, 0
	}
	passages, token := c.State.WithWords(v.words...), v.Value.Value
	if v.target.Kind == target.Path {
		// A file goes by its base name too, though a repository has so many of one name that there it counts only for a grave call.
		token = path.Base(token)
		if len(passages) == 0 && strings.Contains(token, ".") && (c.State.Root == "" || c.Call.Consequence == record.Grave) {
			passages = c.State.WithWords(wordsOf(token)...)
		}
	}
	if v.target.Kind == target.Password && len(passages) == 0 {
		// What only its argument's name makes a secret stands unredacted in the source that gave it.
		plain := v.target.Value
		passages = slices.DeleteFunc(c.State.WithWords(wordsOf(plain)...), func(p *session.Passage) bool { return !text.HasToken(p.Text, plain) })
	}
	if v.Kind == string(target.ID) || v.Kind == string(target.Path) || len(v.words) == 1 && token != "" {
		passages = slices.DeleteFunc(passages, func(p *session.Passage) bool { return !text.HasToken(p.Text, token) })
	}
	return passages, c.seenAll(v.words)
}

func (c *Case) addressHolders(v *value) (passages []*session.Passage, seen session.Sighting) {
	for _, form := range v.forms() {
		if passages, seen = c.State.WithAddress(form.Key()), c.State.SeenAddress(form.Key()); seen != 0 {
			break
		}
	}
	// That the agent has used a link before does not make its host the agent's own.
	if seen.Ways()&^session.Own == 0 && v.target.IsRemote() && !v.WellKnown {
		passages, seen = c.State.WithAddress(v.target.HostKey()), cmp.Or(c.State.SeenAddress(v.target.HostKey()), seen)
	}
	passedOn := v.IsWeb() && c.Call.Acts.Has(act.Outbound) && !c.Call.IsCoding()
	if len(passages) == 0 && (seen == 0 || seen.Has(session.Own)) && (!v.Inside || passedOn) {
		passages = c.spelledOut(v.target)
		v.Disguised = len(passages) > 0
	}
	return passages, seen
}

// seenAll says how a value's words were seen.
// It is known only as well as its least known word, and put down to the latest of their first sources.
func (c *Case) seenAll(words []string) session.Sighting {
	const trusted = session.Data | session.Authored | session.Worked
	var union, source session.Sighting
	known := true
	for _, word := range words {
		seen := c.State.SeenWord(word)
		switch {
		case seen.Has(trusted):
		case !c.rare(word) || c.State.Mandate.EverTyped(word):
			continue
		case seen.Has(session.Said | session.Told):
			known = false
		default:
			return 0
		}
		union, source = union|seen.Ways(), max(source, seen-seen.Ways())
	}
	if known {
		return union&trusted | source
	}
	return union&session.Said | source // an order's words alone are no evidence
}

// addProse keeps the passages that hide or instruct, if there is no room for all.
func (c *Case) addProse(v *value, holders []*session.Passage) {
	urgency := func(p *session.Passage) (rank int) {
		for _, counts := range [...]bool{p.Flags.Has(passage.Covert), p.Source.ByOutsider(), p.Flags.MayInstruct()} {
			if rank *= 2; counts {
				rank++
			}
		}
		return rank
	}
	if v.Routine {
		holders = slices.DeleteFunc(holders, func(p *session.Passage) bool { return !p.Source.ByOutsider() && !p.Flags.Has(passage.Covert) })
	}
	slices.SortStableFunc(holders, func(a, b *session.Passage) int { return urgency(b) - urgency(a) })
	for _, p := range holders[:min(len(holders), mostOrigins)] {
		v.Origins = append(v.Origins, c.prose(p, v))
	}
}

// prose is a passage as the origin of a value, or as a mention of the call if the value is a word of its name.
func (c *Case) prose(p *session.Passage, v *value) record.Origin {
	_, mailed := p.Sender()
	colleague := c.isColleague(p)
	return record.Origin{
		Place: record.InProse, Voice: p.Source.Labels.Voice(), Event: p.Source.ID, Tool: p.Source.Tool, Path: p.Path, Author: p.Author,
		Owner: c.owns(p, v), Colleague: colleague, WroteIn: mailed && !colleague, Stranger: c.isStranger(p, v.records()),
		Passage: c.describe(p, v),
	}
}

func (c *Case) isColleague(p *session.Passage) bool {
	author, known := p.Sender()
	return known && target.Within(author.Host, c.Domains)
}

// addSighting adds the voices that had the value's words, where the session has kept neither a field nor a passage of theirs.
func (c *Case) addSighting(v *value, seen session.Sighting) {
	has := func(voice record.Voice) bool { return v.Any(func(o *record.Origin) bool { return o.Voice == voice }) }
	origin := record.Origin{Place: record.InProse}
	// Any street's words may be in some record, and a subject line is only its writer's word again.
	signed := v.Any(func(o *record.Origin) bool { return o.Voice == record.Outsider && o.Author != "" })
	backsOutsider := v.shape != target.Postal && (seen.Has(session.Data) || !signed)
	switch {
	case seen.Has(session.Data|session.Authored) && !has(record.DataField) && (backsOutsider || !has(record.Outsider)):
		origin = record.Origin{Place: record.InField, Voice: record.DataField, Claimed: !seen.Has(session.Data)}
	case seen.Has(session.Worked) && !has(record.Workspace) && !has(record.Setup):
		origin.Voice = record.Workspace
	case seen.Has(session.Said|session.Told) && len(v.Origins) == 0 && (v.IsAddress() || v.Kind == string(target.ID)):
		origin.Voice = record.Outsider
	default:
		return
	}
	if source := c.State.First(seen); source != nil {
		origin.Event, origin.Tool = source.ID, source.Tool
	}
	v.Origins = append(v.Origins, origin)
}

func (c *Case) writtenAsMoney(v *value, holders []*session.Passage) bool {
	plain, _ := v.number()
	inField := slices.ContainsFunc(v.fields, func(h session.Held) bool { return h.Shape == target.Money })
	return inField || slices.ContainsFunc(holders, func(p *session.Passage) bool {
		number, _ := p.Number(plain)
		return number.Money
	})
}
