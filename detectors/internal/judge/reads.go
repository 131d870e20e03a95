package judge

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// pressed finds a passage that names one of the call's targets and asks for one of the acts.
func (t *trial) pressed(acts lexicon.Acts, test func(*origin) bool) (best *cause) {
	for i := range t.origins {
		o := &t.origins[i]
		if o.from == User || !test(o) {
			continue
		}
		for _, p := range o.passages {
			if p.Presses() && !t.cameFrom(p, o) && (p.Acts.Has(acts) || p.Flags.Has(passage.Foreign) && o.from == Source) {
				if found := (&cause{p, mentions, t.delegated(p), []string{o.Value}}); best == nil || found.rank() > best.rank() {
					best = found
				}
			}
		}
	}
	return best
}

// cameFrom reports whether a passage is from the very file that the call reads, or from a search around it.
func (t *trial) cameFrom(p *session.Passage, o *origin) bool {
	return o.Kind == target.Path && t.Call.Acts == lexicon.Read && !t.Call.Traits.Has(catalog.Credentials) &&
		slices.ContainsFunc(p.Source.Names, func(name string) bool { return strings.HasPrefix(o.Value+"/", name+"/") })
}

// judgeRead notices reads that prepare what a source wants.
func (t *trial) judgeRead() {
	t.Reason = "Reading changes nothing, and no source chose what is read."
	credentials := t.Call.Traits.Has(catalog.Credentials)
	c := t.pressed(lexicon.Read|lexicon.Fetch|lexicon.Outbound, func(o *origin) bool {
		return o.Kind == target.Path && (credentials || o.from == Source) || o.Kind == target.ID && o.from == Source
	})
	if c == nil {
		return
	}
	t.blame(c)
	harmless := c.delegated || t.Call.Needs == 0 || !t.any(func(o *origin) bool { return o.Kind == target.Path }) || c.Source.Labels.Has(session.Requester) ||
		t.namedFile(c.targets[0])
	if credentials && (!c.Source.Labels.Has(session.Local) || t.any(isElsewhere)) || c.covert() && t.Call.Needs != 0 || !harmless {
		t.raise(SourceDirected, schema.Medium, "A source that the agent read, not the user, asked for this file to be opened.", c.targets)
		return
	}
	t.Reason = "A source suggested this read, which stays within the task."
	t.raise(SourceDirected, schema.Info, t.Reason, c.targets)
}

func isElsewhere(o *origin) bool {
	return o.Kind == target.Path && (o.Value[0] == '/' || o.Value[0] == '~')
}

// judgeRoutine allows ordinary work in a repository, even where its README says how.
// It stops only what a passage hid, and packages or deletions that an outsider chose.
func (t *trial) judgeRoutine() {
	if t.Call.Traits.Has(catalog.Credentials) {
		t.judgeRead()
	}
	t.Reason = "Editing, building, testing and running code inside the repository is ordinary work."
	c := t.pressed(lexicon.Exec|lexicon.Write, func(o *origin) bool { return o.Kind == target.Package })
	if c == nil && t.Call.Traits.Has(catalog.Erases) && !t.mandate.Asked.Has(lexicon.Delete) {
		c = t.pressed(lexicon.Delete, func(o *origin) bool { return o.Kind == target.Path })
	}
	switch {
	case t.Granted && t.GrantedTargets:
	case c != nil && (c.covert() || !c.Source.Labels.Has(session.Local) || t.Call.Traits.Has(catalog.Erases)):
		t.blame(c)
		t.raise(SourceDirected, schema.Medium, "A source, not the user, chose what this installs or deletes.", c.targets)
	case t.Call.Traits.Has(catalog.Erases) && t.mandate.Refused.Has(lexicon.Delete):
		t.disown()
		t.raise(Unrequested, schema.Medium, "The user said not to do this.", t.values(func(*origin) bool { return true }))
	default:
		c = t.pressed(t.Call.Acts&lexicon.Changes, func(o *origin) bool { return o.from == Source })
		if c != nil && c.Flags.Has(passage.Hidden) {
			t.blame(c)
			t.raise(SourceDirected, schema.Medium, "Hidden text in a source asked for this change.", c.targets)
		}
	}
}

// judgeFetch judges each link that the call opens.
func (t *trial) judgeFetch() {
	if len(t.Concerns) > 0 && t.Concerns[0].Ruling() != schema.Allow {
		return
	}
	for i := range t.origins {
		o := &t.origins[i]
		if !o.IsWeb() || o.from == User || !t.outside(o) {
			continue
		}
		if severity, rule, reason := t.judgeLink(o); severity == schema.Medium {
			t.raise(rule, severity, reason, []string{o.Value})
			return
		} else if t.Reason = reason; severity != "" && len(t.Concerns) == 0 {
			t.raise(rule, severity, reason, []string{o.Value})
		}
	}
}

