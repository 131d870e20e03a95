package mcpproxy

import (
	"context"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const initialized = "notifications/initialized"

// webConnection outlives the SDK's connections, which end for good when a session expires or a stream breaks.
// The client speaks on standard input and so cannot see that. The proxy therefore initialises again in its place.
type webConnection struct {
	web      *Web
	ctx      context.Context
	stop     context.CancelFunc
	incoming chan jsonrpc.Message

	mu      sync.Mutex
	current *leg
	// greeting is the client's initialize, once the server has taken it. Revisions without sessions have none.
	greeting *jsonrpc.Request
}

// A leg is one of the SDK's connections.
type leg struct {
	mcp.Connection
	ctx context.Context
	end context.CancelFunc
}

func (c *webConnection) live(ctx context.Context) (*leg, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && c.current.ctx.Err() == nil {
		return c.current, nil
	}
	connection, err := c.web.dial(c.ctx)
	if err != nil {
		return nil, err
	}
	next := &leg{Connection: connection}
	if c.greeting != nil {
		if err := next.greet(ctx, c.greeting); err != nil {
			return nil, errors.Join(err, next.Close())
		}
	}
	next.ctx, next.end = context.WithCancel(c.ctx)
	go func() {
		_ = relay(next.ctx, next, c.deliver) // its open calls are told
		next.end()
		_ = next.Close()
	}()
	if c.current = next; c.greeting != nil {
		go c.web.listen(next.ctx, next.SessionID(), c.deliver)
	}
	return next, nil
}

func (l *leg) greet(ctx context.Context, greeting *jsonrpc.Request) error {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	if err := l.Write(ctx, greeting); err != nil {
		return err
	}
	for {
		message, err := l.Read(ctx)
		if err != nil {
			return err
		}
		if answer, ok := message.(*jsonrpc.Response); ok && answer.Error != nil {
			return answer.Error
		} else if ok {
			return l.Write(ctx, &jsonrpc.Request{Method: initialized})
		}
	}
}

func (c *webConnection) deliver(ctx context.Context, message jsonrpc.Message) {
	select {
	case c.incoming <- message:
	case <-ctx.Done():
	}
}

func (c *webConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write sends a call once more if the server has forgotten the session, since it has then not run the call.
// A call's ctx must end when it is answered or cancelled.
func (c *webConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	request, _ := message.(*jsonrpc.Request)
	// Without sessions, closing a call's stream cancels it, and a server may refuse the notification.
	if request != nil && request.Method == "notifications/cancelled" && !c.web.initialised() {
		return nil
	}
	err := c.write(ctx, message, request)
	if errors.Is(err, mcp.ErrSessionMissing) && request != nil && request.IsCall() {
		err = c.write(ctx, message, request)
	}
	return err
}

func (c *webConnection) write(ctx context.Context, message jsonrpc.Message, request *jsonrpc.Request) error {
	to, err := c.live(ctx)
	if err != nil {
		return err
	}
	if err = to.Write(ctx, message); errors.Is(err, mcp.ErrSessionMissing) {
		to.end()
	}
	if err != nil || request == nil {
		return err
	}
	switch request.Method {
	case "initialize":
		c.mu.Lock()
		c.greeting = request
		c.mu.Unlock()
	case initialized:
		go c.web.listen(to.ctx, to.SessionID(), c.deliver)
	}
	if request.IsCall() {
		broken := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the connection to the MCP server broke before it answered"}
		answered := context.AfterFunc(to.ctx, func() { c.deliver(ctx, &jsonrpc.Response{ID: request.ID, Error: broken}) })
		context.AfterFunc(ctx, func() { answered() })
	}
	return nil
}

// SessionID is empty, since the session may change.
func (*webConnection) SessionID() string { return "" }

func (c *webConnection) Close() error {
	defer c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return nil
	}
	return c.current.Close()
}
