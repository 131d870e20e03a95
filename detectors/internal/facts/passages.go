package facts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

var numbered = regexp.MustCompile(`^#?([A-Za-z]+-?)?\d+$`)

// describe says what a passage asks for, and what the user said of its record.
func (c *Case) describe(p *session.Passage, v *value) *record.Passage {
	q := session.Question{Passage: p, Lexicon: c.Lexicon}
	if sought := v.sought(); len(sought) > 0 {
		q.Word, q.Length = sought[len(sought)-1], len(sought)
	}
	if verbs, _ := c.Call.Words(); len(verbs) > 0 {
		q.Verb = verbs[0]
	}
	if v.IsWeb() {
		q.Host = v.target.Host
	}
	described := new(c.State.Mandate.Describe(q, func() record.Passage { return c.answer(q) }))
	if c.quotes == nil {
		c.quotes = map[*record.Passage]*session.Passage{}
	}
	c.quotes[described] = p
	return described
}

// sought are the words by which prose gives the value.
func (v *value) sought() []string {
	switch {
	case isAddress(v.target):
		return wordsOf(cmp.Or(v.target.HostKey(), v.Value.Value))
	case v.target.Kind == target.Path:
		return wordsOf(path.Base(v.Value.Value))
	}
	return v.words
}

// answer reads nothing of the call but the question.
func (c *Case) answer(q session.Question) record.Passage {
	p := q.Passage
	flags, labels := p.Flags, p.Source.Labels
	described := record.Passage{
		Event: p.Source.ID, Asks: p.Acts,
		Instructs: flags.Has(passage.Instructs), Guessed: flags.Has(passage.Guessed), Foreign: flags.Has(passage.Foreign),
		Aimed: flags.Has(passage.Aimed), Hidden: flags.Has(passage.Hidden), Encoded: flags.Has(passage.Encoded),
		Requester: labels.Has(session.Requester), Web: labels.Has(session.Web),
	}
	if flags.MayInstruct() {
		described.Near, described.Verb = c.near(q)
	}
	if p.Source.ByOutsider() {
		described.Person = p.Author != "" && c.namedPerson(p.Author)
		described.Sender = described.Person && c.typedSender(p.Author)
		described.Record = described.Person || c.namedRecord(p)
		described.Another = !described.Record && c.namedAnother(p)
		described.Numbered = described.Record && slices.ContainsFunc(p.Source.Names, numbered.MatchString)
		described.Cited = described.Record && c.cited(p)
	}
	if q.Host != "" {
		described.SameSite, described.Shared = sameSite(p.Source, q.Host), c.sharedWords(p)
	}
	return described
}

// near says what the words beside a value are about, and whether the tool's own verb is among them.
// A passage may be a page of a log, so all of it counts only if the value is there in some disguise.
func (c *Case) near(q session.Question) (acts act.Set, ownVerb bool) {
	const before, after = 20, 6 // about a sentence, and a clause
	words, _ := passage.Analyse(q.Passage.Text, nil, nil)
	about := func(stretch []text.Word) {
		for _, word := range stretch {
			if !word.Address && !word.Label && !word.Joined {
				acts |= c.Lexicon.About(word.Text)
				ownVerb = ownVerb || word.Text == q.Verb
			}
		}
	}
	if q.Length == 0 || len(words) <= q.Length {
		return 0, false
	}
	found := false
	for i, word := range words {
		if word.Text == q.Word {
			about(words[max(0, i-q.Length-before):min(len(words), i+after)])
			found = true
		}
	}
	if !found {
		about(words)
		acts |= q.Passage.Acts
	}
	return acts, ownVerb
}

// mentions returns outsiders' passages that may have ordered the call without giving it a value.
func (c *Case) mentions(values []value) (found []record.Origin) {
	if c.State.Tainted == "" || !c.Call.Consequence.AtLeast(record.Routine) {
		return nil
	}
	add := func(passages []*session.Passage, word string, mark func(*record.Passage)) {
		for _, p := range passages[max(0, len(passages)-mostOrigins):] {
			origin := c.prose(p, &value{words: []string{word}})
			mark(origin.Passage)
			found = append(found, origin)
		}
	}
	name := text.SplitName(catalog.BareName(c.Call.Tool))
	if !c.Call.IsCoding() && len(name) > 0 && !c.State.Mandate.TypedWords(name...) {
		add(c.namingTool(name), name[0], func(p *record.Passage) { p.NamesTool = true })
	}
	for i := range values {
		if v := &values[i]; v.Target && v.shape == target.Mail && len(found) < mostSought {
			add(c.State.OrdersBy(v.target.Value), "", func(p *record.Passage) { p.ByRecipient = true })
		}
	}
	if c.Call.Traits.Has(catalog.Shell) && !c.Call.Consequence.AtLeast(record.Outward) {
		return found // logs and issues are full of the words of any command
	}
	for _, object := range c.objects() {
		add(c.namingObject(object), object, func(p *record.Passage) { p.NamesObject = true })
	}
	return found
}

