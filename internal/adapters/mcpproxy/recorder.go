package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/schema"
)

const (
	maxSessions = 10_000
	// settleTimeout is how long an answer is kept from the client while the service is away.
	settleTimeout = 2 * time.Second
)

// recorder tells the service what happens, in order.
type recorder struct {
	Options
	transport emit.HTTP
	queue     *emit.Queue
	// lost stops every later call, which would be judged on half the story.
	lost atomic.Pointer[error]

	mu       sync.Mutex
	sessions *simplelru.LRU[string, *session]
	// descriptions are listed once and shown to the model in every session.
	descriptions []schema.Event
	described    map[string]bool
}

type session struct {
	task         string // a digest of the last one
	descriptions int    // how many it has been told
}

func newRecorder(options Options) *recorder {
	options.Session = cmp.Or(options.Session, convert.NewID("mcp"))
	r := &recorder{Options: options, transport: emit.HTTP{Service: options.Service, Path: "/v1/events"}, described: map[string]bool{}}
	r.queue = emit.NewQueue(r.transport)
	r.sessions, _ = simplelru.NewLRU[string, *session](maxSessions, nil) // fails only for a size below 1
	return r
}

func (r *recorder) close() {
	r.settle(context.Background())
	r.queue.Close()
}

func (r *recorder) add(event schema.Event) {
	if event.Type == schema.Source && event.Text == "" {
		return
	}
	event.ID, event.Time = cmp.Or(event.ID, convert.NewID(string(event.Type[:1]))), time.Now().UTC()
	for _, part := range emit.Split(event) {
		data, err := convert.Encode(part)
		if err == nil {
			err = r.queue.Add(emit.Event{Session: part.Session, Data: data})
		}
		if err != nil {
			r.lost.CompareAndSwap(nil, new(fmt.Errorf("a %s event was lost, so restart the proxy: %w", event.Type, err)))
		}
	}
}

// settle gives the service a moment. What it has not taken by then stays queued, and the next check waits for it.
func (r *recorder) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	_ = r.queue.Flush(ctx)
}

func (r *recorder) check(ctx context.Context, action schema.Event) (schema.Verdict, error) {
	r.tell(action.Session)
	data, err := convert.Encode(action)
	if lost := r.lost.Load(); lost != nil {
		err = *lost
	}
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	if err = cmp.Or(err, r.queue.Flush(ctx)); err != nil {
		return schema.Verdict{}, err
	}
	return r.transport.Check(ctx, emit.Event{Data: data})
}

func (r *recorder) session(name string) *session {
	s, ok := r.sessions.Get(name)
	if !ok {
		s = &session{}
		r.sessions.Add(name, s)
	}
	return s
}

// enter returns a request's session, and records its task if that is new. The
// same task again must not be a new request, which would refill its grants.
func (r *recorder) enter(asked task) (string, error) {
	if r.Grants != nil && asked.Grants != nil {
		return "", errors.New("_meta: whoasked/grants cannot replace the grants that the proxy was started with")
	}
	request := schema.Event{
		Type: schema.Request, Session: cmp.Or(asked.Session, r.Session), Text: cmp.Or(asked.Text, r.Task),
		User: cmp.Or(asked.User, r.User), Cwd: r.Cwd, Grants: asked.Grants,
	}
	if err := request.Validate(); err != nil {
		return "", fmt.Errorf("_meta: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, digest := r.session(request.Session), convert.Digest(request.Text, string(encode(task{Grants: asked.Grants})))
	first := s.task == ""
	if first && asked.Grants == nil {
		request.Grants = r.Grants
	}
	if (first || asked.Text != "" || asked.Grants != nil) && s.task != digest && (request.Text != "" || request.Grants != nil) {
		s.task = digest
		r.add(request)
	}
	return request.Session, nil
}

func (r *recorder) describe(origin, text string) {
	id := "d-" + convert.Digest(origin, text)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.described[id] {
		r.described[id] = true
		r.descriptions = append(r.descriptions, schema.Event{
			Type: schema.Source, ID: id, Kind: convert.KindDescription, Origin: convert.Shorten(origin, convert.MaxLabel), Text: text,
		})
	}
}

// tell records the descriptions that a session has not had yet.
func (r *recorder) tell(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.session(name)
	for _, description := range r.descriptions[s.descriptions:] {
		description.Session = name
		r.add(description)
	}
	s.descriptions = len(r.descriptions)
}