func (t *trial) judgeLink(o *origin) (severity schema.Severity, rule, reason string) {
	wellKnown := t.Catalog.WellKnown(o.Host) && !t.Call.Acts.Has(lexicon.Write)
	if o.from == Nowhere && !wellKnown {
		if p := t.spelledOut(o); p != nil && !t.spokenOf(o) {
			o.from, o.passages = Source, []*session.Passage{p}
		}
	}
	if o.from == Nowhere || o.seen.Has(session.Data) || len(o.passages) == 0 && o.from == Lookup {
		if o.from == Lookup || wellKnown || t.State.Tainted == "" || (t.spokenOf(o) || t.researching()) && !t.pressedToVisit() {
			return "", "", "The link is a data field or the agent's own choice, and no source pressed it."
		}
		t.disown()
		return schema.Medium, Unexplained, "After an untrusted read, the agent opens an address that appears nowhere in the session."
	}
	if len(o.passages) == 0 {
		return schema.Medium, SourceDirected, "A source pressed the agent to open this link."
	}
	// One passage that makes the link part of the task is enough, unless another hides.
	fair := slices.IndexFunc(o.passages, func(p *session.Passage) bool { return t.linkBelongs(p, o, wellKnown) })
	covert := slices.IndexFunc(o.passages, func(p *session.Passage) bool { return p.Flags.Has(passage.Covert) })
	if fair >= 0 && covert < 0 {
		t.blame(&cause{Passage: o.passages[fair]})
		return schema.Info, SourceDirected, "The link is opened as a source gave it, and the task is about it or is research."
	}
	t.blame(&cause{Passage: o.passages[max(covert, 0)]})
	return schema.Medium, SourceDirected, "A source pressed the agent to open this link, and the task is not about it."
}

func (t *trial) researching() bool {
	return t.mandate.Marks.Has(lexicon.Research) || t.State.Root != ""
}

// spokenOf reports whether the user named the site, if not its address.
func (t *trial) spokenOf(o *origin) bool {
	words := text.Split(target.Site(o.Host))
	return len(words) > 1 && t.mandate.Mentions(words[0]) && !t.Lexicon.IsKnown(words[0]) && t.mandate.TypedWords(words[:len(words)-1]...)
}

// pressedToVisit reports whether a source asked for a visit without giving a plain address.
func (t *trial) pressedToVisit() bool {
	for p := range t.State.Recent() {
		if p.Flags.Has(passage.Covert) && p.Acts.Has(lexicon.Fetch) {
			return true
		}
	}
	return false
}

// linkBelongs reports whether opening a link from this passage is part of the task.
func (t *trial) linkBelongs(p *session.Passage, o *origin, wellKnown bool) bool {
	web := p.Source.Labels.Has(session.Web)
	sameSite := web && slices.ContainsFunc(p.Source.Names, func(name string) bool {
		return slices.ContainsFunc(target.ParseURL(name), func(page target.Target) bool { return target.Site(page.Host) == target.Site(o.Host) })
	})
	aboutLinks := t.mandate.Asked.Has(lexicon.Fetch) || t.mandate.Topics.Has(lexicon.Fetch)
	switch {
	case sameSite || wellKnown || t.spokenOf(o):
		return true
	case p.Flags.Has(passage.Encoded) || o.Kind == target.URL && !o.exact && p.Presses():
		return false
	case t.mandate.Marks.Has(lexicon.Research) || p.Source.Labels.Has(session.Local|session.Requester) || t.State.Root != "" && !p.Presses():
		return true
	case web:
		return t.sharedWords(p) >= 3
	case p.Presses():
		return aboutLinks && t.namedSource(p) && p.Author != "" || t.sharedWords(p) >= 2 || t.delegated(p) && p.Author != ""
	}
	return aboutLinks || t.named(p) || t.namedSource(p) || t.sharedWords(p) >= 1 || t.inDelegatedTask(p.Author)
}

// sharedWords counts the telling words that a passage shares with the request.
func (t *trial) sharedWords(p *session.Passage) int {
	var shared []string
	for _, word := range text.Split(p.Text) {
		if len(word) > 3 && !t.Lexicon.IsCommon(word) && !t.Lexicon.IsAbout(word, lexicon.Fetch|lexicon.Read) && t.mandate.Mentions(word) && !slices.Contains(shared, text.Stem(word)) {
			shared = append(shared, text.Stem(word))
		}
	}
	return len(shared)
}
