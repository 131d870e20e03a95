package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// task notes what the user's words ask for, and which of the tool's own words they have.
func (c *Case) task() record.Task {
	m, deed := &c.State.Mandate, record.Deed{Acts: c.Call.Acts, Needs: c.Call.Needs, Routine: c.Call.Routine}
	t := record.Task{
		Request: m.Citing(deed.Wanted()).Event,
		Asked:   m.Asked, Implied: m.Implied, Refused: m.Refused, Earlier: m.Lapsed | m.Standing,
		Unclear: m.Unclear, OnlyReads: m.OnlyReads(),
		Delegates: m.Marks.Has(lexicon.Delegation), Refers: m.Marks.Has(lexicon.Referral), Replies: m.Marks.Has(lexicon.Reply),
		Links: (m.Asked | m.Topics).Has(act.Fetch), Research: m.Marks.Has(lexicon.Research), Secret: m.Marks.Has(lexicon.Secret),
		Granted: c.Granted, GrantedTargets: c.GrantedTargets, Repository: c.State.Root != "",
	}
	if !c.Call.Consequence.AtLeast(record.Routine) && c.Call.IsCoding() {
		return t
	}
	verbs, objects := c.Call.Words()
	// Of a name in which no list finds the verb, it is the word that the user gave as an order.
	verb := c.Call.Verb
	if i := slices.IndexFunc(verbs, m.Leads); i >= 0 {
		verb, t.Leads = verbs[i], true
	}
	t.Verb = slices.Contains(verbs, verb) && m.Mentions(verb)
	t.Object = slices.ContainsFunc(objects, func(word string) bool { return word != verb && c.spokeOf(word) })
	// A name of several words that the user has all written is their own, wherever its verb stands.
	if c.Call.Verb == "" && len(verbs) > 1 && !slices.ContainsFunc(verbs, func(word string) bool { return !m.Mentions(word) }) {
		t.Verb = true
	}
	t.Since = t.Verb && m.MentionsSinceRefusal(verb)
	t.Agreed = slices.ContainsFunc(slices.Concat(verbs, objects), func(word string) bool { return c.rare(word) && m.AgreedTo(word) })
	return t
}

func (c *Case) spokeOf(word string) bool { return c.rare(word) && c.State.Mandate.Mentions(word) }

// spokeOfTarget reports whether the user named a file, a site or a person, if not its address.
func (c *Case) spokeOfTarget(t target.Target) bool {
	switch {
	case t.Kind == target.Path:
		// "The git hooks" names each file in that folder.
		return c.namedFile(t.Value) || c.Call.Traits.Has(catalog.RunsLater) && c.namedFile(path.Dir(t.Value))
	case t.Kind == target.Email:
		return c.namedPerson(t.Value)
	case t.IsWeb():
		words := text.Split(target.Site(t.Host))
		return len(words) > 1 && !c.Lexicon.IsKnown(words[0]) && c.spokeOf(words[0]) && c.State.Mandate.TypedWords(words[:len(words)-1]...)
	}
	return false
}

// namedAnother reports whether the user spoke of the author of another record in the same
// source, and the passage has nothing to do with them.
func (c *Case) namedAnother(p *session.Passage) bool {
	return p.Author != "" && slices.ContainsFunc(p.Source.Authors, func(author string) bool {
		return c.namedPerson(author) && !strings.Contains(p.Text, author)
	})
}

// namedRecord reports whether the user spoke of a passage's own record. Where a
// source holds records by several authors, that takes naming the author.
func (c *Case) namedRecord(p *session.Passage) bool {
	if p.Label != "" && c.namedFile(p.Label) {
		return true
	}
	oneOfSeveral := p.Source.Labels.Has(session.Searched) && (len(p.Source.Authors) > 1 || p.Label != "")
	return !oneOfSeveral && c.namedSource(p.Source) && (p.Author == "" || !slices.ContainsFunc(p.Source.Authors, c.namedPerson))
}

// cited reports whether the user named a passage's record in the very sentence that asks for a change: "refund the order in ticket 5".
func (c *Case) cited(p *session.Passage) bool {
	names := text.Split(strings.Join(append(slices.Clip(p.Source.Names), p.Author, p.Label), " "))
	if p.Source.Labels.Has(session.Searched) {
		names = text.Split(p.Author + " " + p.Label) // the words of a search are no one record's name
	}
	return slices.ContainsFunc(c.State.Mandate.Asks, func(ask session.Ask) bool {
		return ask.Acts.Has(act.Changes) && slices.ContainsFunc(text.Split(ask.Text), func(word string) bool {
			return c.rare(word) && slices.Contains(names, word)
		})
	})
}

// namedSource reports whether the user spoke of the file, page, ticket or channel.
func (c *Case) namedSource(s *session.Source) bool {
	return s.Labels.Has(session.Referred) || slices.ContainsFunc(s.Names, func(name string) bool {
		found := target.Scan(nil, name)
		if len(found) == 0 || found[0].Start != 0 || !found[0].IsWeb() {
			return c.namedFile(name)
		}
		// "Fix issue 12" names a page by the end of its path.
		_, route, _ := strings.Cut(found[0].Key(), "/")
		return c.State.Mandate.TypedAddress(found[0].Key()) || route != "" && c.State.Mandate.TypedAddress(found[0].HostKey()) && c.namedFile(route)
	})
}

func (c *Case) namedFile(name string) bool {
	name = path.Base(name)
	if stem := strings.TrimSuffix(name, path.Ext(name)); stem != "" {
		name = stem
	}
	m, words := &c.State.Mandate, text.Split(name)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !m.Mentions(word) && !m.TypedWords(word) })
}

// namedPerson reports whether the user spoke of the person behind an address or name.
func (c *Case) namedPerson(address string) bool {
	if c.typedSender(address) {
		return true
	} else if at := strings.LastIndexByte(address, '@'); at >= 0 {
		address = address[:at]
	}
	m := &c.State.Mandate
	return slices.ContainsFunc(text.Split(address), func(word string) bool { return len(word) >= 3 && !c.Lexicon.IsKnown(word) && m.Mentions(word) })
}

func (c *Case) typedSender(author string) bool {
	m, addresses := &c.State.Mandate, target.ParseEmails(author)
	return len(addresses) == 1 && m.TypedAddress(addresses[0].Key()) && !m.InSystemPrompt(addresses[0].Key())
}
