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
	link  *link
	queue *emit.Queue
	// lost stops every later call, which would be judged on half the story.
	lost atomic.Pointer[error]

	mu       sync.Mutex
	sessions *simplelru.LRU[string, *session]
	descriptions
}

type session struct {
	task         string // a digest of the last one
	descriptions int    // how many it has been told
}

func newRecorder(ctx context.Context, options Options) (*recorder, error) {
	options.Session = cmp.Or(options.Session, convert.NewID("mcp"))
	r := &recorder{Options: options, link: &link{enrol: options.Enrol, observe: options.Observe, log: options.Log}}
	if !r.Observe {
		if _, err := r.link.open(ctx); err != nil {
			return nil, err
		}
	}
	var err error
	if r.descriptions, err = loadDescriptions(r.Descriptions); err != nil && !r.link.tolerates(err) {
		return nil, err
	}
	r.queue = emit.NewQueue(r.link)
	r.sessions, _ = simplelru.NewLRU[string, *session](maxSessions, nil) // fails only for a size below 1
	return r, nil
}

func (r *recorder) close() {
	ctx, cancel := context.WithTimeout(context.Background(), settleTimeout)
	defer cancel()
	if err := r.queue.Flush(ctx); err != nil {
		fmt.Fprintln(r.Log, "whoasked: the last events were not recorded:", err)
	}
	r.queue.Close()
}

// stamp adds what the proxy says about itself.
func (r *recorder) stamp(event schema.Event) schema.Event {
	if event.Observe = r.Observe; event.Type == schema.Request || event.Type == schema.Action {
		event.Attrs = map[string]string{"agent.kind": "mcp", "agent.version": r.Version}
	}
	if event.Type == schema.Action && r.isDestructive(event.Tool) {
		event.Attrs["tool.destructive"] = "true"
	}
	return event
}

func (r *recorder) add(event schema.Event) {
	if event.Type == schema.Source && event.Text == "" {
		return
	}
	event.ID, event.Time = cmp.Or(event.ID, convert.NewID(string(event.Type[:1]))), time.Now().UTC()
	for _, part := range emit.Split(r.stamp(event)) {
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
	if r.Observe {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	_ = r.queue.Flush(ctx)
}

// check asks during a trial even after an event was lost, since the answer may say that the trial is over.
func (r *recorder) check(ctx context.Context, action schema.Event) (schema.Verdict, error) {
	data, err := convert.Encode(r.stamp(action))
	if err != nil {
		return schema.Verdict{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, map[bool]time.Duration{false: serviceTimeout, true: trialTimeout}[r.link.onTrial()])
	defer cancel()
	behind := r.queue.Flush(ctx)
	if lost := r.lost.Load(); lost != nil {
		behind = *lost
	}
	if behind != nil && !r.link.onTrial() {
		return schema.Verdict{}, behind
	}
	verdict, err := r.link.Check(ctx, emit.Event{Data: data})
	if err == nil && !r.link.onTrial() {
		err = behind
	}
	return verdict, err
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
