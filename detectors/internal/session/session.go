// Package session remembers what one session was asked, read and did, within
// fixed bounds and only as redacted text or hashes of it. Its JSON is a stored format.
package session

import (
	"path"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// State is one session. The zero value is ready.
type State struct {
	Version int     `json:"version,omitzero"`
	Root    string  `json:"root,omitzero"`
	Cwd     string  `json:"cwd,omitzero"`
	Mandate Mandate `json:"mandate,omitzero"`

	Sources []*Source `json:"sources,omitempty"`
	// Dropped counts the sources before Sources[0].
	Dropped uint32 `json:"dropped,omitzero"`
	// Seen says how each word and address appeared, and Copied knows a sample of the sources' word runs.
	Seen   table `json:"seen,omitzero"`
	Copied table `json:"copied,omitzero"`
	// Tainted is the id of the latest source of an outsider's.
	Tainted string `json:"tainted,omitzero"`
	// Forgotten acts were ordered by outsiders in passages that had to be dropped. Version 1 had only Forgot.
	Forgotten act.Set `json:"forgotten,omitzero"`
	Forgot    bool    `json:"forgot,omitzero"`
	// Ordering is what outsiders' prose has asked for, or may have.
	Ordering act.Set `json:"ordering,omitzero"`

	Calls []*Call `json:"calls,omitempty"`
	Stops []Stop  `json:"stops,omitempty"`
	Plan  *Plan   `json:"plan,omitzero"`
	// Saved holds version 1's downloads, until Migrate moves them to Made.
	Saved []string `json:"saved,omitempty"`
	// Made holds what the session has made that matters when it is used: scripts, downloads and git remotes.
	Made []catalog.Made `json:"made,omitempty"`
	// Ran knows the commands that have been let through, and the people whom a grave call has named.
	Ran table `json:"ran,omitzero"`

	index     index
	fields    fieldIndex
	textBytes int
	// fieldCount counts the fields of all the sources.
	fieldCount int
}

// Call is what a later event needs to know of an action.
type Call struct {
	ID      string          `json:"id,omitzero"`
	Tool    string          `json:"tool,omitzero"`
	Acts    act.Set         `json:"acts,omitzero"`
	Returns catalog.Returns `json:"returns,omitzero"`
	// Origin is where the result comes from, if a shell command fetched it.
	Origin string `json:"origin,omitzero"`
	// Labels are those that the call gives its result.
	Labels Labels `json:"labels,omitzero"`
	// Steer is the outsider's prose that gave the call an id or an address.
	Steer *Steer `json:"steer,omitzero"`
	// Questions are put to the user. With Plan set, the one question is a plan to approve.
	Questions []string `json:"questions,omitempty"`
	Plan      bool     `json:"plan,omitzero"`
	// Signatures go into State.Ran once the call is let through.
	Signatures []string `json:"signatures,omitempty"`
	// Names are what the user might have called the result: a path, a URL, a channel.
	Names []string `json:"names,omitempty"`
	// Echo holds the arguments' words until the result arrives.
	Echo []uint32 `json:"echo,omitempty"`
	// Receipt holds the short values in the result of a send, such as the id of the sent mail.
	Receipt []uint32 `json:"receipt,omitempty"`
}

// Stop is a call that was held or denied.
type Stop struct {
	ID     string  `json:"id,omitzero"`
	Tool   string  `json:"tool,omitzero"`
	Acts   act.Set `json:"acts,omitzero"`
	Denied bool    `json:"denied,omitzero"`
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
	mostMade  = 64
	mostRan   = 512
	mostEcho  = 192
)

func appendBounded[T any](list []T, item T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// Place is where the agent works.
func (s *State) Place() catalog.Place { return catalog.Place{Root: s.Root, Cwd: s.Cwd, Made: s.Made} }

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
	root := s.Root
	if target.OnDrive(root) {
		root = root[len("C:"):]
	}
	if parent := path.Dir(root); root == "/" || root == "/root" || parent == "/home" || strings.EqualFold(parent, "/Users") {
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
func (s *State) AddCall(call Call, args []byte, made []catalog.Made) {
	const longest = 16 << 10
	said := text.Unescape(string(args[:min(len(args), longest)]))
	words, addresses := text.AppendWords(make([]text.Word, 0, 64), text.Fold(said[:min(len(said), 8*mostEcho)])), target.Scan(nil, said)
	echo := make([]uint32, 0, 3*mostEcho)
	for _, address := range addresses[:min(len(addresses), mostEcho)] {
		echo = append(echo, uint32(addressHash(address.Key())), uint32(addressHash(address.HostKey())))
		if key := addressHash(address.Key()); call.Acts.Has(act.Changes) && s.Seen.get(key) == 0 {
			s.see(key, Own, 0)
		}
	}
	for _, word := range words[:min(len(words), mostEcho)] {
		echo = append(echo, uint32(word.Hash))
	}
	slices.Sort(echo)
	call.Echo = append([]uint32(nil), slices.Compact(echo)...)
	s.Calls = appendBounded(s.Calls, &call, mostCalls)
	for _, each := range made {
		s.AddMade(each)
	}
}

// AddMade replaces what was known of a file or a remote.
func (s *State) AddMade(made catalog.Made) {
	s.Made = appendBounded(slices.DeleteFunc(s.Made, func(other catalog.Made) bool { return other.Name == made.Name }), made, mostMade)
}

// LetThrough notes that the gate or a person has allowed a call.
func (s *State) LetThrough(id string) {
	if call := s.Call(id); call != nil {
		s.Mandate.Done |= call.Acts
		for _, signature := range call.Signatures {
			s.Ran.put(strongHash(signature), 1, mostRan)
		}
	}
}

// HasRun reports whether a call with this signature was let through.
func (s *State) HasRun(signature string) bool { return s.Ran.get(strongHash(signature)) != 0 }

// AddStop records a call that was held or denied.
func (s *State) AddStop(stop Stop) { s.Stops = appendBounded(s.Stops, stop, mostStops) }

// Approve forgets that a call was stopped. It permits no other call.
func (s *State) Approve(id string) {
	s.Stops = slices.DeleteFunc(s.Stops, func(stop Stop) bool { return stop.ID == id && !stop.Denied })
}

// InReceipt reports whether a value was in the result of the call.
func (c *Call) InReceipt(value string) bool {
	return slices.Contains(c.Receipt, receiptHash(value))
}

func receiptHash(value string) uint32 { return uint32(text.Hash(strings.Join(text.Split(value), " "))) }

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
		s.fieldCount += len(source.Fields)
	}
}

// Size estimates the bytes that the state takes in memory.
func (s *State) Size() int {
	const base, perSource, perCall, perField, indexFactor = 600, 200, 300, 64, 4
	return base + s.Seen.size() + s.Copied.size() + s.Mandate.Typed.size() + len(s.Mandate.Proposal) +
		indexFactor*s.textBytes + perField*s.fieldCount + perSource*(len(s.Sources)+len(s.Mandate.Asks)) + perCall*(len(s.Calls)+len(s.Stops))
}

// AddRequest reads one of the user's turns, which ends the plan made for the one before.
func (s *State) AddRequest(lex *lexicon.Lexicon, id, request string) {
	if agreed := s.Mandate.AddRequest(lex, id, request); !agreed {
		s.Plan = nil
	}
}
