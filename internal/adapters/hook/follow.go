package hook

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/schema"
)

// prompt is what the agent's hook gave as the user's.
type prompt struct {
	Text string `json:"text"`
	// Events are the text, split as far as it can be without the transcript.
	Events []schema.Event `json:"events"`
}

// follow records what the agent has shown its model without a hook: instruction files, commands,
// skills, attachments. It reads them from the transcript, with the code that scan uses.
//
// The agent writes a prompt there only after its hook. So a new prompt waits for the next hook,
// which can then tell whether a person typed it, and which session a fork goes on from.
func (r *run) follow(ctx context.Context, arrived *prompt) error {
	path := ""
	if r.program.followed {
		path = r.Text("transcript_path")
	}
	if path == "" && r.state.Prompt == nil {
		return r.record(ctx, arrived.events()...)
	}
	lock, err := r.memory.lock(ctx) // so that no call is checked before its request is recorded
	if err != nil {
		return err
	}
	defer lock.Close()
	r.state = r.load()
	before, waiting := r.state.Read[path], r.state.Prompt
	added, about, next := r.tail(path, before)
	if next == before && waiting == nil && arrived == nil {
		return nil
	}
	r.state.Version = cmp.Or(about.Version, r.state.Version)
	if !r.Has("agent_id") {
		if err := r.join(about.Lineage, before == 0); err != nil {
			return err
		}
	}
	if err := r.record(ctx, r.unseen(added, waiting)...); err != nil {
		return err
	}
	r.state.Read[path], r.state.Prompt = next, arrived
	return r.save()
}

// tail gives the agent a moment to write the waiting prompt, which it does in the background. If it
// writes none, the hook's own word stands. A skill's shell command runs before anything is written.
func (r *run) tail(path string, offset int64) (added []schema.Event, about transcript.About, next int64) {
	const patience = 2 * time.Second
	waiting := r.state.Prompt
	waits := waiting != nil && r.moment == beforeTool && !r.Has("command_name")
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		added, about, next, _ = transcript.Tail(path, offset)
		if !waits || slices.ContainsFunc(added, func(e schema.Event) bool { return e.Type == schema.Request || same(e.Text, waiting.Text) }) {
			return added, about, next
		}
		if r.state.Unwritten && next == 0 || time.Now().After(deadline) {
			r.state.Unwritten = next == 0
			return added, about, next
		}
	}
}

func (p *prompt) events() []schema.Event {
	if p == nil {
		return nil
	}
	return p.Events
}

// join makes a fork go on as the session that it came from, and so with its sources and revocations.
func (r *run) join(lineage []string, fresh bool) error {
	for _, name := range lineage {
		if fresh && r.state.Session == "" {
			r.state.Session = r.memory.sibling("lineage", name).load().Session
		}
	}
	r.state.Lineage = append(r.state.Lineage, lineage...)
	if len(lineage) == 0 && r.moment != prompted { // each prompt renews them, so that they last as long as the session
		return nil
	}
	for _, name := range r.state.Lineage {
		if err := r.memory.sibling("lineage", name).save(state{Session: r.sessionName()}); err != nil {
			return err
		}
	}
	return nil
}

// unseen picks from a transcript's events those that no hook brings, and puts the waiting prompt among them.
// The agent can write to its transcript. So after the first call of a turn, nothing there gives a mandate.
func (r *run) unseen(added []schema.Event, waiting *prompt) (events []schema.Event) {
	own, at := r.settle(waiting, added)
	calls := map[string]string{} // the id under which the service knows each call whose result it lacks
	for i, event := range added {
		if i == at {
			events, own = append(events, own...), nil
		}
		id, wanted := r.liveID(event.ID), false
		switch {
		case event.Type == schema.Action && slices.Contains(r.program.unhooked, event.Tool):
			calls[event.ID], wanted = id, true
		case event.Type == schema.Action && r.program.unhooked != nil:
			calls[event.ID] = r.memory.peek(commandKey(event.Args)).ID
		case event.Kind == convert.KindResult:
			event.Call = calls[event.Call]
			wanted = event.Call != "" || event.Origin == transcript.ScriptOrigin
		case event.Type == schema.Source:
			wanted = !slices.ContainsFunc(waiting.events(), func(e schema.Event) bool { return e.Type == schema.Source && same(e.Text, event.Text) })
		case event.Role == "system":
			wanted = waiting != nil || r.moment == prompted
		}
		if event.Continues != "" {
			event.Continues = r.liveID(event.Continues)
		}
		if event.ID = id; wanted {
			events = append(events, event)
		}
	}
	return append(own, events...)
}

// liveID keeps a fork's copy of an event, which has other attrs, from reusing the id of the original.
func (r *run) liveID(id string) string { return "t-" + convert.Digest(r.session, r.state.Version, id) }

// settle returns the events of a waiting prompt, and its place among those of the transcript, or -1.
func (r *run) settle(waiting *prompt, added []schema.Event) (events []schema.Event, at int) {
	if waiting == nil {
		return nil, -1
	}
	at, untyped := -1, -1
	for i, event := range added {
		switch {
		case event.Type == schema.Request:
			at, untyped = i, -1
		case event.Kind != convert.KindResult && same(event.Text, waiting.Text):
			untyped = i
		}
	}
	var typed string
	if at >= 0 {
		typed = added[at].Text
	}
	switch command, _, _ := strings.Cut(typed, " "); {
	case at >= 0 && same(typed, waiting.Text):
		return waiting.Events, at
	case untyped >= 0 && added[untyped].Type == schema.Message: // the model had scheduled it
		return []schema.Event{byModel(waiting.Text)}, untyped
	case strings.HasPrefix(command, "/") && (untyped == at+1 || untyped < 0 && !strings.HasPrefix(waiting.Text, command)): // it is that command's body
		waiting.Events = []schema.Event{r.request(typed)}
		return waiting.Events, at
	case untyped < 0:
		return waiting.Events, at
	}
	waiting.Events = nil // it is a source, and is recorded as one
	return nil, -1
}

func same(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// commandKey is the same for a shell command in a hook's input and in the transcript.
func commandKey(args []byte) string {
	return convert.Digest("command", convert.AsObject(args).Text("command", "cmd"))
}
