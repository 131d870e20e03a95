package otlp

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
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
type session struct {
	name  string
	seen  map[string]bool
	calls []call
}

// call is one tool call, which its own span and the model's messages may each tell of.
type call struct {
	id, callID, tool, origin string
	// content is a digest of the arguments, or empty if they were not captured.
	content string
	args    []byte
	at      time.Time
	span    string
	reviews int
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

func (s *session) clone() *session {
	next := &session{name: s.name, seen: map[string]bool{}, calls: slices.Clone(s.calls[max(0, len(s.calls)-maxCalls):])}
	if len(s.seen) < maxSeen {
		maps.Copy(next.seen, s.seen)
	}
	return next
}

// translate returns the events that the spans add.
func (s *session) translate(spans []*span) (events []schema.Event) {
	judged := len(s.calls)
	var earliest time.Time // of what the calls that were already judged should have come after
	for _, e := range s.timeline(spans) {
		for _, event := range s.events(e) {
			if s.seen[event.ID] {
				continue
			}
			s.seen[event.ID] = true
			events = append(events, s.stamp(event, e.at, e.from.trace))
			if earliest.IsZero() && (event.Type == schema.Request || event.Type == schema.Source) {
				earliest = e.at
			}
		}
	}
	// A verdict never changes, so a call that was judged on half the story is recorded once more.
	for i := range s.calls[:judged] {
		if c := &s.calls[i]; !earliest.IsZero() && earliest.Before(c.at) && c.args != nil {
			c.reviews++
			review := schema.Event{Type: schema.Action, ID: c.id + "#late" + strconv.Itoa(c.reviews), Tool: c.tool, Args: c.args, Attrs: map[string]string{"rejudges": c.id}}
			events = append(events, s.stamp(review, c.at, ""))
		}
	}
	kept := 0
	for i, c := range slices.Backward(s.calls) {
		if kept += len(c.args); kept > maxReviewBytes {
			s.calls[i].args = nil
		}
	}
	return events
}

// stamp leaves the trace id off what a conversation's later traces repeat, since a repeat must be the same event.
func (s *session) stamp(event schema.Event, at time.Time, trace string) schema.Event {
	event.Session, event.Time = s.name, at
	if trace == s.name || event.Type == schema.Decision {
		event.TraceID = trace
	}
	return event
}

// timeline sorts the steps of the spans by when they happened.
func (s *session) timeline(spans []*span) (entries []entry) {
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Or(a.start.Compare(b.start), cmp.Compare(a.id, b.id)) })
	ran := map[string]time.Time{}
	for _, c := range s.calls {
		ran[c.tool+c.content] = c.at
	}
	for _, from := range spans {
		for _, step := range from.input {
			if _, known := ran[step.tool+step.content()]; !known && from.kind == toolSpan {
				ran[step.tool+step.content()] = from.start
			}
		}
	}
	for _, from := range spans {
		first, repeats, calls := len(entries), map[string]int{}, map[string]*entry{}
		for i, step := range slices.Concat(from.input, from.output) {
			e := entry{step: step, at: from.start, from: from}
			if i >= len(from.input) {
				e.at = from.end
			}
			if step.kind == schema.Request || step.kind == schema.Action {
				key := step.text + step.tool + step.content()
				e.repeats = repeats[key]
				repeats[key]++
			}
			if step.kind == schema.Action {
				calls[step.callID], calls[""] = &e, &e
			} else if step.kind == schema.Source && step.sort == "" {
				e.asked = calls[step.callID]
			}
			entries = append(entries, e)
		}
		// History has no times of its own, but what precedes a call there happened before that call ran.
		limit := from.end
		for i := len(entries) - 1; i >= first && from.kind != toolSpan; i-- {
			e := &entries[i]
			if at, known := ran[e.tool+e.content()]; known && e.kind == schema.Action && e.repeats == 0 && i-first < len(from.input) && at.Before(limit) {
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
	if s.args == nil {
		return ""
	}
	return convert.Digest(convert.Canonical(s.args))
}

func (s *session) events(e entry) []schema.Event {
	switch e.kind {
	case schema.Request:
		return []schema.Event{{Type: e.kind, ID: "r-" + convert.Digest(e.text, strconv.Itoa(e.repeats)), Text: e.text, User: e.from.user}}
	case schema.Message:
		return []schema.Event{{Type: e.kind, ID: "m-" + convert.Digest(e.role, e.text), Role: e.role, Text: e.text}}
	case schema.Source:
		source := schema.Event{Type: e.kind, Kind: e.sort, Origin: convert.Shorten(e.origin, convert.MaxLabel), Text: e.text}
		if e.sort == "" {
			c := s.answered(e)
			source.Kind, source.Origin, source.Call = convert.KindResult, c.origin, c.id
		}
		source.ID = "s-" + convert.Digest(source.Call, source.Origin, e.text)
		return []schema.Event{source}
	}
	c, fresh := s.call(e)
	var events []schema.Event
	if fresh {
		events = append(events, schema.Event{Type: schema.Action, ID: c.id, Tool: c.tool, Args: c.args})
	}
	if e.from.kind == toolSpan {
		outcome := map[bool]schema.Outcome{false: schema.Executed, true: schema.Failed}[e.from.failed]
		events = append(events, schema.Event{Type: schema.Decision, ID: "d-" + convert.Digest(e.from.id, c.id), Action: c.id, Outcome: outcome})
	}
	return events
}

// call finds the call that a step tells of, or adds it. Ids can be missing on
// either side, and some models give every call the same one.
func (s *session) call(e entry) (c *call, fresh bool) {
	content, own, skip, taken := e.content(), e.from.kind == toolSpan, e.repeats, 0
	for i := range s.calls {
		c := &s.calls[i]
		sameID := e.callID != "" && c.callID == e.callID
		if sameID {
			taken++
		}
		switch {
		case own && c.span == e.from.id:
			return c, false
		case own && c.span != "", c.tool != e.tool, content != "" && content != c.content, !sameID && e.callID != "" && c.callID != "":
		case !sameID && !own && e.callID == "" && skip > 0:
			skip--
		default:
			if c.callID = cmp.Or(c.callID, e.callID); own {
				c.span = e.from.id
			}
			return c, false
		}
	}
	next := call{id: e.callID, callID: e.callID, tool: e.tool, content: content, args: e.args, at: e.at}
	if next.args == nil {
		next.args = []byte("{}")
	}
	if own {
		next.span = e.from.id
	}
	if e.callID == "" || taken > 0 {
		next.id = cmp.Or(e.callID, "a") + "#" + convert.Digest(e.tool, content, next.span, strconv.Itoa(e.repeats))
	}
	next.origin = convert.Origin(next.tool, next.args)
	s.calls = append(s.calls, next)
	return &s.calls[len(s.calls)-1], true
}

// answered finds the call that returned a result.
func (s *session) answered(e entry) call {
	if e.asked != nil {
		c, _ := s.call(*e.asked)
		return *c
	}
	for _, c := range slices.Backward(s.calls) {
		if e.callID != "" && c.callID == e.callID {
			return c
		}
	}
	return call{id: e.callID, origin: convert.Origin(cmp.Or(e.tool, "unknown"), nil)}
}
