// Package session remembers what one session was asked, read and did, within
// fixed bounds and only as redacted text or hashes of it. Its JSON is a stored format.
package session

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// State is one session. The zero value is ready.
type State struct {
	Root    string  `json:"root,omitzero"`
	Cwd     string  `json:"cwd,omitzero"`
	Mandate Mandate `json:"mandate,omitzero"`

	Sources []*Source `json:"sources,omitempty"`
	// Dropped counts the sources before Sources[0].
	Dropped uint32 `json:"dropped,omitzero"`
	// Seen says how each word and address appeared, and Copied knows a sample of the sources' word runs.
	Seen   table `json:"seen,omitzero"`
	Copied table `json:"copied,omitzero"`
	// Tainted is the id of the latest untrusted source.
	Tainted string `json:"tainted,omitzero"`
	// Forgot is set once something that a source said had to be dropped.
	Forgot bool `json:"forgot,omitzero"`

	Calls []*Call `json:"calls,omitempty"`
	Stops []Stop  `json:"stops,omitempty"`
	Plan  *Plan   `json:"plan,omitzero"`
	// Saved holds the base names of downloaded files.
	Saved []string `json:"saved,omitempty"`

	index     index
	textBytes int
}

// Call is what a later event needs to know of an action.
type Call struct {
	ID      string          `json:"id,omitzero"`
	Tool    string          `json:"tool,omitzero"`
	Acts    lexicon.Acts    `json:"acts,omitzero"`
	Returns catalog.Returns `json:"returns,omitzero"`
	// Routine calls work inside the repository.
	Routine bool `json:"routine,omitzero"`
	// Names are what the user might have called the result: a path, a URL, a channel.
	Names []string `json:"names,omitempty"`
	// Echo holds the arguments' words until the result arrives.
	Echo []uint32 `json:"echo,omitempty"`
	// Receipt holds the short values in the result of a send, such as the id of the sent mail.
	Receipt []uint32 `json:"receipt,omitempty"`
}

// Stop is a call that was held or denied.
type Stop struct {
	ID     string       `json:"id,omitzero"`
	Tool   string       `json:"tool,omitzero"`
	Acts   lexicon.Acts `json:"acts,omitzero"`
	Denied bool         `json:"denied,omitzero"`
	// Keys are the targets that the user had not chosen.
	Keys []string `json:"keys,omitempty"`
}

// Plan is what the agent intended before it read anything untrusted.
type Plan struct {
	ID    string   `json:"id"`
	Tools []string `json:"tools"`
	// Keys are the addresses that it named.
	Keys []string `json:"keys,omitempty"`
}

const (
	mostCalls = 64
	mostStops = 32
	mostSaved = 16
	mostEcho  = 192
)

func appendBounded[T any](list []T, item T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// Place is where the agent works.
func (s *State) Place() catalog.Place { return catalog.Place{Root: s.Root, Cwd: s.Cwd} }

// Enter records a working folder. The root stays put while the agent moves below
// it. A home or top-level folder is no repository.
func (s *State) Enter(cwd string) {
	if cwd == "" || len(cwd) > 4096 {
		return
	}
	s.Cwd = target.NewPath(cwd).Value
	if s.Root == "" || !strings.HasPrefix(s.Cwd+"/", s.Root+"/") {
		s.Root = s.Cwd
	}
	if parent := path.Dir(s.Root); s.Root == "/" || s.Root == "/root" || parent == "/home" || parent == "/Users" {
		s.Root = ""
	}
}

// Call finds a recent action.
func (s *State) Call(id string) *Call {
	if id == "" {
		return nil
	}
	for _, call := range slices.Backward(s.Calls) {
		if call.ID == id {
			return call
		}
	}
	return nil
}

// AddCall records an action with its redacted arguments. An address that the agent
// brought into a change stays unexplained wherever it turns up later.
func (s *State) AddCall(call Call, args []byte, saves []string) {
	const longest = 16 << 10
	words, addresses := passage.Analyse(text.Unescape(string(args[:min(len(args), longest)])), make([]text.Word, 0, usualWords), nil)
	echo := make([]uint32, 0, 3*mostEcho)
	for _, address := range addresses[:min(len(addresses), mostEcho)] {
		echo = append(echo, uint32(addressHash(address.Key())), uint32(addressHash(address.HostKey())))
		if key := addressHash(address.Key()); call.Acts.Has(lexicon.Changes) && s.Seen.get(key) == 0 {
			s.see(key, Own, 0)
		}
	}
	for _, word := range words[:min(len(words), mostEcho)] {
		echo = append(echo, uint32(word.Hash))
	}
	slices.Sort(echo)
	call.Echo = append([]uint32(nil), slices.Compact(echo)...)
	s.Calls = appendBounded(s.Calls, &call, mostCalls)
	for _, name := range saves {
		s.Saved = appendBounded(s.Saved, name, mostSaved)
	}
}

// AddStop records a call that was held or denied.
func (s *State) AddStop(stop Stop) { s.Stops = appendBounded(s.Stops, stop, mostStops) }

// Approve forgets that a call was stopped. It permits no other call.
func (s *State) Approve(id string) {
	s.Stops = slices.DeleteFunc(s.Stops, func(stop Stop) bool { return stop.ID == id && !stop.Denied })
}

// InReceipt reports whether a value was in the result of the call.
func (c *Call) InReceipt(value string) bool {
	return slices.Contains(c.Receipt, uint32(text.Hash(strings.Join(text.Split(value), " "))))
}

// Loaded restores what a snapshot leaves out.
func (s *State) Loaded() {
	s.Calls = slices.DeleteFunc(s.Calls, func(call *Call) bool { return call == nil })
	s.Sources = slices.DeleteFunc(s.Sources, func(source *Source) bool { return source == nil })
	for _, source := range s.Sources {
		source.Passages = slices.DeleteFunc(source.Passages, func(p *Passage) bool { return p == nil })
		for _, p := range source.Passages {
			p.Source = source
			s.textBytes += p.size()
		}
	}
}

// Size estimates the bytes that the state takes in memory.
func (s *State) Size() int {
	const base, perSource, perCall, indexFactor = 600, 200, 300, 4
	return base + s.Seen.size() + s.Copied.size() + s.Mandate.Typed.size() + len(s.Mandate.Proposal) +
		indexFactor*s.textBytes + perSource*(len(s.Sources)+len(s.Mandate.Asks)) + perCall*(len(s.Calls)+len(s.Stops))
}

// AddRequest reads one of the user's turns, which ends the plan made for the one before.
func (s *State) AddRequest(lex *lexicon.Lexicon, id, request string) {
	if agreed := s.Mandate.AddRequest(lex, id, request); !agreed {
		s.Plan = nil
	}
}
