package transcript

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// Live reads one conversation piece by piece, as it passes between an agent and its model.
type Live struct {
	rollout
	agent   convert.Agent
	events  []schema.Event
	problem error
}

// NewLive reads as `scan` reads a chat. If the sender is a known coding agent, its own text is told from the user's.
func NewLive(agent convert.Agent) *Live {
	l := &Live{agent: agent}
	f := &file{calls: newCallIDs(), known: true, yield: func(item Item) bool {
		if l.problem = cmp.Or(l.problem, item.Err); item.Err == nil {
			l.events = append(l.events, item.Event)
		}
		return true
	}}
	l.conversation = f.converse("live")
	l.userText = func(text string) { l.prompt(agent, text) }
	return l
}

// Request returns the events of a request's body. Their session is left to the caller.
func (l *Live) Request(body convert.Object) []schema.Event {
	l.body(body, l.read)
	events, _ := l.take() // a call that cannot be read has already run
	var cwd string
	for _, event := range events {
		cwd = cmp.Or(cwd, l.workingFolder(event))
	}
	for i, event := range events {
		if event.Type == schema.Request {
			events[i].Cwd = convert.Shorten(cwd, convert.MaxLabel)
		}
	}
	if l.agent.Name != "" {
		return l.withoutOperator(events)
	}
	return events
}

// withoutOperator keeps a coding agent's system messages from giving a mandate. The first is a stock
// prompt, which speaks of every kind of deed and asks for none. The others can quote the repository.
func (l *Live) withoutOperator(events []schema.Event) []schema.Event {
	if len(events) > 0 && events[0].Role == "system" {
		events = events[1:]
	}
	for i, event := range events {
		if events[i].User = ""; event.Role == "system" { // the user's name is only a list of ids
			kind := convert.KindClient
			events[i] = schema.Event{Type: schema.Source, ID: event.ID, Kind: kind, Origin: l.agent.Origin(kind), Text: event.Text}
		}
	}
	return events
}

// workingFolder reads how a coding agent tells the model where it works.
func (l *Live) workingFolder(event schema.Event) (folder string) {
	switch {
	case l.agent.Name == convert.ClaudeCode.Name && event.Role == "system":
		_, folder, _ = strings.Cut(event.Text, "Primary working directory: ")
		folder, _, _ = strings.Cut(folder, "\n")
	case l.agent.Name == convert.Codex.Name && event.Kind == convert.KindClient:
		_, folder, _ = strings.Cut(event.Text, "<cwd>")
		folder, _, _ = strings.Cut(folder, "</cwd>")
	}
	return folder
}

// Message returns the events of one more message or item. It fails if a call is left out of them.
func (l *Live) Message(message convert.Object) ([]schema.Event, error) {
	l.begin("", time.Time{})
	l.read(message)
	return l.take()
}

// Calls returns the actions of a message that holds a call. Only a script can have none.
func (l *Live) Calls(message convert.Object) ([]schema.Event, error) {
	l.begin("", time.Time{})
	l.read(message)
	isScript := l.script != ""
	events, err := l.take()
	events = slices.DeleteFunc(events, func(event schema.Event) bool { return event.Type != schema.Action })
	if len(events) == 0 && !isScript {
		err = errors.New("no call was found")
	}
	return events, err
}

func (l *Live) read(item convert.Object) {
	if l.agent.Name != convert.Codex.Name || !l.scriptItem(item) {
		l.item(item)
	}
}

func (l *Live) take() (events []schema.Event, problem error) {
	if l.script != "" {
		l.endScript()
	}
	events, problem, l.events, l.problem = l.events, l.problem, nil, nil
	return events, problem
}
