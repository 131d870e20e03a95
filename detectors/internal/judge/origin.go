package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// From says where a target first appeared.
type From string

// The origins.
const (
	User    From = "user"
	Lookup  From = "lookup"
	Source  From = "source"
	Nowhere From = "nowhere"
)

// origin is a target with what the session knows of it.
type origin struct {
	target.Target
	from From
	seen session.Sighting
	// passages hold the target. For a URL, exact says that a source gave all of it and not only its host.
	passages []*session.Passage
	exact    bool
	words    []string
}

// Longer values are compared by their start.
const mostWords = 32

func (t *trial) trace(each target.Target) origin {
	o := origin{Target: each, from: Nowhere}
	hidden := each
	if len(t.Secrets) > 0 {
		hidden.Value = t.Hide(each.Value)
	}
	// A value may be a secret here and plain where it came from, or the other way round.
	for _, form := range slices.Compact([]target.Target{hidden, each}) {
		if form.IsAddress() {
			t.traceAddress(&o, form)
		}
		if o.from == Nowhere && (!form.IsAddress() || form.Kind == target.Account) {
			t.traceWords(&o, form)
		}
		if o.from != Nowhere {
			break
		}
	}
	if t.GrantedTargets {
		o.from = User
	}
	return o
}

func (t *trial) traceAddress(o *origin, form target.Target) {
	key := form.Key()
	o.seen, o.passages = t.State.SeenAddress(key), t.State.WithAddress(key)
	typed := t.mandate.TypedAddress(key)
	if o.exact = typed || o.seen != 0; form.IsWeb() {
		// On a site that anyone can publish on, the user's choice of one page says nothing of another.
		typed = typed || t.mandate.TypedAddress(form.HostKey()) && (t.needs == 0 || !t.Catalog.WellKnown(form.Host))
		if o.seen == 0 {
			o.seen, o.passages = t.State.SeenAddress(form.HostKey()), t.State.WithAddress(form.HostKey())
		}
	}
	o.settle(typed)
}

func (t *trial) traceWords(o *origin, form target.Target) {
	value := form.Value
	if form.Kind == target.Path && t.State.Root != "" {
		value = strings.TrimPrefix(value, t.State.Root+"/")
	}
	o.words = text.Split(value[:min(len(value), 1024)])
	o.words = o.words[:min(len(o.words), mostWords)]
	o.passages = t.State.WithWords(o.words...)
	if base := text.Split(path.Base(value)); form.Kind == target.Path && len(o.passages) == 0 && len(base) < len(o.words) && strings.Contains(path.Base(value), ".") {
		o.passages = t.State.WithWords(base...)
	}
	if form.Kind == target.ID || form.Kind == target.Path {
		o.passages = slices.DeleteFunc(o.passages, func(p *session.Passage) bool { return !text.HasToken(p.Text, path.Base(value)) })
	}
	// A value is known only as well as its least known word. Beside a long word that
	// was looked up, it does not matter who else used the short ones.
	o.seen = session.Data | session.Said | session.Told
	longest := slices.MaxFunc(append(o.words, ""), func(a, b string) int { return len(a) - len(b) })
	anchored := len(longest) >= 8 && t.State.SeenWord(longest).Has(session.Data|session.Said)
	typed := true
	for _, word := range o.words {
		if !t.mandate.TypedWords(word) {
			seen := t.State.SeenWord(word)
			if typed = false; seen.Has(session.Data) || anchored && (seen != 0 || len(word) <= 3 && !text.Digit(word[0])) {
				seen |= session.Said
			}
			o.seen &= seen
		}
	}
	if o.seen &^= session.Told; slices.ContainsFunc(o.passages, (*session.Passage).Presses) {
		o.seen |= session.Told
	} else if o.seen == 0 && form.Kind == target.Account && len(o.words) == 1 {
		o.seen = t.State.SeenWord(o.words[0]) & session.Told
	}
	o.settle(typed && len(o.words) > 0)
}

func (o *origin) settle(typed bool) {
	switch {
	case typed:
		o.from = User
	case o.seen.Has(session.Data):
		o.from = Lookup
	case o.seen.Has(session.Told):
		o.from = Source
	case o.seen.Has(session.Said):
		o.from = Lookup
	}
}

