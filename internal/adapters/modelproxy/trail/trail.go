// Package trail finds the session that a request continues.
//
// What users write cannot tell conversations apart, since two users may write the same. So only a model's replies
// leave marks, and only for the caller who got them. A mark that two sessions have left leads to neither.
package trail

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/chat"
	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

const (
	// randomID is the length from which a call's id is taken to be random.
	randomID = 12
	// shortestOrder keeps a user's "yes" from being taken for an argument that the model wrote.
	shortestOrder = 20
)

// Trail follows one request, and the reply to it.
type Trail struct {
	// Session must be set before anything is left.
	Session string

	index         *Index
	agent, caller string
	// chain is a digest of the conversation so far, and last one of its last event.
	chain, last string
	// steps has the marks of each thing that the model has said in the request, the surest first.
	steps [][]mark
	texts []string
}

// Follow starts at a request's events. Caller is a digest of all that tells one user from another.
func (x *Index) Follow(agent, caller string, events []schema.Event) *Trail {
	t := &Trail{index: x, agent: agent, caller: convert.Digest(agent, caller)}
	for _, event := range events {
		if marks := t.step(event); marks != nil {
			t.steps = append(t.steps, marks)
		}
		t.texts = append(t.texts, event.Text)
	}
	return t
}

func markOf(parts ...string) mark {
	number, _ := strconv.ParseUint(convert.Digest(parts...), 16, 64)
	return mark(number)
}

// step returns the marks of an event of the model's: of the whole history, of the event with the one before, and of a call alone.
func (t *Trail) step(event schema.Event) (marks []mark) {
	if event.Role == "system" { // it often has the time of day
		return nil
	}
	content, before := chat.Content(event), t.last
	t.chain, t.last = convert.Digest(t.chain, content), content
	if !chat.ByModel(event) {
		return nil
	}
	marks = []mark{markOf(t.caller, "chain", t.chain), markOf(t.caller, "pair", before, content)}
	if event.Type == schema.Action && len(event.ID) >= randomID {
		marks = append(marks, markOf(t.caller, "call", content))
	}
	return marks
}

// Find returns the session whose replies the request repeats, or "".
func (t *Trail) Find() string {
	if len(t.steps) > 0 {
		if session := t.index.claim(t.steps[len(t.steps)-1][0]); session != "" {
			return session
		}
	}
	for _, marks := range slices.Backward(t.steps) {
		for _, m := range marks {
			if session, _ := t.index.owner(m); session != "" {
				return session
			}
		}
	}
	return ""
}

// FindQuoted returns the session of a reply that the user's or the system's text holds, as it does after a compaction.
func (t *Trail) FindQuoted(events []schema.Event) string {
	for _, event := range events {
		if event.Type == schema.Action || event.Kind == convert.KindResult {
			continue
		}
		if found := t.quoteIn(event.Text); found.session != "" {
			return found.session
		}
	}
	return ""
}

// Named returns the session that goes with a name which only one user can know, such as a response's id, and
// whether it is known at all. The provider's key plays no part, since it may be renewed during a conversation.
func (t *Trail) Named(name string) (session string, known bool) {
	session, known = t.index.owner(markOf(t.caller, "name", name))
	if !known {
		return t.index.owner(markOf(t.agent, "name", name))
	}
	return session, known
}

// LeaveName lets Named find the session.
func (t *Trail) LeaveName(name string) error {
	return t.index.leave(t.Session, 0, markOf(t.caller, "name", name), markOf(t.agent, "name", name))
}

// Leave marks the session with events of the reply. What the request already held marks nothing:
// it may be an example or a greeting that every user's conversation begins with.
func (t *Trail) Leave(events []schema.Event) error {
	var marks []mark
	var end mark
	for _, event := range events {
		step := t.step(event)
		if step == nil {
			continue
		}
		end = step[0]
		marks = append(marks, slices.DeleteFunc(step, t.brought)...)
		marks = append(marks, t.quoteMarks(event.Text)...)
		for _, value := range convert.AsObject([]byte(event.Args)) {
			if order := strings.TrimSpace(convert.AsString(value)); len(order) >= shortestOrder && !t.held(order) {
				marks = append(marks, markOf(t.agent, "order", t.Session, order))
			}
		}
	}
	return t.index.leave(t.Session, end, marks...)
}

func (t *Trail) brought(m mark) bool {
	return slices.ContainsFunc(t.steps, func(marks []mark) bool { return slices.Contains(marks, m) })
}

func (t *Trail) held(text string) bool {
	return slices.ContainsFunc(t.texts, func(whole string) bool { return strings.Contains(whole, text) })
}

// Attribute takes the model's own words out of the user's turns, where they would count as the user's request.
// These are a summary of the conversation, and the order that a call has given to a subagent.
func (t *Trail) Attribute(events []schema.Event) (attributed []schema.Event) {
	for _, event := range events {
		if event.Type != schema.Request {
			attributed = append(attributed, event)
			continue
		}
		if _, ordered := t.index.owner(markOf(t.agent, "order", t.Session, strings.TrimSpace(event.Text))); ordered {
			attributed = append(attributed, schema.Event{Type: schema.Message, ID: event.ID, Role: "assistant", Text: event.Text})
			continue
		}
		if found := t.quoteIn(event.Text); found.end > 0 {
			attributed = append(attributed, schema.Event{
				Type: schema.Source, ID: event.ID, Kind: convert.KindSummary, Origin: "model:summary", Text: event.Text[found.start:found.end],
			})
			event.Text = strings.TrimSpace(event.Text[:found.start] + event.Text[found.end:])
		}
		if event.Text != "" {
			attributed = append(attributed, event)
		}
	}
	return attributed
}
