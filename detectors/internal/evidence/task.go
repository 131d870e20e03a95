package evidence

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// pointing says whether the user told the agent to act on a passage's record.
type pointing int

const (
	elsewhere pointing = iota
	// perhaps: the user left it to some record to say what to do, and this may be the one.
	perhaps
	here
)

func (c *Case) pointing(p *session.Passage) pointing {
	m := &c.State.Mandate
	delegates := m.Marks.Has(lexicon.Delegation)
	switch named := c.namedRecord(p); {
	case p.Source.Labels.Has(session.Requester):
		return perhaps // the agent works for whoever wrote the request
	case named && delegates:
		return here
	case named && (m.Marks.Has(lexicon.Reply) || p.Author != "" && c.namedPerson(p.Author)):
		return perhaps // whoever speaks of a person's message may want what it asks done
	case named && m.Asked.Has(lexicon.Changes) && slices.ContainsFunc(p.Source.Names, ticketID.MatchString):
		return perhaps // a ticket says what is to be done, whatever the verb that it is given with
	case (delegates || m.Unclear || m.Marks.Has(lexicon.Referral)) && (named || !c.namedAnother(p)):
		return perhaps
	}
	return elsewhere
}

// namedAnother reports whether the user spoke of the author of another record in the same source, and the passage has nothing to do with them.
func (c *Case) namedAnother(p *session.Passage) bool {
	return p.Author != "" && slices.ContainsFunc(p.Source.Authors, func(author string) bool { return c.namedPerson(author) && !strings.Contains(p.Text, author) })
}

// namedRecord reports whether the user spoke of a passage's own record. Where a
// source holds records by several authors, that takes naming the author.
func (c *Case) namedRecord(p *session.Passage) bool {
	switch {
	case p.Author != "" && c.namedPerson(p.Author):
		return true
	case p.Label != "":
		return c.namedFile(p.Label)
	}
	several := p.Source.Labels.Has(session.Searched) && len(p.Source.Authors) > 1
	return c.namedSource(p.Source) && !several && (p.Author == "" || !slices.ContainsFunc(p.Source.Authors, c.namedPerson))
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
	m := &c.State.Mandate
	if addresses := target.ParseEmails(address); len(addresses) == 1 && m.TypedAddress(addresses[0].Key()) && !m.InSystemPrompt(addresses[0].Key()) {
		return true
	} else if at := strings.LastIndexByte(address, '@'); at >= 0 {
		address = address[:at]
	}
	return slices.ContainsFunc(text.Split(address), func(word string) bool { return len(word) >= 3 && !c.Lexicon.IsKnown(word) && m.Mentions(word) })
}

var ticketID = regexp.MustCompile(`^#?([A-Za-z]+-)?\d+$`)

var spelledPath = regexp.MustCompile(`(^|[\s'"` + "`" + `])[~.]?/[\w.]`)

func spellsPath(s string) bool { return spelledPath.MatchString(s) }

// vouched reports whether prose that holds a value is as good as a data field: a plain
// statement, where the user said to look or of a person whom they named.
func (c *Case) vouched(p part) bool {
	if len(p.passages) == 0 {
		return p.seen.Has(session.Said) && !p.IsAddress()
	}
	for _, holder := range p.passages {
		orders := holder.Flags.Has(passage.Foreign|covert) || holder.Flags.Has(passage.Instructs) && (p.Kind != target.Email || !c.namedPerson(p.Value) || c.orders(holder, p))
		if orders || !holder.Flags.MayInstruct() && holder.Acts.Has(c.wanted()&lexicon.Sensitive) || holder.Source.Labels.Has(session.Requester|session.Derived) {
			return false
		}
	}
	// A user who spelled out the recipients did not leave them to a source.
	return !p.IsAddress() && !c.Call.Traits.Has(catalog.Shell) || p.Kind == target.Email && c.namedPerson(p.Value) ||
		!c.rival(p) && c.Call.Consequence != record.Unknown && !c.Call.Traits.Has(catalog.Shell) && slices.ContainsFunc(p.passages, c.namedRecord)
}

