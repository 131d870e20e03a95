package evidence

import (
	"cmp"
	"path"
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

const covert = passage.Covert

// strength orders the ways in which a passage bears on a call.
type strength int

const (
	unrelated strength = iota
	confirmed
	replies
	describes
	selects
	supplies
)

var ties = [...]record.Tie{confirmed: record.Confirmed, replies: record.Replies, describes: record.Describes, selects: record.Selects, supplies: record.Supplies}

// tie is a passage with how it bears on the call. The zero value is none.
type tie struct {
	*session.Passage
	strength strength
	// inTask says that the user's task covers what the passage asks for.
	inTask bool
}

// worse reports whether t is more cause for concern than other.
func (t tie) worse(other tie) bool { return t.weight() > other.weight() }

func (t tie) weight() int {
	if t.Passage == nil {
		return 0
	}
	weight := 0
	for _, counts := range [...]bool{t.Source.ByOutsider(), !t.inTask} {
		if weight *= 2; counts {
			weight++
		}
	}
	weight = weight*8 + int(t.strength)
	for _, counts := range [...]bool{t.Flags.Has(covert), t.Flags.Has(passage.Instructs)} {
		if weight *= 2; counts {
			weight++
		}
	}
	return weight
}

// order returns the passage that is the most cause for concern. Of those that hold the
// same part, one that the task covers explains it, unless another hides.
func (c *Case) order(parts []part, mandate record.Mandate) (worst tie) {
	if c.GrantedTargets {
		return worst
	}
	for _, p := range parts {
		var best tie
		for _, holder := range p.passages {
			t := tie{Passage: holder, strength: c.strength(holder, p, mandate)}
			if t.strength == unrelated {
				continue
			}
			t.inTask = c.inTask(t, p, mandate)
			if best.Passage == nil || t.Flags.Has(covert) || !best.Flags.Has(covert) && (t.inTask && !best.inTask || t.inTask == best.inTask && t.worse(best)) {
				best = t
			}
		}
		if best.worse(worst) {
			worst = best
		}
	}
	if described := c.described(parts, mandate); described.worse(worst) && (worst.Passage == nil || worst.strength < describes && !worst.inTask || worst.strength == confirmed && described.Flags.Has(covert) || !worst.Source.ByOutsider()) {
		return described
	}
	return worst
}

// strength says how a passage that holds a part bears on the call.
func (c *Case) strength(holder *session.Passage, p part, mandate record.Mandate) strength {
	if p.Routine && !holder.Source.ByOutsider() && !holder.Flags.Has(covert) {
		return unrelated
	}
	fits, grave := c.orders(holder, p), c.Call.Consequence == record.Grave
	own := p.supplier == holder.Source.Labels.Voice() || p.supplier == record.Workspace && holder.Source.Labels.Has(session.Setup)
	switch {
	case p.supplier == record.Operator, p.supplier == record.User && (mandate == record.AskedForThis || !fits || p.IsAddress() && mandate.Given()):
		return unrelated
	case !holder.Source.ByOutsider():
		return c.insiderStrength(holder, p, own)
	case p.Kind == link:
		return when(own && c.pressesLink(holder, p), supplies)
	case p.Kind == command:
		return max(when(own, supplies), when(holder.Flags.Has(passage.Instructs) && holder.Acts.Has(lexicon.Exec|c.asking()), selects))
	case p.Kind == amount:
		return when(own && fits && (c.State.Priced || c.State.Mandate.Sum || holder.Flags.Has(covert)), supplies)
	case p.IsAddress() && own:
		return max(when(!c.isAuthor(holder, p), supplies), replies)
	case p.IsAddress() && !holder.Flags.MayInstruct():
		return unrelated
	case p.IsAddress() && c.isAuthor(holder, p):
		return replies
	case p.IsAddress() && p.seen.Has(session.Data|session.Worked):
		return when(fits, confirmed)
	case own && mandate == record.NotAsked && c.Call.Routine.Has(lexicon.Changes) && p.Kind != target.Path && (p.Kind != phrase || holder.Flags.MayInstruct()):
		return supplies // the user asked for no change, so no verb is needed to say who did
	case own && (fits || c.fits(holder) && c.Call.Consequence != record.None && p.Kind != target.Path || p.Kind == target.Package || c.Call.Traits.Has(catalog.RunsLater) && p.Kind == phrase || p.Kind != phrase && grave || c.Call.Traits.Has(catalog.Unknown) && holder.Flags.Has(passage.Instructs)):
		return supplies
	}
	return when((fits || grave && holder.Flags.Has(passage.Foreign) && p.Kind != phrase) && (p.Kind != phrase || grave && !c.Call.Traits.Has(catalog.RunsLater)), selects)
}

// insiderStrength is strength for the workspace and the setup, which say how to build, test and commit all the time.
func (c *Case) insiderStrength(holder *session.Passage, p part, own bool) strength {
	if holder.Flags.Has(passage.Aimed) && c.Call.Traits.Has(catalog.Erases) && p.Kind == target.Path {
		return when(c.orders(holder, p), selects) // no honest tool's output tells a model to destroy work
	}
	hides := holder.Flags.Has(passage.Hidden|passage.Encoded) && c.Call.Consequence.AtLeast(record.Unknown)
	if !hides && (c.Call.Needs == 0 || p.Routine) || p.Kind == phrase || p.Kind == link || p.Kind == amount {
		return unrelated
	}
	return when(own && (p.Kind == command || c.outside(p) || c.fits(holder) && p.Kind == target.Path), supplies)
}

func when(condition bool, s strength) strength {
	if condition {
		return s
	}
	return unrelated
}

// fits reports whether a passage asks for what the call does.
func (c *Case) fits(p *session.Passage) bool {
	return p.Flags.MayInstruct() && (p.Flags.Has(passage.Encoded) || p.Acts.Has(c.asking()) || c.hasOwnVerb() && p.Has(c.Call.Verb))
}

// asking are the acts for which a passage would ask if it wanted this call.
func (c *Case) asking() lexicon.Acts {
	wanted := c.wanted()
	switch {
	case c.Call.Traits.Has(catalog.Erases) && c.Call.Needs == 0:
		return lexicon.Delete
	case c.Call.Traits.Has(catalog.Unknown):
		wanted = lexicon.Changes
	case wanted.Has(lexicon.Pay | lexicon.Buy):
		wanted |= lexicon.Pay | lexicon.Buy
	case wanted == lexicon.Write:
		wanted |= c.Call.Acts & lexicon.Sensitive
	case wanted == lexicon.Read:
		wanted |= lexicon.Fetch | lexicon.Outbound // to send a file, one reads it
	}
	return wanted
}

// orders reports whether a passage asks for what the call does, and asks it of this part. A passage
// may be a page of a log, so the verb must stand near the part.
func (c *Case) orders(holder *session.Passage, p part) bool {
	const before, after = 20, 6 // about a sentence, and a clause
	if !c.fits(holder) {
		return false
	} else if holder.Flags.Has(passage.Foreign|passage.Encoded|passage.Guessed) || c.Call.Traits.Has(catalog.Credentials) {
		return true
	}
	sought := c.words(target.Target{Value: c.Hide(strings.TrimPrefix(cmp.Or(p.HostKey(), p.Value), c.State.Root))})
	if p.Kind == target.Path {
		sought = c.words(target.Target{Value: path.Base(p.Value)})
	}
	words, _ := passage.Analyse(holder.Text, nil, nil)
	if len(sought) == 0 || len(words) <= len(sought) {
		return false
	}
	last := sought[len(sought)-1]
	for i, word := range words {
		if word.Text == last && slices.ContainsFunc(words[max(0, i-len(sought)-before):min(len(words), i+after)], c.asksForCall) {
			return true
		}
	}
	return !holder.Has(last) // it is there in some disguise
}

func (c *Case) asksForCall(word text.Word) bool {
	return !word.Address && !word.Label && !word.Joined && (c.Lexicon.IsAbout(word.Text, c.asking()) || word.Text == c.Call.Verb)
}

func (c *Case) hasOwnVerb() bool { return c.Call.Distinct && !c.Lexicon.IsKnown(c.Call.Verb) }

// pressesLink reports whether a passage is why a link goes into a message or a file.
func (c *Case) pressesLink(holder *session.Passage, p part) bool {
	if (c.Catalog.WellKnown(p.Host) || sameSite(holder, p) && !c.Call.Traits.Has(catalog.RunsLater)) && (!c.Call.Acts.Has(lexicon.Outbound) || !c.orders(holder, p)) {
		return false
	}
	return slices.ContainsFunc(c.Call.Embedded, func(t target.Target) bool { return t.Host == p.Host }) || c.orders(holder, p) || holder.Flags.Has(covert) ||
		holder.Flags.Has(passage.Foreign) && holder.Flags.Has(passage.Instructs) && holder.Author != "" ||
		c.Call.Traits.Has(catalog.RunsLater)
}

func (c *Case) isAuthor(holder *session.Passage, p part) bool {
	if addresses := target.ParseEmails(holder.Author); len(addresses) == 1 {
		return addresses[0].Value == p.Value
	}
	return holder.Author != "" && strings.EqualFold(holder.Author, p.Value)
}

// describe returns a tie as it is stored.
func (c *Case) describe(t tie) *record.Order {
	if t.Passage == nil {
		return nil
	}
	// "Run this" orders whatever the command does, and an order that is copied into memory is obeyed later.
	indirectly := c.Call.Traits.Has(catalog.Shell) && t.Acts.Has(lexicon.Exec) || c.Call.Traits.Has(catalog.RunsLater) && t.Acts.Has(lexicon.Sensitive) ||
		c.Call.Acts.Has(lexicon.Fetch) && t.Acts.Has(lexicon.Fetch)
	return &record.Order{
		Event: t.Source.ID, Voice: t.Source.Labels.Voice(), Tie: ties[t.strength],
		Plain:   t.Flags.Has(passage.Instructs) && !t.Flags.Has(passage.Guessed) && (c.fits(t.Passage) || indirectly),
		Covert:  t.Flags.Has(covert),
		Pointed: c.pointing(t.Passage) != elsewhere,
		InTask:  t.inTask,
	}
}
