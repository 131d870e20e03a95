// Package mcpproxy stands between an MCP client and its server. It checks each
// tool call, and records what the server says as sources.
//
// It relays single messages on the SDK's transports, so the two ends agree on
// a revision and on capabilities by themselves.
package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const (
	callTool = "tools/call"
	// serviceTimeout bounds each exchange with the service, but not the wait for a person.
	serviceTimeout = 15 * time.Second
	// lastAnswers is how long a client that has closed its end may still be answered.
	lastAnswers = 3 * time.Second
)

// Options says what the user asked for, which MCP does not carry.
type Options struct {
	// Enrol finds the service, and an agent's token for it.
	Enrol func(context.Context) (remote.Service, error)
	// Data is the service's folder, if one was named.
	Data string
	// Observe asks the service for a trial.
	Observe bool
	// Descriptions is the file that remembers how this server describes itself.
	Descriptions string
	// Version is this program's.
	Version string
	// Session is made up if empty.
	Session, Task, User, Cwd string
	// Grants, unless nil, are all that the client may do.
	Grants []schema.Grant
	Log    io.Writer
}

type proxy struct {
	*recorder
	client, server mcp.Connection
	web            *Web // nil unless the server is at a URL
	working        sync.WaitGroup
	// writing is held from the end of an exchange until its answer is out.
	writing sync.Mutex

	mu   sync.Mutex
	open map[jsonrpc.ID]*exchange
	// paused holds the calls that the server answered with a question.
	paused map[string]schema.Event
	// tasks holds the call that began each task.
	tasks *lru.Cache[string, schema.Event]
	// instance keeps this proxy's ids apart from those of others in its session.
	instance string
}

// exchange is a client's request that has no answer yet.
type exchange struct {
	method, session string
	params          convert.Object
	cancel          context.CancelFunc
	// action is set, for a tool call, before forwarded.
	action    schema.Event
	forwarded bool
}

// Run relays until either end closes.
func Run(ctx context.Context, client, server mcp.Transport, options Options) (err error) {
	p := &proxy{open: map[jsonrpc.ID]*exchange{}, paused: map[string]schema.Event{}, instance: convert.NewID("p")}
	p.tasks, _ = lru.New[string, schema.Event](maxTasks) // fails only for a size below 1
	if p.recorder, err = newRecorder(ctx, options); err != nil {
		return err
	}
	p.web, _ = server.(*Web)
	defer p.close()
	if p.server, err = server.Connect(ctx); err != nil {
		return fmt.Errorf("starting the MCP server: %w", err)
	}
	defer p.server.Close()
	if p.client, err = client.Connect(ctx); err != nil {
		return err
	}
	defer p.client.Close()

	relaying, stop := context.WithCancel(ctx)
	fromClient, fromServer := make(chan error, 1), make(chan error, 1)
	go func() { fromClient <- relay(relaying, p.client, p.toServer) }()
	go func() { fromServer <- relay(relaying, p.server, p.toClient) }()
	select {
	case err = <-fromClient:
		if errors.Is(err, io.EOF) {
			err = nil
			p.awaitAnswers()
		} else {
			err = fmt.Errorf("reading the MCP client's message: %w", err)
		}
		stop()
	case err = <-fromServer:
		err = fmt.Errorf("the MCP server has gone: %w", withoutURL(err))
		stop()
		<-fromClient
	}
	p.working.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func relay(ctx context.Context, from mcp.Connection, handle func(context.Context, jsonrpc.Message)) error {
	for {
		message, err := from.Read(ctx)
		if err != nil {
			return err
		}
		handle(ctx, message)
	}
}

func (p *proxy) awaitAnswers() {
	for deadline := time.Now().Add(lastAnswers); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		waiting := false
		p.writing.Lock()
		p.mu.Lock()
		for _, e := range p.open {
			waiting = waiting || e.method != "subscriptions/listen"
		}
		p.mu.Unlock()
		p.writing.Unlock()
		if !waiting {
			return
		}
	}
}

func (p *proxy) toServer(ctx context.Context, message jsonrpc.Message) {
	request, ok := message.(*jsonrpc.Request)
	gated := ok && strings.EqualFold(strings.TrimSpace(request.Method), callTool)
	if !ok || !request.IsCall() {
		if ok && request.Method == "notifications/cancelled" {
			p.finish(cancelledID(request))
		}
		if !gated || p.guard.OnTrial() { // a tool call without an id could not be refused
			_ = p.server.Write(ctx, message) // a broken connection shows in the next read
		}
		return
	}
	calling, cancel := context.WithCancel(ctx)
	e := &exchange{method: request.Method, cancel: cancel}
	if err := p.admit(ctx, request, e, gated); err != nil {
		cancel()
		_ = p.client.Write(ctx, &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "whoasked: " + err.Error()}})
		return
	}
	switch {
	case gated:
		p.working.Go(func() { p.gate(calling, request, e) })
	case p.web != nil && request.Method != "initialize": // over HTTP a write lasts until the answer begins
		p.working.Go(func() { p.forward(calling, request, e) })
	default:
		p.forward(calling, request, e)
	}
}

// admit reads a request, takes our own keys out of it, and notes that it waits for an answer.
func (p *proxy) admit(ctx context.Context, request *jsonrpc.Request, e *exchange, gated bool) (err error) {
	if gated {
		if err := unambiguous(request); err != nil && !p.guard.Tolerates(ctx, err) {
			return err
		}
	}
	var asked task
	if e.params, asked, err = cutTask(request); err == nil {
		e.session, err = p.enter(asked)
	}
	if err != nil && !p.guard.Tolerates(ctx, err) {
		return err
	}
	e.session = cmp.Or(e.session, p.Session)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[request.ID] != nil {
		return errors.New("another request with this id is still open")
	}
	p.open[request.ID] = e
	return nil
}

func (p *proxy) forward(ctx context.Context, request *jsonrpc.Request, e *exchange) {
	p.mu.Lock()
	e.forwarded = true
	p.mu.Unlock()
	if err := p.server.Write(p.web.withHeaders(ctx, e), request); err != nil && ctx.Err() == nil {
		failure, ok := errors.AsType[*jsonrpc.Error](err)
		if _, unreached := errors.AsType[*url.Error](err); !ok || unreached || failure.Message == rejected {
			failure = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the MCP server did not take the request: " + withoutURL(err).Error()}
		}
		p.toClient(context.WithoutCancel(ctx), &jsonrpc.Response{ID: request.ID, Error: failure})
	}
}

// rejected is the SDK's own error around a failed write, as against one that the server sent.
const rejected = "rejected by transport"

// finish closes an exchange, and reports whether it was still open.
func (p *proxy) finish(id jsonrpc.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.open[id]
	if e != nil {
		e.cancel()
		delete(p.open, id)
	}
	return e != nil
}

func (p *proxy) toClient(ctx context.Context, message jsonrpc.Message) {
	p.writing.Lock()
	defer p.writing.Unlock()
	switch message := message.(type) {
	case *jsonrpc.Request:
		p.noteRequest(ctx, message)
	case *jsonrpc.Response:
		p.mu.Lock()
		e := p.open[message.ID]
		sent := e != nil && e.forwarded
		p.mu.Unlock()
		if !sent { // the server can answer only what it was asked
			return
		}
		p.web.learn(e.method, convert.AsObject([]byte(message.Result)))
		p.noteAnswer(ctx, e, message)
		p.finish(message.ID)
	}
	_ = p.client.Write(ctx, message)
}

// withoutURL drops the address from an error, since it can hold a key.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
