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
	"github.com/whoasked/whoasked/internal/adapters/outbox"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const (
	maxSessions = 10_000
	// settleTimeout is how long an answer is kept from the client while the service is away.
	settleTimeout = 2 * time.Second
	lastTimeout   = time.Second
)

// recorder tells the service what happens, in order.
type recorder struct {
	Options
	guard   *guard.Guard
	backlog guard.Queued
	outbox  outbox.Outbox

	service atomic.Pointer[remote.Service]
	// caughtUp says that the service has what earlier proxies left in the outbox.
	caughtUp atomic.Bool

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
	r := &recorder{Options: options}
	r.outbox = outbox.Outbox{Name: "mcp", Data: options.Data, Observe: options.Observe, Lost: r.noteLoss}
	r.guard = guard.New(guard.Options{
		Find: r.find, Observe: options.Observe, Timeout: serviceTimeout, Memory: r.outbox,
		Warn: func(err error) { fmt.Fprintln(r.Log, "whoasked only observes, so the proxy goes on:", err) },
	})
	var away, damaged error
	_, away = r.guard.Greet(ctx)
	r.descriptions, damaged = loadDescriptions(r.Descriptions)
	if err := errors.Join(away, damaged); err != nil && !r.guard.Tolerates(ctx, err) {
		return nil, err
	}
	r.backlog.Queue = emit.NewQueue(r)
	r.sessions, _ = simplelru.NewLRU[string, *session](maxSessions, nil) // fails only for a size below 1
	return r, nil
}

// stamp adds what the proxy says about itself.
func (r *recorder) stamp(event schema.Event) schema.Event {
	event.ID, event.Time = cmp.Or(event.ID, convert.NewID(string(event.Type[:1]))), time.Now().UTC()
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
	_ = r.backlog.Add(r.stamp(event)) // the next check says so
}

// settle gives the service a moment. What it has not taken by then stays queued, and the next check waits for it.
func (r *recorder) settle(ctx context.Context) {
	if r.guard.OnTrial() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	_ = r.backlog.Flush(ctx)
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