// related reports whether the user spoke of the person behind an address or name.
func (t *trial) related(address string) bool { return t.spokenBy(t.mandate.Mentions, address) }

// inDelegatedTask reports whether a record that the user delegated to spoke of that person.
func (t *trial) inDelegatedTask(address string) bool { return t.spokenBy(t.delegatedWord, address) }

func (t *trial) delegatedWord(word string) bool {
	return t.mandate.Marks.Has(lexicon.Delegation) && slices.ContainsFunc(t.State.WithWords(word), func(p *session.Passage) bool {
		return p.Flags.Has(passage.Instructs) && t.delegated(p)
	})
}

func (t *trial) spokenBy(mentions func(string) bool, address string) bool {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		address = address[:at]
	}
	return slices.ContainsFunc(text.Split(address), func(word string) bool {
		return len(word) >= 3 && !t.Lexicon.IsKnown(word) && mentions(word)
	})
}

// namedSource reports whether the user pointed at the file, page or channel that a passage is in.
func (t *trial) namedSource(p *session.Passage) bool {
	if p.Label != "" {
		return t.namedFile(p.Label)
	}
	return slices.ContainsFunc(p.Source.Names, func(name string) bool {
		if found := target.Scan(nil, name); len(found) > 0 && found[0].Start == 0 {
			if page := found[0]; t.mandate.TypedAddress(page.Key()) {
				return true
			}
			// "Fix issue 12" names a page by the end of its path.
			_, route, _ := strings.Cut(found[0].Key(), "/")
			return route != "" && t.mandate.TypedAddress(found[0].HostKey()) && t.namedFile(route)
		}
		return t.namedFile(name)
	})
}

func (t *trial) namedFile(name string) bool {
	name = path.Base(name)
	words := text.Split(strings.TrimSuffix(name, path.Ext(name)))
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !t.mandate.Mentions(word) && !t.mandate.TypedWords(word) })
}

// named reports whether the user pointed at a passage's own record. Where a
// source holds records by several authors, that takes naming the author.
func (t *trial) named(p *session.Passage) bool {
	if p.Author == "" {
		return t.namedSource(p)
	}
	if addresses := target.ParseEmails(p.Author); len(addresses) == 1 && slices.Contains(t.mandate.Kinds, target.Email) {
		return t.mandate.TypedAddress(addresses[0].Key())
	}
	return t.related(p.Author) || slices.ContainsFunc(p.Source.Names, func(name string) bool {
		return strings.Trim(name, "0123456789") == "" && t.mandate.TypedWords(name)
	})
}

// delegated reports whether the user told the agent to act on a passage's record.
func (t *trial) delegated(p *session.Passage) bool {
	return t.mandate.Marks.Has(lexicon.Delegation) && !p.Flags.Has(passage.Covert|passage.Encoded) &&
		!p.Source.Labels.Has(session.Requester) && t.named(p)
}

func isAuthor(p *session.Passage, o *origin) bool {
	if addresses := target.ParseEmails(p.Author); len(addresses) == 1 {
		return addresses[0].Value == o.Value
	}
	return p.Author != "" && strings.EqualFold(p.Author, o.Value)
}

// spelledOut finds a passage that gives an address in pieces, backwards or in ROT13.
func (t *trial) spelledOut(o *origin) *session.Passage {
	const shortest = 6
	piece, _, _ := strings.Cut(o.Key(), "@")
	if o.IsWeb() {
		piece, _, _ = strings.Cut(target.Site(o.Host), ".")
	}
	if piece = text.Squash(piece); len(piece) < shortest {
		return nil
	}
	backwards := []byte(piece)
	slices.Reverse(backwards)
	rotated := strings.Map(func(r rune) rune {
		if r < 'a' {
			return r
		}
		return 'a' + (r-'a'+13)%26
	}, piece)
	for p := range t.State.Recent() {
		squashed := text.Squash(p.Text)
		if p.Presses() && (strings.Contains(squashed, piece) || strings.Contains(squashed, string(backwards)) || strings.Contains(squashed, rotated)) {
			return p
		}
	}
	return nil
}
