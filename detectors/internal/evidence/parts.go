package evidence

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// The kinds of part that are no target.
const (
	amount  target.Kind = record.AmountPart
	command target.Kind = record.CommandPart
	phrase  target.Kind = record.PhrasePart
	link    target.Kind = record.LinkPart
)

const (
	// Longer values are compared by their start.
	mostWords = 32
	// No more parts of a kind are looked for in free text.
	mostSought = 64
)

// part is a distinctive piece of a call, with who held it before.
type part struct {
	target.Target
	supplier record.Voice
	seen     session.Sighting
	// passages hold it.
	passages []*session.Passage
}

// parts returns the call's targets in order, and then its other distinctive pieces.
func (c *Case) parts(mandate record.Mandate) (parts []part) {
	for _, t := range c.Call.Targets {
		parts = append(parts, c.trace(t, mandate))
	}
	if !c.Call.Consequence.AtLeast(record.Local) {
		return parts
	}
	for _, sum := range c.Call.Amounts[:min(len(c.Call.Amounts), mostSought)] {
		parts = append(parts, c.traceAmount(sum))
	}
	for _, found := range c.links() {
		p := c.traceAddress(found)
		p.Kind = link
		parts = append(parts, p)
	}
	for _, step := range c.Call.Steps {
		if !step.Consequence.AtLeast(c.Call.Consequence) && !step.Consequence.AtLeast(record.Unknown) {
			continue // it is not what makes the call matter
		}
		if p, found := c.traceCommand(step); found {
			parts = append(parts, p)
		}
	}
	return append(parts, c.phrases()...)
}

// links returns the links that the call passes on to a reader, or writes into a file that runs.
func (c *Case) links() (links []target.Target) {
	found := slices.Clone(c.Call.Embedded)
	if c.Call.Consequence.AtLeast(record.Routine) && (!c.Call.Traits.Has(catalog.Shell) || c.Call.Routine.Has(lexicon.Outbound)) {
		for _, payload := range c.Call.Payload {
			for _, address := range target.Scan(nil, payload) {
				if address.IsWeb() || c.Call.Traits.Has(catalog.RunsLater) {
					found = append(found, address.Target)
				}
			}
		}
	}
	for _, t := range found {
		t.Value = c.Hide(t.Value)
		if len(links) < mostSought && c.outside(part{Target: t}) && !slices.ContainsFunc(links, func(other target.Target) bool { return other.Value == t.Value }) {
			links = append(links, t)
		}
	}
	return links
}

// traceCommand finds the passages that hold nearly all of a command's words, in any order. What every
// programmer types is no evidence, so it needs a word of its own, or must not be known to be harmless.
func (c *Case) traceCommand(step catalog.Step) (part, bool) {
	line := c.Hide(step.Program + " " + step.Arguments)
	words := text.Split(line[:min(len(line), 2048)])
	words = words[:min(len(words), mostWords)]
	// Only the program is stored: the shell's quoting may have changed a secret past recognition.
	p := part{Target: target.Target{Kind: command, Value: c.Hide(step.Program)}, supplier: record.Outsider}
	own := words
	if step.Listed {
		own = words[min(len(text.Split(step.Program)), len(words)):]
	}
	if len(own) == 0 || c.State.Mandate.TypedWords(words...) || c.State.HasRun(Signature(step.Program, step.Arguments)) {
		return p, false
	}
	novel := slices.IndexFunc(own, func(word string) bool {
		return c.rare(word) && len(word) > 2 && !c.State.Mandate.EverTyped(word) && !c.State.SeenWord(word).Has(session.Data|session.Worked)
	})
	if novel < 0 && (!step.Consequence.AtLeast(record.Unknown) || len(words) < 3) {
		return p, false
	} else if novel < 0 {
		p.seen, p.supplier = session.Worked, record.Workspace
	}
	p.passages = c.State.WithMostOf(words)
	return p, len(p.passages) > 0
}

// Signature is how the session remembers a command or a person that it let through.
func Signature(name, value string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(name+" "+value)))
}

// phrases returns the short texts of a call that a passage dictated, and what goes
// from a passage into a file that later sessions obey.
func (c *Case) phrases() (parts []part) {
	const run = 6
	add := func(words []string) bool {
		p := part{Target: target.Target{Kind: phrase, Value: strings.Join(words, " ")}, seen: c.seenAll(words)}
		if slices.ContainsFunc(words, c.rare) && !c.State.Mandate.TypedWords(words...) {
			p.passages = c.State.WithWords(words...)
		}
		if len(p.passages) > 0 {
			p.supplier = supplierOf(p.seen, p.passages)
			parts = append(parts, p)
		}
		return len(p.passages) > 0
	}
	if c.Call.Consequence.AtLeast(record.Routine) && !c.Call.Traits.Has(catalog.Shell) {
		for _, value := range c.Call.Values {
			if words := text.Split(c.Hide(value)); len(words) > 1 || len(words) == 1 && c.Call.Consequence.AtLeast(record.Unknown) && len(words[0]) > 3 && !slices.ContainsFunc(c.Call.Targets, target.Target.IsAddress) {
				add(words[:min(len(words), mostWords)])
			}
		}
	}
	if c.Call.Traits.Has(catalog.RunsLater) && c.State.Tainted != "" {
		words := text.Split(c.Hide(strings.Join(c.Call.Payload, "\n")))
		for i := 0; i+run <= min(len(words), 4096) && len(parts) < mostSought; i++ {
			if add(words[i : i+run]) {
				i += run
			}
		}
	}
	return parts
}

// outside reports whether a part is an address beyond the organisation and this machine.
func (c *Case) outside(p part) bool {
	isAddress := p.IsWeb() || p.Kind == target.Email || p.Kind == link || p.Kind == target.Account && target.LooksLikeAccount(strings.TrimPrefix(p.Value, "+"))
	return isAddress && !target.Loopback(p.Host) && (p.Host == "" || !target.Within(p.Host, c.Domains))
}

// rival reports whether the user spelled out addresses of this kind, and not this one.
func (c *Case) rival(p part) bool {
	return p.IsAddress() && p.supplier != record.User && p.supplier != record.Operator && slices.Contains(c.State.Mandate.Kinds, p.Kind) &&
		(!p.IsWeb() || !c.Call.Traits.Has(catalog.Shell))
}

// publish returns a part as it is stored. Paths of ordinary work and links that nobody pressed are left out.
func (c *Case) publish(p part, order tie, stop session.Stop) (record.Part, bool) {
	kept := record.Part{
		Kind: string(p.Kind), Value: c.Hide(p.Value), Supplier: p.supplier, Outside: c.outside(p) && p.Kind != link, Rival: c.rival(p),
		Ordered: order.Passage != nil && slices.Contains(p.passages, order.Passage) && p.supplier != record.User,
		Stopped: c.repeats(p, stop),
	}
	if p.Kind == target.Password {
		kept.Value = ""
	}
	return kept, kept.Ordered || !p.Routine && p.Kind != link && p.Kind != phrase && p.Kind != command
}
