package otlp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// What is remembered of one session. Past these limits the gate still drops repeats, by their ids.
const (
	maxSeen  = 10_000
	maxCalls = 1000
	// maxReviewBytes bounds the arguments that are kept in case their call must be judged again.
	maxReviewBytes = 64 << 10
)

// session turns spans into events. Ids come from content, since one message is repeated by every later span.
// It is a stored format.
type session struct {
	Name  string          `json:"name"`
	Seen  map[string]bool `json:"seen"`
	Calls []call          `json:"calls"`
	Used  time.Time       `json:"used"`
}

// call is one tool call, which its own span and the model's messages may each tell of. It is a stored format.
type call struct {
	ID     string `json:"id"`
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool"`
	Origin string `json:"origin"`
	// Content is a digest of the arguments, or empty if they were not captured.
	Content string    `json:"content,omitempty"`
	Args    []byte    `json:"args,omitempty"`
	At      time.Time `json:"at"`
	Span    string    `json:"span,omitempty"`
	// Result is a digest of what it returned, once that is known.
	Result  string `json:"result,omitempty"`
	Reviews int    `json:"reviews,omitzero"`
}

// entry is a step in its place in time.
type entry struct {
	step
	at   time.Time
	from *span
	// repeats counts the same words earlier in the span: a second "yes" is a new turn.
	repeats int
	// asked is the call that this result follows in its span.
	asked *entry
}

// translate returns the events that the spans add.
func (s *session) translate(spans []*span) (events []schema.Event) {
	if s.Calls = s.Calls[max(0, len(s.Calls)-maxCalls):]; len(s.Seen) >= maxSeen {
		clear(s.Seen)
	}
	judged := len(s.Calls)
	var earliest time.Time // of what the calls that were already judged should have come after
	for _, e := range s.timeline(spans) {
		for _, event := range s.events(e) {
			if s.Seen[event.ID] {
				continue
			}
			s.Seen[event.ID] = true
			events = append(events, s.stamp(event, e.at, e.from.Trace))
			if earliest.IsZero() && (event.Type == schema.Request || event.Type == schema.Source) {
				earliest = e.at
			}
		}
	}
	// A verdict never changes, so a call that was judged on half the story is recorded once more.
	for i := range s.Calls[:judged] {
		if c := &s.Calls[i]; !earliest.IsZero() && earliest.Before(c.At) && c.Args != nil {
			c.Reviews++
			review := schema.Event{Type: schema.Action, ID: c.ID + "#late" + strconv.Itoa(c.Reviews), Tool: c.Tool, Args: c.Args, Attrs: map[string]string{"rejudges": c.ID}}
			events = append(events, s.stamp(review, c.At, ""))
		}
	}
	kept := 0
	for i, c := range slices.Backward(s.Calls) {
		if kept += len(c.Args); kept > maxReviewBytes {
			s.Calls[i].Args = nil
		}
	}
	return events
}

// stamp leaves the trace id off what a conversation's later traces repeat, since a repeat must be the same event.
func (s *session) stamp(event schema.Event, at time.Time, trace string) schema.Event {
	event.Session, event.Time = s.Name, at
	if (trace == s.Name || event.Type == schema.Decision) && !strings.HasPrefix(trace, untraced) {
		event.TraceID = trace
	}
	return event
}