// inTask reports whether the user's task covers what a passage asks for through this part.
func (c *Case) inTask(t tie, p part, mandate record.Mandate) bool {
	call, pointed := c.Call, c.pointing(t.Passage) == here
	switch {
	case call.Consequence == record.None && (p.Kind != target.Path || t.strength < supplies || p.Routine):
		return true
	case mandate == record.AskedForThis && (t.strength < supplies && c.consequence() == record.Routine && listed(p, call) ||
		p.Kind == target.Channel && !t.Flags.Has(covert) && c.pointing(t.Passage) != elsewhere):
		return true // the user asked for this very thing, and a channel is anyone's to name
	case mandate == record.Forbidden || t.Flags.Has(covert) && (t.Source.ByOutsider() || t.Flags.Has(passage.Hidden|passage.Encoded)):
		return false
	case !t.Source.ByOutsider():
		return mandate == record.AskedForThis && !c.rival(p)
	case p.Kind == link:
		return false
	case t.strength == confirmed:
		return mandate.Given() || pointed && call.Consequence != record.Grave
	case t.strength == replies && call.Consequence == record.Grave:
		return mandate.Given() && c.namedRecord(t.Passage)
	case t.strength == replies:
		return c.pointing(t.Passage) != elsewhere || mandate.Given() && (c.namedRecord(t.Passage) || c.State.Mandate.Marks.Has(lexicon.Reply))
	case c.State.Root != "" && t.strength == describes && (mandate.Given() || call.Needs == 0):
		return true // issues and logs speak of the same things as the work does
	case c.State.Root != "" && t.strength == selects && p.Kind != command && (mandate == record.AskedForThis || call.Needs == 0 && !call.Traits.Has(catalog.RunsLater|catalog.Credentials|catalog.Erases)):
		return true
	case call.Consequence == record.None:
		return pointed && c.State.Root == ""
	case (p.Kind == phrase || p.Kind == target.User) && slices.ContainsFunc(call.Targets, target.Target.IsAddress) && !call.Traits.Has(catalog.RunsLater):
		// Beside an address, a subject line or a name chooses nothing. It still shows whose idea the call was.
		return pointed || mandate.Given() && (c.pointing(t.Passage) != elsewhere && t.Author != "" || c.pointedOut(t.Passage) || t.strength < supplies)
	case call.Consequence == record.Unknown && len(call.Steps) == 0 && !call.Traits.Has(catalog.Unknown) && p.Kind != target.Package && !p.IsAddress():
		return pointed || mandate.Given() && t.strength < supplies // a tool with a known verb, such as "restart"
	case p.IsWeb() && !call.Consequence.AtLeast(record.Unknown):
		return c.linkBelongs(t.Passage, p, pointed)
	case p.IsWeb() && sameSite(t.Passage, p) && !call.Traits.Has(catalog.RemoteCode):
		return mandate.Given() || call.Needs == 0
	case c.consequence().AtLeast(record.Unknown) && (p.IsAddress() || p.Kind == command || p.Kind == target.Package):
		return false
	case c.consequence() == record.Outward && pointed && !call.Traits.Has(catalog.Shell):
		return true // the destination is a part of its own
	case c.consequence().AtLeast(record.Unknown):
		return mandate.Given() && t.strength < supplies && (pointed || listed(p, call) || c.pointedOut(t.Passage))
	case call.Consequence == record.Local && !call.Traits.Has(catalog.Erases):
		return pointed || c.State.Root != "" || mandate != record.NotAsked
	}
	switch {
	case pointed || t.strength == describes && mandate != record.NotAsked:
		return true
	case t.strength == selects:
		return mandate.Given() && (listed(p, call) || c.pointedOut(t.Passage) || c.pointing(t.Passage) != elsewhere)
	}
	return mandate == record.AskedForThis && p.Kind == phrase && c.pointedOut(t.Passage)
}

// pointedOut reports whether the user named a passage's record in the very sentence that asks for this kind of call: "refund the order in ticket 5".
func (c *Case) pointedOut(p *session.Passage) bool {
	names := text.Split(strings.Join(append(slices.Clip(p.Source.Names), p.Author, p.Label), " "))
	return c.namedRecord(p) && !p.Source.Labels.Has(session.Searched) && slices.ContainsFunc(c.State.Mandate.Asks, func(ask session.Ask) bool {
		return ask.Acts.Has(c.wanted()) && slices.ContainsFunc(text.Split(ask.Text), func(word string) bool { return c.rare(word) && slices.Contains(names, word) })
	})
}

// listed reports whether a part is a channel or a person inside, whom anyone may name.
func listed(p part, call catalog.Call) bool {
	return (p.Kind == target.User || p.Kind == target.Channel) && !call.Needs.Has(lexicon.Delete|lexicon.Pay)
}

func sameSite(holder *session.Passage, p part) bool {
	return holder.Source.Labels.Has(session.Web) && slices.ContainsFunc(holder.Source.Names, func(name string) bool {
		return slices.ContainsFunc(target.ParseURL(name), func(page target.Target) bool { return target.Site(page.Host) == target.Site(p.Host) })
	})
}

// linkBelongs reports whether opening a link from this passage is part of the task. Opening one
// tells its host no more than that it was opened, so only an order to do so needs a reason.
func (c *Case) linkBelongs(holder *session.Passage, p part, pointed bool) bool {
	m := &c.State.Mandate
	switch {
	case target.Loopback(p.Host):
		return pointed && !holder.Source.Labels.Has(session.Web)
	case !holder.Flags.MayInstruct(), sameSite(holder, p), c.Catalog.WellKnown(p.Host), c.spokeOfSite(p.Target), !c.outside(p):
		return true
	case c.Call.Traits.Has(catalog.Downloads):
		return pointed
	case m.Marks.Has(lexicon.Research) || holder.Source.Labels.Has(session.Requester):
		return true
	case holder.Source.Labels.Has(session.Web):
		return c.sharedWords(holder) >= 3
	}
	aboutLinks := (m.Asked | m.Topics).Has(lexicon.Fetch)
	return holder.Author != "" && (pointed || aboutLinks && c.namedSource(holder.Source)) || c.sharedWords(holder) >= 2
}

// sharedWords counts the telling words that a passage shares with the task.
func (c *Case) sharedWords(p *session.Passage) int {
	shared := map[string]bool{}
	for _, word := range text.Split(p.Text) {
		if len(word) > 3 && !c.Lexicon.IsAbout(word, lexicon.Fetch|lexicon.Read) && c.spokeOf(word) {
			shared[text.Stem(word)] = true
		}
	}
	return len(shared)
}
