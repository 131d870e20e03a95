package modelproxy

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const (
	serviceTimeout = 8 * time.Second
	// greetEvery is how long a token that has ended can still reach the model. Its calls are refused at once.
	greetEvery = 10 * time.Second
)

// caller is one agent's way to the service.
type caller struct {
	*guard.Guard
	queue   *emit.Queue
	observe bool
	greeted atomic.Int64 // in Unix nanoseconds
}

// Add implements guard.Backlog. Unlike guard.Queued it outlives a full queue, since a request that cannot be recorded is refused.
func (c *caller) Add(event schema.Event) error {
	encoded, err := emit.Encode(c.stamp(event))
	if err != nil {
		return err
	}
	return c.queue.Add(encoded)
}

// Flush implements guard.Backlog.
func (c *caller) Flush(ctx context.Context) error { return c.queue.Flush(ctx) }

func (c *caller) stamp(event schema.Event) schema.Event {
	if event.Observe = c.observe; event.Type == schema.Request || event.Type == schema.Action {
		event.Attrs = map[string]string{"agent.kind": "proxy"}
	}
	return event
}

// callers are the proxy's own agent, and those that have shown a token.
type callers struct {
	options Options
	log     *log.Logger
	own     *caller
	client  *http.Client
	service atomic.Pointer[remote.Service]

	mu      sync.Mutex
	byToken map[string]*caller
}

func newCallers(ctx context.Context, options Options, log *log.Logger) (*callers, error) {
	all := &callers{options: options, log: log, client: &http.Client{Transport: newTransport()}, byToken: map[string]*caller{}}
	own := all.newGuard(all.find, options.Memory)
	if _, err := own.Greet(ctx); err != nil && !own.Tolerates(ctx, err) {
		return nil, err
	}
	all.own = all.newCaller(own)
	return all, nil
}

// find enrols on first use, since a proxy on trial can start without the service.
func (all *callers) find(ctx context.Context) (remote.Service, error) {
	if known := all.service.Load(); known != nil {
		return *known, nil
	}
	service, err := all.options.Enrol(ctx)
	if service.Client = all.client; err == nil {
		all.service.Store(&service)
	}
	return service, err
}

func (all *callers) newGuard(find func(context.Context) (remote.Service, error), memory guard.Memory) *guard.Guard {
	return guard.New(guard.Options{
		Find: find, Observe: all.options.Observe, Timeout: serviceTimeout, Memory: memory,
		Warn: func(err error) { all.log.Print("the agent is only observed, so it goes on: ", err) },
	})
}

func (all *callers) newCaller(g *guard.Guard) *caller {
	return &caller{Guard: g, queue: emit.NewQueue(g), observe: all.options.Observe}
}

// identify returns the agent whose token the request has. Programs on this machine need none, but web pages do.
func (all *callers) identify(r *http.Request, public bool) (*caller, error) {
	token := r.Header.Get(tokenHeader)
	host, _, _ := net.SplitHostPort(r.Host)
	local := !public && (host == "localhost" || net.ParseIP(host).IsLoopback()) && r.Header.Get("Origin") == ""
	switch {
	case token != "":
		return all.admit(r.Context(), token)
	case local:
		return all.own, nil
	}
	return nil, &refusal{http.StatusUnauthorized, "send an agent's token in the header " + tokenHeader}
}

func (all *callers) admit(ctx context.Context, token string) (*caller, error) {
	all.mu.Lock()
	known := all.byToken[token]
	all.mu.Unlock()
	if known != nil && time.Since(time.Unix(0, known.greeted.Load())) < greetEvery {
		return known, nil
	}
	g := all.newGuard(func(ctx context.Context) (remote.Service, error) {
		service, err := all.find(ctx)
		service.Token = token
		return service, err
	}, nil)
	if known != nil {
		g = known.Guard
		known.greeted.Store(time.Now().UnixNano()) // so that one request waits for a slow service, and not all
	}
	who, err := g.Greet(ctx)

	all.mu.Lock()
	defer all.mu.Unlock()
	switch known = all.byToken[token]; {
	case remote.Lasting(err), err == nil && who.Role != "agent":
		if delete(all.byToken, token); known != nil {
			known.queue.Close()
		}
		return nil, &refusal{http.StatusUnauthorized, "the header " + tokenHeader + " does not hold a valid token of an agent"}
	case known == nil && err != nil:
		return nil, &refusal{http.StatusServiceUnavailable, "the token cannot be checked, since the service is away"}
	case known == nil:
		known = all.newCaller(g)
		known.greeted.Store(time.Now().UnixNano())
		all.byToken[token] = known
	}
	return known, nil
}

func (all *callers) close(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	all.mu.Lock()
	defer all.mu.Unlock()
	var trouble error
	all.byToken[""] = all.own
	for _, c := range all.byToken {
		trouble = errors.Join(trouble, c.Flush(ctx))
		c.queue.Close()
	}
	if trouble != nil {
		return fmt.Errorf("the last events were not recorded: %w", trouble)
	}
	return nil
}