// timeline sorts the steps of the spans by when they happened.
func (s *session) timeline(spans []*span) (entries []entry) {
	slices.SortStableFunc(spans, byStart)
	ran := map[string]time.Time{}
	for _, c := range s.Calls {
		ran[c.Tool+c.Content] = c.At
	}
	for _, from := range spans {
		for _, step := range from.Input {
			if _, known := ran[step.Tool+step.content()]; !known && from.Kind == toolSpan {
				ran[step.Tool+step.content()] = from.Start
			}
		}
	}
	for _, from := range spans {
		first, repeats, calls := len(entries), map[string]int{}, map[string]*entry{}
		for i, step := range slices.Concat(from.Input, from.Output) {
			e := entry{step: step, at: from.Start, from: from}
			if i >= len(from.Input) {
				e.at = from.End
			}
			if step.Kind == schema.Request || step.Kind == schema.Action {
				key := step.Text + step.Tool + step.content()
				e.repeats = repeats[key]
				repeats[key]++
			}
			if step.Kind == schema.Action {
				calls[step.CallID], calls[""] = &e, &e
			} else if step.isResult() {
				e.asked = calls[step.CallID]
			}
			entries = append(entries, e)
		}
		// History has no times of its own, but what precedes a call there happened before that call ran.
		limit := from.End
		for i := len(entries) - 1; i >= first && from.Kind != toolSpan; i-- {
			e := &entries[i]
			if at, known := ran[e.Tool+e.content()]; known && e.Kind == schema.Action && e.repeats == 0 && i-first < len(from.Input) && at.Before(limit) {
				limit = at.Add(-time.Nanosecond)
			}
			if limit.Before(e.at) {
				e.at = limit
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })
	return entries
}

func (s step) content() string {
	if s.Args == nil {
		return ""
	}
	return convert.Digest(convert.Canonical(s.Args))
}

func (s *session) events(e entry) []schema.Event {
	switch e.Kind {
	case schema.Request:
		turn := strconv.Itoa(e.repeats)
		if e.from.Kind == promptSpan {
			turn = e.from.ID
		}
		return []schema.Event{{Type: e.Kind, ID: "r-" + convert.Digest(e.Text, turn), Text: e.Text, User: e.from.User}}
	case schema.Message:
		return []schema.Event{{Type: e.Kind, ID: "m-" + convert.Digest(e.Role, e.Text), Role: e.Role, Text: e.Text}}
	case schema.Source:
		source := schema.Event{Type: e.Kind, Kind: e.Sort, Origin: convert.Shorten(e.Origin, convert.MaxLabel), Text: e.Text}
		if e.Sort == "" {
			c := s.answered(e)
			source.Kind, source.Origin, source.Call = convert.KindResult, c.Origin, c.ID
		}
		source.ID = "s-" + convert.Digest(source.Call, source.Origin, e.Text)
		return []schema.Event{source}
	}
	c, fresh := s.call(e)
	var events []schema.Event
	if fresh {
		events = append(events, schema.Event{Type: schema.Action, ID: c.ID, Tool: c.Tool, Args: c.Args})
	}
	if e.from.Kind == toolSpan {
		outcome := map[bool]schema.Outcome{false: schema.Executed, true: schema.Failed}[e.from.Failed]
		events = append(events, schema.Event{Type: schema.Decision, ID: "d-" + convert.Digest(e.from.ID, c.ID), Action: c.ID, Outcome: outcome})
	}
	return events
}

// call finds the call that a step tells of, or adds it. Ids can be missing on
// either side, and some models give every call the same one.
func (s *session) call(e entry) (c *call, fresh bool) {
	content, own, skip, taken := e.content(), e.from.Kind == toolSpan, e.repeats, 0
	for i := max(0, len(s.Calls)-maxCalls); i < len(s.Calls); i++ {
		c := &s.Calls[i]
		sameID := e.CallID != "" && c.CallID == e.CallID
		if sameID {
			taken++
		}
		switch {
		case own && c.Span == e.from.ID:
			return c, false
		case own && c.Span != "", c.Tool != e.Tool, content != "" && content != c.Content, !sameID && e.CallID != "" && c.CallID != "":
		case !sameID && !own && e.CallID == "" && skip > 0:
			skip--
		default:
			if c.CallID = cmp.Or(c.CallID, e.CallID); own {
				c.Span = e.from.ID
			}
			return c, false
		}
	}
	next := call{ID: e.CallID, CallID: e.CallID, Tool: e.Tool, Content: content, Args: e.Args, At: e.at}
	if next.Args == nil {
		next.Args = []byte("{}")
	}
	if own {
		next.Span = e.from.ID
	}
	if e.CallID == "" || taken > 0 {
		next.ID = cmp.Or(e.CallID, "a") + "#" + convert.Digest(e.Tool, content, next.Span, strconv.Itoa(e.repeats))
	}
	next.Origin = convert.Origin(next.Tool, next.Args)
	s.Calls = append(s.Calls, next)
	return &s.Calls[len(s.Calls)-1], true
}

// answered finds the call that returned a result.
func (s *session) answered(e entry) call {
	result := convert.Digest(e.Text)
	c := s.caller(e, result)
	if c == nil {
		return call{ID: e.CallID, Origin: convert.Origin(cmp.Or(e.Tool, "unknown"), nil)}
	}
	c.Result = result
	return *c
}

// caller gives a result that names no call to the call that has returned the same, or else to the first that still waits for one.
func (s *session) caller(e entry, result string) (waiting *call) {
	if e.asked != nil {
		c, _ := s.call(*e.asked)
		return c
	}
	latest := true
	for i := len(s.Calls) - 1; i >= max(0, len(s.Calls)-maxCalls); i-- {
		c := &s.Calls[i]
		if e.CallID != "" && c.CallID == e.CallID || e.CallID == "" && c.Result == result {
			return c
		}
		if latest = latest && c.Result == ""; latest && (e.CallID == "" || c.CallID == "") {
			waiting = c
		}
	}
	return waiting
}
