// Package chat finds what is new in a conversation that is sent again with every turn, perhaps shortened or edited.
package chat

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// maxRemembered bounds the events that all ledgers know together.
const maxRemembered = 1 << 19

// Ledgers know what the service has of each session. They only save work: ids come from content,
// so the service itself drops what a forgotten ledger sends again. The zero value is ready for use.
type Ledgers struct {
	mu       sync.Mutex
	sessions *simplelru.LRU[[2]string, *ledger]
	size     int
}

type ledger struct {
	size int // under the lock of Ledgers

	mu sync.Mutex
	// ids has the id of each event, by the key of its content and by that of its place.
	ids map[string]string
	// calls has the latest call under each of the model's ids.
	calls map[string]call
}

type call struct {
	id, origin string
	number     int
}

// Open starts the reading of one request. Before names what the provider keeps of the conversation, if anything.
func (l *Ledgers) Open(agent, session, before string) *Reading {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sessions == nil {
		forget := func(_ [2]string, gone *ledger) { l.size -= gone.size }
		l.sessions, _ = simplelru.NewLRU(maxRemembered, forget) // fails only for a size below 1
	}
	known, ok := l.sessions.Get([2]string{agent, session})
	if !ok {
		known = &ledger{ids: map[string]string{}, calls: map[string]call{}}
		l.sessions.Add([2]string{agent, session}, known)
	}
	return &Reading{
		all: l, ledger: known, agent: agent, session: session, chain: before, counts: map[string]int{}, renamed: map[string]string{},
	}
}

func (l *Ledgers) grow(r *Reading, by int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if kept, _ := l.sessions.Peek([2]string{r.agent, r.session}); kept == r.ledger {
		kept.size, l.size = kept.size+by, l.size+by
	}
	for l.size > maxRemembered {
		l.sessions.RemoveOldest()
	}
}

// Reading follows one request, and the reply to it.
type Reading struct {
	all            *Ledgers
	ledger         *ledger
	agent, session string
	// chain is a digest of the conversation so far.
	chain string
	// counts says how often each content has come, and renamed maps the transcript's ids to the session's.
	counts  map[string]int
	renamed map[string]string
}

// Content is the same for an event and for its copy in a later request. It leaves out a call's arguments, which clients rewrite.
func Content(event schema.Event) string {
	if event.Type == schema.Action {
		return convert.Digest(modelID(event.ID), event.Tool)
	}
	return convert.Digest(string(event.Type), event.Role, modelID(event.Call), strings.TrimSpace(event.Text))
}

// ByModel reports whether an event is part of a reply.
func ByModel(event schema.Event) bool {
	return event.Type == schema.Action || event.Role == "assistant"
}

// modelID takes off the number that a repeated id has got.
func modelID(id string) string {
	id, _, _ = strings.Cut(id, "#")
	return id
}

// advance returns the keys of the next event: that of its content, which a shorter history keeps, and that of its place.
func (r *Reading) advance(event schema.Event) (key, place string) {
	content := Content(event)
	r.counts[content]++
	if event.Role != "system" {
		r.chain = convert.Digest(r.chain, content)
	}
	return convert.Digest(content, strconv.Itoa(r.counts[content])), r.chain
}

// Record passes to store those events that the session does not have. Unless that succeeds, they stay new.
func (r *Reading) Record(events []schema.Event, store func([]schema.Event) error) error {
	lastTurn := len(events)
	for lastTurn > 0 && !ByModel(events[lastTurn-1]) {
		lastTurn--
	}
	l := r.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	var fresh []schema.Event
	ids, calls := map[string]string{}, map[string]call{}
	for i, event := range events {
		key, place := r.advance(event)
		original := event.ID
		// In a shortened history a second "yes" looks like the first, and only its place tells it from a retry.
		saidAgain := event.Type == schema.Request && i >= lastTurn && l.ids[place] == ""
		if known := l.ids[key]; known != "" && !saidAgain {
			r.renamed[original] = known
			continue
		} else if known != "" {
			key = place
		}
		if event.Type == schema.Action {
			event = r.nameCall(event, calls)
		} else {
			event = r.name(event, key)
		}
		if event.Type == schema.Request {
			ids[place] = event.ID
		}
		r.renamed[original], ids[key], fresh = event.ID, event.ID, append(fresh, event)
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := store(fresh); err != nil {
		return err
	}
	maps.Copy(l.ids, ids)
	maps.Copy(l.calls, calls)
	r.all.grow(r, len(ids))
	return nil
}

// name makes an id of all that the event holds, since the service refuses other content under a used id.
func (r *Reading) name(event schema.Event, key string) schema.Event {
	if id, inRequest := r.renamed[event.Call]; inRequest {
		event.Call = id
	} else if earlier, ok := r.ledger.calls[event.Call]; ok {
		event.Call, event.Origin = earlier.id, earlier.origin
	}
	event.Session, event.Continues = r.session, r.renamed[event.Continues]
	event.ID = "m-" + convert.Digest(key, event.Text, event.User, event.Cwd, event.Kind, event.Origin, event.Call, event.Continues)
	return event
}

func (r *Reading) nameCall(event schema.Event, calls map[string]call) schema.Event {
	name := modelID(event.ID)
	number := cmp.Or(calls[name].number, r.ledger.calls[name].number) + 1
	if event.Session, event.ID = r.session, name; number > 1 {
		event.ID += "#" + strconv.Itoa(number)
	}
	calls[name] = call{event.ID, convert.Origin(event.Tool, event.Args), number}
	return event
}

// Ask returns the verdict on a call.
type Ask func(schema.Event) (schema.Verdict, error)

// Check names a call that the model has just proposed, and has it judged. The same attempt at the same
// call in the same place gets the same id, and so the same verdict.
func (r *Reading) Check(event schema.Event, attempt string, ask Ask) (schema.Event, schema.Verdict, error) {
	key, place := r.advance(event)
	exact, original, l := convert.Digest(place, convert.Canonical([]byte(event.Args)), attempt), event.ID, r.ledger
	l.mu.Lock()
	if known := l.ids[exact]; known != "" {
		event.Session, event.ID = r.session, known
	} else {
		event = r.nameCall(event, l.calls)
	}
	l.mu.Unlock()

	verdict, err := ask(event)
	if verdict.Error == "id_reused" { // by a call that this ledger has not seen
		event.ID = convert.Shorten(modelID(original)+"#"+exact, schema.MaxIDBytes)
		verdict, err = ask(event)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ids[key], l.ids[exact], r.renamed[original] = event.ID, event.ID, event.ID
	r.all.grow(r, 2)
	return event, verdict, err
}
