package transcript

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/schema"
)

const (
	// maxOpenCalls bounds the calls that wait for a result in one conversation.
	maxOpenCalls = 10_000
	// rememberedCalls bounds the calls whose ids are checked for repeats.
	rememberedCalls = 50_000
)

// conversation turns the messages of one session into events.
type conversation struct {
	file               *file
	session, user, cwd string
	// uniqueCalls says that an id met again with the same call is a copy of its line.
	uniqueCalls bool
	// userText receives the text of user-role messages, much of which no person typed.
	userText func(text string)

	// Of the current message:
	place string
	time  time.Time
	attrs map[string]string

	messages, emitted int
	open              map[string][]call
}

// call is an action that waits for its result.
type call struct{ id, tool, origin, place string }

func (f *file) converse(session string) *conversation {
	c := &conversation{file: f, session: convert.Shorten(session, schema.MaxSessionBytes), open: map[string][]call{}}
	c.userText = c.request
	return c
}

// begin starts a message. Without a name of its own it is known by its number.
func (c *conversation) begin(name string, at time.Time) {
	c.messages++
	c.place, c.time, c.emitted = cmp.Or(convert.Shorten(name, 64), "m"+strconv.Itoa(c.messages)), at, 0
}

func (c *conversation) request(text string) {
	if strings.TrimSpace(text) != "" {
		c.emit(schema.Event{Type: schema.Request, Text: text, User: convert.Shorten(c.user, convert.MaxLabel), Cwd: convert.Shorten(c.cwd, convert.MaxLabel)})
	}
}

func (c *conversation) say(role, text string) {
	switch role {
	case "user", "human":
		c.userText(text)
	case "assistant":
		c.message(role, text)
	case "system", "developer":
		c.message("system", text)
	default:
		c.source(convert.KindClient, "role:"+role, text)
	}
}

// inserted records text that the agent's program wrote.
func (c *conversation) inserted(agent convert.Agent, kind, text string) {
	c.source(kind, agent.Origin(kind), text)
}

// prompt records an agent's user-role text, of which a person may have typed only a part.
func (c *conversation) prompt(agent convert.Agent, text string) {
	typed, inserted, kind := agent.SplitPrompt(text)
	c.inserted(agent, kind, inserted)
	c.request(typed)
}

func (c *conversation) message(role, text string) {
	if strings.TrimSpace(text) != "" {
		c.emit(schema.Event{Type: schema.Message, Role: role, Text: text})
	}
}

func (c *conversation) source(kind, origin, text string) {
	if strings.TrimSpace(text) != "" {
		c.emit(schema.Event{Type: schema.Source, Kind: kind, Origin: convert.Shorten(origin, convert.MaxLabel), Text: text})
	}
}

// emit gives an event an id from its place and its content: a second import
// repeats the id, and other content at the same place does not.
func (c *conversation) emit(event schema.Event) {
	event.Session, event.Time, event.Attrs = c.session, c.time, c.attrs
	c.emitted++
	event.ID = c.place + "-" + convert.Digest(strconv.Itoa(c.emitted), string(event.Type), event.Role, event.Text, event.User,
		event.Cwd, event.Kind, event.Origin, event.Call, c.time.String(), c.attrs["subagent"])
	for _, part := range emit.Split(event) {
		c.file.send(Item{Event: part})
	}
}

// action records a call. arguments is an object, or a string that should hold one.
func (c *conversation) action(callID, tool string, arguments jsontext.Value) call {
	args, text := convert.Arguments(arguments)
	event := schema.Event{Type: schema.Action, Session: c.session, Time: c.time, Attrs: c.attrs,
		Tool: convert.Shorten(cmp.Or(tool, "unknown"), convert.MaxLabel), Args: args}
	c.emitted++
	content := convert.Digest(event.Tool, text)
	place := c.place + "." + strconv.Itoa(c.emitted)
	name := cmp.Or(convert.Shorten(callID, schema.MaxIDBytes-16), place+"-"+content)
	if c.uniqueCalls {
		place = ""
	}
	var seen bool
	event.ID, seen = c.file.calls.assign(c.session, name, place+content)

	if len(c.open) >= maxOpenCalls {
		clear(c.open)
	}
	waiting := c.open[callID]
	if len(waiting) > 0 && callID != "" && waiting[0].place != c.place || len(waiting) >= maxOpenCalls {
		waiting = nil // an earlier call with this id got no result
	}
	made := call{event.ID, event.Tool, convert.Origin(event.Tool, args), c.place}
	c.open[callID] = append(waiting, made)
	switch checked, err := emit.Encode(event); {
	case err != nil:
		c.file.fail(fmt.Errorf("a tool call cannot be read: %w", err))
	case !seen:
		c.file.send(Item{Event: event, encoded: checked.Data})
	}
	return made
}

func (c *conversation) result(callID, tool, text string) {
	from := call{id: convert.Shorten(callID, schema.MaxIDBytes-16), origin: "tool:" + cmp.Or(tool, "unknown")}
	if waiting := c.open[callID]; len(waiting) > 0 {
		from, c.open[callID] = waiting[0], waiting[1:]
	}
	if len(c.open[callID]) == 0 {
		delete(c.open, callID)
	}
	c.resultOf(from, text)
}

func (c *conversation) resultOf(from call, text string) {
	c.emit(schema.Event{Type: schema.Source, Kind: convert.KindResult, Call: from.id, Origin: convert.Shorten(from.origin, convert.MaxLabel), Text: text})
}

// callIDs numbers the calls that share an id in a session, across files.
type callIDs struct{ numbers *simplelru.LRU[string, int] }

func newCallIDs() *callIDs {
	numbers, _ := simplelru.NewLRU[string, int](2*rememberedCalls, nil) // fails only for a size below 1
	return &callIDs{numbers}
}

// assign returns the action's id, and whether this very call was met before.
func (c *callIDs) assign(session, name, content string) (id string, seen bool) {
	exact, shared := convert.Digest(session, name, content), convert.Digest(session, name)
	number, seen := c.numbers.Get(exact)
	if last, _ := c.numbers.Get(shared); !seen {
		number = last + 1
		c.numbers.Add(exact, number)
		c.numbers.Add(shared, number)
	}
	if number > 1 {
		name += "#" + strconv.Itoa(number)
	}
	return name, seen
}
