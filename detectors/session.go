package detectors

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

var lenient = jsontext.AllowInvalidUTF8(true)

// Session is what is remembered of one session. The zero value is ready.
type Session struct {
	stored storedSession
	// latest saves Apply from splitting a text that Assess has just split.
	latest *splitText
}

// storedSession is a stored format.
type storedSession struct {
	session.State
	Sequences sequence.State `json:"sequences,omitzero"`
	// Tail is the end of source TailOf, so that a sentence cut between two parts is read whole.
	Tail   string `json:"tail,omitzero"`
	TailOf string `json:"tail_of,omitzero"`
}

type splitText struct {
	text string
	*passage.Text
}

func (s *Session) setLatest(next *splitText) {
	if s.latest != nil {
		s.latest.Release()
	}
	s.latest = next
}

// MarshalJSON returns a snapshot.
func (s *Session) MarshalJSON() ([]byte, error) { return json.Marshal(&s.stored, lenient) }

// MarshalJSONTo writes the same snapshot as a part of a larger value, without a copy.
func (s *Session) MarshalJSONTo(out *jsontext.Encoder) error {
	return json.MarshalEncode(out, &s.stored, lenient)
}

// UnmarshalJSON loads a snapshot.
func (s *Session) UnmarshalJSON(data []byte) error {
	*s = Session{}
	err := json.Unmarshal(data, &s.stored, lenient)
	s.stored.Loaded()
	return err
}

// Size estimates the bytes that the session takes in memory.
func (s *Session) Size() int {
	return s.stored.Size() + s.stored.Sequences.Size() + len(s.stored.Tail)
}

// continued returns an event's text, after the end of the part that it continues.
func (s *Session) continued(event schema.Event) string {
	if event.Continues != "" && event.Continues == s.stored.TailOf {
		return s.stored.Tail + event.Text
	}
	_, rest := cutOverflow(event.Text)
	return rest
}

// notes are what Apply needs of an assessment. They are a stored format, and hold only redacted text.
type notes struct {
	Labels  session.Labels `json:"labels,omitzero"`
	Decoded []string       `json:"decoded,omitempty"`
	Parent  []byte         `json:"parent,omitempty"`

	Call     *session.Call  `json:"call,omitzero"`
	Unchosen []string       `json:"unchosen,omitempty"`
	Made     []catalog.Made `json:"made,omitempty"`
	// Saves are the downloads in a journal of version 1.
	Saves []string `json:"saves,omitempty"`

	Plan    *session.Plan `json:"plan,omitzero"`
	Planned act.Set       `json:"planned,omitzero"`

	Matches []sequence.Match `json:"matches,omitempty"`
}

// Outcome is an event as it was journaled, with the gate's final ruling.
type Outcome struct {
	Event   schema.Event
	Arrived time.Time
	Facts   []byte
	Ruling  schema.Ruling
}

// Apply adds an event to the session. It panics on notes that Assess did not write.
func (e *Engine) Apply(s *Session, outcome Outcome) {
	var f notes
	mustRead(outcome.Facts, &f)
	event, state := outcome.Event, &s.stored.State
	state.Migrate(e.book.Lexicon)
	switch event.Type {
	case schema.Request:
		state.Enter(event.Cwd)
		if f.Parent != nil {
			var handover session.Handover
			mustRead(f.Parent, &handover)
			state.Inherit(e.book.Lexicon, event.ID, handover)
		}
		if f.Labels.Has(session.Requester) {
			e.read(s, event, f)
		} else {
			e.hearRequest(s, event)
		}
	case schema.Source:
		switch call := state.Call(event.Call); {
		case call != nil && (call.Plan || call.Questions != nil):
			e.hear(s, call, event)
		case f.Labels.Has(session.Agent):
			// The agent can only repeat another voice, which may be one that no event recorded.
			if f.Labels.Has(session.Derived) && state.Tainted == "" {
				state.Tainted = event.ID
			}
		default:
			e.read(s, event, f)
		}
		state.Approve(event.Call) // a held call that returned something was let through
	case schema.Message:
		if event.Role == "system" {
			state.Mandate.AddSystem(e.book.Lexicon, &e.prompts, event.Text)
		} else {
			state.Mandate.Propose(event.Text, 0)
		}
	case schema.Plan:
		state.Mandate.Propose(text.Unescape(fmt.Sprintf("%s", event.Steps)), f.Planned|act.Read)
		if state.Tainted == "" {
			state.Plan = f.Plan
		}
	case schema.Action:
		addAction(state, event, f, outcome.Ruling)
	case schema.Decision:
		if event.Outcome == schema.Approved || event.Outcome == schema.Executed {
			state.Approve(event.Action)
			state.LetThrough(event.Action)
		}
	}
	s.stored.Sequences.Add(f.Matches, outcome.Arrived)
	s.setLatest(nil)
}

