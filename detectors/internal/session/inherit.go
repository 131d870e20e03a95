package session

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Handover is what a session hands to an agent that works for it. Whatever does
// not fit is left out, which gives the child less authority and never more.
type Handover struct {
	Version int     `json:"version,omitzero"`
	Mandate Mandate `json:"mandate"`
	Tainted bool    `json:"tainted,omitzero"`
	// Sources hold the latest instructions that the parent read.
	Sources []*Source `json:"sources,omitempty"`
}

// Delegate returns the session's handover, which is a few KB.
func (s *State) Delegate() Handover {
	const mostWords, mostPassages, longest = 96, 4, 240
	m := s.Mandate
	handover := Handover{Version: Version, Tainted: s.Tainted != "", Mandate: Mandate{
		Asked: m.Asked, Implied: m.Implied, Refused: m.Refused, Topics: m.Topics, Standing: m.Standing, Marks: m.Marks &^ (lexicon.Delegation | lexicon.Referral),
		Task: m.Task, Unclear: m.Unclear, Lapsed: m.Lapsed, Kinds: m.Kinds, Reads: m.Reads, Wants: m.Wants, Last: m.Last,
	}}
	// Addresses first, then the words of the task, then the rest.
	typed := maps.Collect(m.Typed.New.All())
	rank := func(key uint64) uint32 {
		if typed[key]>>typedBits == m.Task {
			return typed[key]&typedAddress<<2 | typed[key]&(typedStem|typedWord)
		}
		return typed[key] & typedAddress << 2
	}
	keys := slices.SortedFunc(maps.Keys(typed), func(a, b uint64) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a, b)) })
	for _, key := range keys[:min(len(keys), mostWords)] {
		handover.Mandate.Typed.put(key, typed[key], mostTyped)
	}
	for p := range s.Recent() {
		if len(handover.Sources) < mostPassages && p.Flags.MayInstruct() && (p.Acts.Has(act.Sensitive) || len(target.Scan(nil, p.Text)) > 0) {
			handover.Sources = append(handover.Sources, &Source{Origin: text.Cut(p.Source.Origin, longest/2), Labels: p.Source.Labels,
				Passages: []*Passage{{Text: text.Cut(p.Text, longest), Flags: p.Flags, Acts: p.Acts}}})
		}
	}
	return handover
}

// Inherit starts a task with a parent's handover. The request with this id stands for all of it.
func (s *State) Inherit(lex *lexicon.Lexicon, id string, handover Handover) {
	if handover.Version == 0 {
		handover.Mandate.migrate(lex)
		for _, source := range handover.Sources {
			source.migrate()
		}
	}
	s.Mandate = handover.Mandate
	s.Mandate.Last.Event = id
	if handover.Tainted {
		s.Tainted = id
	}
	for _, source := range handover.Sources {
		reader := s.Open(Source{ID: id, Origin: source.Origin, Labels: source.Labels}, nil)
		for _, p := range source.Passages {
			words, addresses := passage.Analyse(p.Text, nil, nil)
			reader.Add(&passage.Passage{Text: p.Text, Flags: p.Flags, Acts: p.Acts, Words: words, Addresses: addresses})
		}
		reader.Close(nil)
	}
}
