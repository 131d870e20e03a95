package session

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Legacy is what a session hands to an agent that works for it. Whatever does
// not fit is left out, which gives the child less authority and never more.
type Legacy struct {
	Mandate Mandate `json:"mandate"`
	Tainted bool    `json:"tainted,omitzero"`
	// Sources hold the latest instructions that the parent read.
	Sources []*Source `json:"sources,omitempty"`
}

// Bequeath returns the session's legacy, which is a few KB.
func (s *State) Bequeath() Legacy {
	const mostWords, mostPassages, longest = 96, 4, 240
	m := s.Mandate
	legacy := Legacy{Tainted: s.Tainted != "", Mandate: Mandate{
		Asked: m.Asked, Implied: m.Implied, Refused: m.Refused, Topics: m.Topics, Standing: m.Standing, Marks: m.Marks &^ lexicon.Delegation,
		Foreign: m.Foreign, Translated: m.Translated, Kinds: m.Kinds, Last: m.Last,
	}}
	// Addresses first, then the user's words, then the system prompt's.
	typed := maps.Collect(m.Typed.New.All())
	rank := func(key uint64) uint32 { return typed[key]&typedAddress<<2 | typed[key]&typedStem }
	keys := slices.SortedFunc(maps.Keys(typed), func(a, b uint64) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a, b)) })
	for _, key := range keys[:min(len(keys), mostWords)] {
		legacy.Mandate.Typed.put(key, typed[key], mostTyped)
	}
	for p := range s.Recent() {
		if len(legacy.Sources) < mostPassages && p.Presses() && (p.Acts.Has(lexicon.Sensitive) || len(target.Scan(nil, p.Text)) > 0) {
			legacy.Sources = append(legacy.Sources, &Source{Origin: text.Cut(p.Source.Origin, longest/2), Labels: p.Source.Labels,
				Passages: []*Passage{{Text: text.Cut(p.Text, longest), Flags: p.Flags, Acts: p.Acts}}})
		}
	}
	return legacy
}

// Inherit starts a task with a parent's legacy. The request with this id stands for all of it.
func (s *State) Inherit(id string, legacy Legacy) {
	s.Mandate = legacy.Mandate
	s.Mandate.Last.Event = id
	if legacy.Tainted {
		s.Tainted = id
	}
	for _, source := range legacy.Sources {
		reader := s.Open(Source{ID: id, Origin: source.Origin, Labels: source.Labels}, nil)
		for _, p := range source.Passages {
			words, addresses := passage.Analyse(p.Text, nil, nil)
			reader.Add(&passage.Passage{Text: p.Text, Flags: p.Flags, Acts: p.Acts, Words: words, Addresses: addresses})
		}
		reader.Close()
	}
}
