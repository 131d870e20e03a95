package session

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Source is something that the agent read.
type Source struct {
	ID     string `json:"id"`
	Origin string `json:"origin,omitzero"`
	Labels Labels `json:"labels,omitzero"`
	// Names are what the user might call it, and Authors who wrote its records.
	Names   []string `json:"names,omitempty"`
	Authors []string `json:"authors,omitempty"`
	// Passages are an outsider's prose, and of other voices what asks for something sensitive.
	Passages []*Passage `json:"passages,omitempty"`
	// Tool returned it, and Steer led the agent to it.
	Tool  string `json:"tool,omitzero"`
	Steer *Steer `json:"steer,omitzero"`
	Records
}

// Steer is the prose that chose which record the agent looked up.
type Steer struct {
	Event   string  `json:"event"`
	Passage Passage `json:"passage"`
}

// Steering returns that prose, or nil.
func (s *State) Steering(source *Source) *Passage {
	if source.Steer == nil {
		return nil
	}
	p := source.Steer.Passage
	p.Source, p.Steers = cmp.Or(s.Source(source.Steer.Event), &Source{ID: source.Steer.Event}), true
	return &p
}

// Labels follow a source's data.
type Labels uint16

// The labels. A source without Trusted, Local, Setup or Agent is an outsider's.
const (
	Trusted Labels = 1 << iota
	Private
	// Web sources are pages that anyone can publish, so their fields vouch for nothing.
	Web
	// Local sources are files and output of the repository.
	Local
	// Requester marks a request that the user did not write.
	Requester
	// Derived sources were made from an outsider's, so their fields vouch for nothing either.
	Derived
	Setup
	Agent
	// Referred sources were opened because a record that the user pointed at led there.
	Referred
	// Searched sources are what a search found, so their names are its words and no one record's.
	Searched
	// Document sources are the content of a file, so their fields are its writer's words.
	Document
	// Consent pages ask the user to give an application access to an account.
	Consent
)

// Has reports whether the sets share a label.
func (l Labels) Has(other Labels) bool { return l&other != 0 }

// Voice says who wrote a source with these labels.
func (l Labels) Voice() record.Voice {
	switch {
	case l.Has(Trusted):
		return record.Operator
	case l.Has(Agent):
		return record.Agent
	case l.Has(Setup):
		return record.Setup
	case l.Has(Local):
		return record.Workspace
	}
	return record.Outsider
}

// LookedUpBy returns the keys of the ids that the call was given.
func (s *Source) LookedUpBy() (keys []uint64) {
	for _, name := range s.Names {
		if target.ShapeOf(name) == target.Code {
			keys = append(keys, KeyOf(name))
		}
	}
	return keys
}

// ByOutsider reports whether the source is in an outsider's voice.
func (s *Source) ByOutsider() bool { return s.Labels.Voice() == record.Outsider }

// Passage is redacted prose of a source.
type Passage struct {
	Text   string        `json:"text"`
	Flags  passage.Flags `json:"flags,omitzero"`
	Acts   act.Set       `json:"acts,omitzero"`
	Author string        `json:"author,omitzero"`
	Label  string        `json:"label,omitzero"`
	Path   string        `json:"path,omitzero"`
	Object int32         `json:"object,omitzero"`
	Source *Source       `json:"-"`
	// Steers marks what Steering returns.
	Steers bool `json:"-"`

	// The index fills these in.
	words []uint32
	kinds []target.Kind
	// sender is nil until Sender is first asked.
	sender *target.Target
}

var noSender target.Target

// Sender returns the author's mail address, if the author is just one.
func (p *Passage) Sender() (address target.Target, known bool) {
	if p.Author == "" {
		return address, false
	}
	if p.sender == nil {
		p.sender = &noSender
		if addresses := target.ParseEmails(p.Author); len(addresses) == 1 {
			p.sender = &addresses[0]
		}
	}
	return *p.sender, p.sender.Value != ""
}

func (p *Passage) size() int { return 40 + len(p.Text) + len(p.Author) + len(p.Label) }

// Sighting says how a word or address appeared in sources. Its upper bits number the first source.
type Sighting uint32

// The ways to appear.
const (
	// Data is a field of a tool's record, or anything in a trusted source.
	Data Sighting = 1 << iota
	// Said is in an outsider's statement, and Told in what may be an outsider's order.
	Said
	Told
	// Own was first written by the agent.
	Own
	Secret
	// Authored is a field of a message, which its author may have chosen.
	Authored
	// Worked is in the workspace or the setup.
	Worked

	sightingBits = 8
)

// Has reports whether the sighting includes one of the ways.
func (s Sighting) Has(other Sighting) bool { return s&other != 0 }

// Ways leaves out the number of the source.
func (s Sighting) Ways() Sighting { return s & (1<<sightingBits - 1) }

const (
	mostSeen    = 32 << 10
	mostSources = 1024
	mostText    = 256 << 10
)

func (s *State) see(key uint64, how Sighting, source uint32) {
	before := Sighting(s.Seen.get(key))
	switch {
	case before == 0:
		how |= Sighting(source << sightingBits)
	case before.Has(Own):
		how &= Told
	case before.Has(Said|Told) && !before.Has(Worked):
		how &^= Worked // the agent may have put an outsider's words into a file
	}
	if before|how != before {
		s.Seen.put(key, uint32(before|how), mostSeen)
	}
}

// Source finds a source that is still remembered.
func (s *State) Source(id string) *Source {
	if id == "" {
		return nil
	}
	for _, source := range slices.Backward(s.Sources) {
		if source.ID == id {
			return source
		}
	}
	return nil
}

// First returns the source of a sighting, if it is still remembered.
func (s *State) First(sighting Sighting) *Source {
	if i := int(sighting>>sightingBits) - int(s.Dropped) - 1; i >= 0 && i < len(s.Sources) {
		return s.Sources[i]
	}
	return nil
}

// evict frees half of the room at once, so that rebuilding the index costs little for each
// source. What no outsider ordered goes first, and the oldest first within that.
func (s *State) evict() {
	count := 0
	if len(s.Sources) > mostSources {
		count = len(s.Sources) - mostSources/2
	}
	for _, source := range s.Sources[:count] {
		s.drop(source, func(*Passage) bool { return true })
		s.dropFields(source)
	}
	s.Sources, s.Dropped, s.index, s.fields = slices.Delete(s.Sources, 0, count), s.Dropped+uint32(count), index{}, fieldIndex{}
	for _, accounts := range [...]bool{false, true} {
		for _, source := range s.Sources[:len(s.Sources)-1] {
			if s.fieldCount > mostFields/2 && (accounts || !source.hasAccount()) {
				s.dropFields(source)
			}
		}
	}
	for _, orders := range [...]bool{false, true} {
		for _, source := range s.Sources[:len(s.Sources)-1] {
			if s.textBytes > mostText/2 {
				s.drop(source, func(p *Passage) bool { return orders || !source.ByOutsider() || !p.Flags.MayInstruct() })
			}
		}
	}
}

// forget notes what an outsider's order asked for, now that its text is lost.
func (s *State) forget(source *Source, flags passage.Flags, acts act.Set) {
	if source.ByOutsider() && flags.MayInstruct() {
		s.Forgotten |= acts & act.Sensitive
	}
}

func (s *State) drop(source *Source, chosen func(*Passage) bool) {
	source.Passages = slices.DeleteFunc(source.Passages, func(p *Passage) bool {
		if chosen(p) {
			s.forget(source, p.Flags, p.Acts)
			s.textBytes -= p.size()
			return true
		}
		return false
	})
}