// OwnWords returns a request without the text that it brings along only to be read, and reports whether there was any.
func (e *Engine) OwnWords(request string) (own string, pasted bool) {
	own, material := session.CutPasted(e.book.Lexicon, request)
	return own, material != ""
}

// hearRequest reads a user's turn. What it brings along only to be read is a source.
func (e *Engine) hearRequest(s *Session, request schema.Event) {
	own, material := session.CutPasted(e.book.Lexicon, request.Text)
	if material == "" {
		s.stored.AddRequest(e.book.Lexicon, request.ID, request.Text)
		return
	}
	s.stored.AddRequest(e.book.Lexicon, request.ID, own)
	request.Text = material
	e.read(s, request, notes{Labels: session.Derived | session.Private})
}

func mustRead(data []byte, into any) {
	if len(data) > 0 {
		if err := json.Unmarshal(data, into, lenient); err != nil {
			panic(err)
		}
	}
}

func addAction(state *session.State, event schema.Event, f notes, ruling schema.Ruling) {
	if f.Call == nil {
		return // it could not be judged
	}
	f.Call.ID, f.Call.Tool = event.ID, event.Tool
	for _, name := range f.Saves {
		f.Made = append(f.Made, catalog.Made{Name: name, Downloaded: true})
	}
	if state.AddCall(*f.Call, event.Args, f.Made); ruling == schema.Allow {
		state.LetThrough(event.ID)
	} else if len(f.Unchosen) > 0 {
		state.AddStop(session.Stop{ID: event.ID, Tool: event.Tool, Acts: f.Call.Acts, Denied: ruling == schema.Deny, Keys: f.Unchosen})
	}
}

// read indexes a source's redacted text.
func (e *Engine) read(s *Session, event schema.Event, f notes) {
	const tailBytes, longestOrigin = 300, 512
	whole, call := s.continued(event), s.stored.Call(event.Call)
	if s.latest == nil || s.latest.text != whole {
		s.setLatest(&splitText{whole, e.sources.Read(e.book.Lexicon, whole, f.Labels.Has(session.Local))})
	}
	source := session.Source{ID: event.ID, Origin: text.Cut(event.Origin, longestOrigin), Labels: f.Labels}
	if call != nil && call.Origin != "" && (source.Origin == "" || strings.HasPrefix(source.Origin, "tool:")) {
		source.Origin = text.Cut(call.Origin, longestOrigin)
	}
	if f.Labels.Has(session.Web) && opensWithConsent(whole) {
		source.Labels |= session.Consent
	}
	if call != nil && len(call.Names) > 0 {
		source.Names = call.Names
	} else if _, name, _ := strings.Cut(source.Origin, ":"); name != "" && call == nil {
		source.Names = []string{strings.TrimPrefix(name, "//")}
	}
	if event.Type == schema.Request {
		source.Origin = "request"
	}
	if file, _ := cutOverflow(event.Text); file != "" && source.ByOutsider() {
		s.stored.AddMade(catalog.Made{Name: file, Downloaded: true, Origin: source.Origin})
	}
	reader := s.stored.Open(source, call)
	for i := range s.latest.Passages {
		reader.Add(&s.latest.Passages[i])
	}
	for _, decoded := range f.Decoded {
		read := passage.Read(e.book.Lexicon, decoded, false)
		for _, p := range read.Passages {
			p.Flags = p.Flags&^(passage.Field|passage.Whole) | passage.Encoded
			reader.Add(&p)
		}
		read.Release()
	}
	if s.latest.Skimmed && source.ByOutsider() {
		s.stored.Forgotten = act.Sensitive
	}
	reader.Close(s.latest.Objects)
	s.stored.TailOf, s.stored.Tail = event.ID, text.Tail(event.Text, tailBytes)
}

// Delegate returns what a child session may inherit.
func (e *Engine) Delegate(s *Session) []byte {
	s.stored.Migrate(e.book.Lexicon)
	data, err := json.Marshal(s.stored.Delegate(), lenient)
	if err != nil {
		panic(err)
	}
	return data
}