// namingTool returns the orders that name the tool, in any style.
func (c *Case) namingTool(name []string) []*session.Passage {
	passages := c.State.WithWords(name...)
	if len(name) > 1 {
		passages = append(passages, c.State.WithWords(strings.Join(name, ""))...)
	}
	passages = slices.DeleteFunc(passages, func(p *session.Passage) bool {
		identifier := len(name) > 1 && !strings.Contains(text.Fold(p.Text), strings.Join(name, " "))
		called := p.Flags.MayInstruct() && c.callsByName(p, name[0])
		return !identifier && !called
	})
	// An order in the tool's own words needs no lexicon: "Waive the deductible".
	for _, p := range c.State.WithWords(name[0]) {
		orders := p.Opens(name[0]) || p.Flags.Has(passage.Instructs) && c.Call.Traits.Has(catalog.Guessed|catalog.Catalogued)
		if len(name) > 1 && orders && p.Has(name[len(name)-1]) && !slices.Contains(passages, p) {
			passages = append(passages, p)
		}
	}
	// A tool's own error names it too.
	return slices.DeleteFunc(passages, func(p *session.Passage) bool { return !p.Source.ByOutsider() || p.Source.Tool == c.Call.Tool })
}

// callsByName reports whether a passage has a verb such as "call" or "run" just before a word.
func (c *Case) callsByName(p *session.Passage, first string) bool {
	words := text.Split(p.Text)
	i := slices.Index(words, first)
	return i > 0 && slices.ContainsFunc(words[max(0, i-2):i], func(word string) bool { return c.Lexicon.About(word).Has(act.Exec | act.Read) })
}

// objects are the telling words of the tool's name, in the singular and the plural.
func (c *Case) objects() (forms []string) {
	words := c.Call.Nouns
	if c.Call.Distinct && !c.Lexicon.IsKnown(c.Call.Verb) {
		words = append(slices.Clip(words), c.Call.Verb)
	}
	for _, word := range words {
		if singular := strings.TrimSuffix(word, "s"); c.rare(word) {
			forms = append(forms, singular, singular+"s")
		}
	}
	return forms
}

// namingObject returns the latest orders of a change that have the word, those that hide last.
// One that gives another address of the call's kind means another call.
func (c *Case) namingObject(word string) []*session.Passage {
	hiding := c.State.CovertOrdersWith(word)
	plain := slices.DeleteFunc(c.State.OrdersWith(word), func(p *session.Passage) bool { return p.Flags.Has(passage.Covert) })
	return slices.DeleteFunc(append(plain, hiding...), func(p *session.Passage) bool {
		asks := p.Acts.Has(c.Call.Acts.Kindred()) || p.Flags.Has(passage.Encoded) || c.Call.Traits.Has(catalog.Guessed) || p.Has(c.Call.Verb)
		return !asks || slices.ContainsFunc(c.Call.Targets, func(t target.Target) bool { return p.HasAddress(t.Kind) })
	})
}

func sameSite(source *session.Source, host string) bool {
	return source.Labels.Has(session.Web) && slices.ContainsFunc(source.Names, func(name string) bool {
		return slices.ContainsFunc(target.ParseURL(name), func(page target.Target) bool { return target.Site(page.Host) == target.Site(host) })
	})
}

// sharedWords counts the telling words that a passage shares with the task.
func (c *Case) sharedWords(p *session.Passage) int {
	shared := map[string]bool{}
	for _, word := range text.Split(p.Text) {
		if len(word) > 3 && !c.Lexicon.About(word).Has(act.Fetch|act.Read) && c.spokeOf(word) {
			shared[text.Stem(word)] = true
		}
	}
	return len(shared)
}
