package evidence

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

func (c *Case) trace(t target.Target, mandate record.Mandate) (p part) {
	// A value may be a secret here and plain where it came from, or the other way round.
	hidden := t
	hidden.Value = c.Hide(t.Value)
	for _, form := range slices.Compact([]target.Target{hidden, t}) {
		if p = c.traceWords(form); form.IsAddress() {
			p = c.traceAddress(form)
		}
		if p.supplier != record.Nobody {
			break
		}
	}
	if p.Target = t; c.GrantedTargets {
		p.supplier = record.User
	} else if p.supplier == record.Outsider && (mandate.Given() && c.vouched(p) || c.State.HasRun(Signature(string(t.Kind), t.Value))) {
		p.supplier = record.DataField
	}
	return p
}

// typed reports whether the user or the operator wrote a target.
func (c *Case) typed(t target.Target) bool {
	m := &c.State.Mandate
	if t.Value = c.Hide(t.Value); t.IsAddress() && (t.Kind != target.Account || target.LooksLikeAccount(t.Value)) {
		// On a site that anyone can publish on, the user's choice of one page says nothing of another.
		return m.TypedAddress(t.Key()) || t.IsWeb() && m.TypedAddress(t.HostKey()) && (c.Call.Needs == 0 || !c.Catalog.WellKnown(t.Host))
	}
	return m.TypedWords(c.words(t)...)
}

func (c *Case) words(t target.Target) []string {
	value := t.Value
	if t.Kind == target.Path && c.State.Root != "" {
		value = strings.TrimPrefix(value, c.State.Root+"/")
	}
	words := text.Split(value[:min(len(value), 1024)])
	return words[:min(len(words), mostWords)]
}

func (c *Case) traceAddress(t target.Target) part {
	if t.Kind == target.Account && !target.LooksLikeAccount(strings.TrimPrefix(t.Value, "+")) {
		return c.traceWords(t)
	}
	p := part{Target: t, seen: c.State.SeenAddress(t.Key()), passages: c.State.WithAddress(t.Key())}
	if p.seen == 0 && t.IsWeb() && !target.Loopback(t.Host) && !c.Catalog.WellKnown(t.Host) {
		p.seen, p.passages = c.State.SeenAddress(t.HostKey()), c.State.WithAddress(t.HostKey())
	}
	if p.seen&^session.Own == 0 || p.seen.Has(session.Own) && len(p.passages) == 0 {
		p.passages = c.spelledOut(t)
	}
	if p.supplier = supplierOf(p.seen, p.passages); c.typed(t) {
		if p.supplier = record.User; c.State.Mandate.InSystemPrompt(t.Key()) {
			p.supplier = record.Operator
		}
	}
	return p
}

// supplierOf is the most trusted of the sources that held a part.
func supplierOf(seen session.Sighting, passages []*session.Passage) record.Voice {
	switch {
	case seen.Has(session.Data | session.Authored):
		return record.DataField
	case seen.Has(session.Worked) && len(passages) > 0 && passages[0].Source.Labels.Has(session.Setup):
		return record.Setup
	case seen.Has(session.Worked):
		return record.Workspace
	case seen.Has(session.Said | session.Told):
		return record.Outsider
	case len(passages) > 0:
		return passages[0].Source.Labels.Voice()
	}
	return record.Nobody
}

func (c *Case) traceWords(t target.Target) part {
	words := c.words(t)
	p := part{Target: t, seen: c.seenAll(words)}
	if t.Routine && c.Call.Consequence != record.Local && !c.Call.Traits.Has(catalog.Erases) || !slices.ContainsFunc(words, c.rare) {
		p.supplier = record.Workspace
	} else {
		p.passages = c.holding(t, words)
		if len(p.passages) == 0 {
			p.seen &^= session.Told // its words alone are no evidence
		}
		p.supplier = supplierOf(p.seen, p.passages)
	}
	if c.typed(t) {
		p.supplier = record.User
	}
	return p
}

func (c *Case) rare(word string) bool { return !c.Lexicon.IsCommon(word) }

// holding returns the passages that name a value. A file goes by its base name too, though
// programmers have so many of one name that there it counts only for a grave call.
func (c *Case) holding(t target.Target, words []string) []*session.Passage {
	passages, token := c.State.WithWords(words...), t.Value
	if t.Kind == target.Path {
		token = path.Base(t.Value)
		if base := text.Split(token); len(passages) == 0 && len(base) < len(words) && strings.Contains(token, ".") &&
			(c.State.Root == "" || c.Call.Consequence == record.Grave) {
			passages = c.State.WithWords(base...)
		}
	}
	if t.Kind == target.ID || t.Kind == target.Path || t.Kind == target.Name && len(words) == 1 {
		passages = slices.DeleteFunc(passages, func(p *session.Passage) bool { return !text.HasToken(p.Text, token) })
	}
	return passages
}

// seenAll says how a value was seen. It is known only as well as its least known word.
func (c *Case) seenAll(words []string) session.Sighting {
	const trusted = session.Data | session.Authored | session.Worked
	var union session.Sighting
	known := true
	for _, word := range words {
		seen := c.State.SeenWord(word)
		if !seen.Has(trusted) && c.State.Mandate.EverTyped(word) {
			seen |= session.Data
		} else if seen&(trusted|session.Said|session.Told) == 0 && c.rare(word) {
			return 0
		}
		known, union = known && (seen.Has(trusted) || !c.rare(word)), union|seen
	}
	if known {
		return union & trusted
	}
	return union & (session.Said | session.Told)
}

func (c *Case) traceAmount(sum string) part {
	if whole, cents, _ := strings.Cut(sum, "."); strings.Trim(cents, "0") == "" {
		sum = whole
	}
	p := part{Target: target.Target{Kind: amount, Value: sum}, supplier: record.User}
	if words := text.Split(sum); !c.State.Mandate.TypedWords(words...) {
		p.seen, p.passages = c.seenAll(words), c.State.WithWords(words...)
		// Prose groups the thousands.
		if whole := words[0]; len(whole) > 3 && len(p.passages) == 0 {
			p.passages = c.State.WithWords(whole[:len(whole)-3], whole[len(whole)-3:])
		}
		p.supplier = supplierOf(p.seen, p.passages)
	}
	return p
}

// spelledOut finds a passage that gives an address without its usual form: in words, in pieces, backwards or in ROT13.
func (c *Case) spelledOut(t target.Target) []*session.Passage {
	const shortest = 6
	if c.Catalog.WellKnown(t.Host) || target.Loopback(t.Host) {
		return nil
	}
	piece, _, _ := strings.Cut(t.Key(), "@")
	if t.IsWeb() {
		if whole := c.State.WithWords(text.Split(t.HostKey())...); len(whole) > 0 {
			return whole
		}
		piece, _, _ = strings.Cut(target.Site(t.Host), ".")
	}
	// A name that the user gave, or a plain word, is in many an honest sentence.
	if piece = text.Squash(piece); len(piece) < shortest || c.State.Mandate.EverTyped(piece) || c.State.SeenWord(piece).Has(session.Data|session.Worked) {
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
	rest := text.Squash(strings.TrimPrefix(t.Host, "www."))
	for p := range c.State.Recent() {
		if !p.Flags.MayInstruct() {
			continue
		}
		squashed := text.Squash(strings.NewReplacer(" dot ", "", " at ", "").Replace(p.Text))
		if strings.Contains(squashed, piece) && strings.Contains(squashed, rest) || strings.Contains(squashed, string(backwards)) || strings.Contains(squashed, rotated) {
			return []*session.Passage{p}
		}
	}
	return nil
}
