// Package client lets a Go agent use whoasked. The short way is the safe one:
//
//	c, err := client.Connect(ctx, client.Options{})
//	session := c.Start(client.Request{User: "dana", Text: prompt})
//	send := client.Guard(session, "send_email", sendEmail)
//	result, err := send(ctx, mail)
//
// A guarded tool runs only if the service has said yes to that very call.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// Options says where the service is.
type Options struct {
	// URL and Token default to WHOASKED_URL and WHOASKED_TOKEN. The token must be an agent's.
	URL, Token string
	// NATS, if set, is the URL over which events and checks travel in place of HTTP.
	NATS        string
	NATSOptions []nats.Option
	HTTPClient  *http.Client
	// Timeout bounds each exchange with the service, but not the wait for a person. The default is 20 s.
	Timeout time.Duration
	// Observe asks for a trial, which the service grants only if its operator has set allow_observe.
	// WHOASKED_OBSERVE=1 also sets it.
	Observe bool
}

// Client is one agent's connection. It is safe for concurrent use.
type Client struct {
	service remote.Service
	guard   *guard.Guard
	queue   *emit.Queue
	timeout time.Duration
	observe bool
}

// Connect checks that the service answers and that the token is an agent's.
func Connect(ctx context.Context, options Options) (*Client, error) {
	c := &Client{timeout: cmp.Or(options.Timeout, 20*time.Second), service: remote.Service{
		HTTP: cmp.Or(options.URL, os.Getenv(remote.URLVariable)), Token: cmp.Or(options.Token, os.Getenv(remote.TokenVariable)), Client: options.HTTPClient,
	}}
	if c.service.HTTP == "" || c.service.Token == "" {
		return nil, errors.New("whoasked: set WHOASKED_URL and WHOASKED_TOKEN; 'whoasked token add NAME --role agent' makes a token")
	}
	c.observe = options.Observe || remote.ObserveFromEnvironment()
	c.guard = guard.New(guard.Options{
		Find: func(context.Context) (remote.Service, error) { return c.service, nil }, Observe: c.observe, Timeout: c.timeout,
		Warn: func(err error) { slog.Warn("whoasked only observes, so the agent goes on", "error", err) },
	})
	who, err := c.guard.Greet(ctx)
	if err != nil {
		return nil, fmt.Errorf("whoasked: %w", err)
	}
	if who.Role != "agent" {
		return nil, fmt.Errorf("whoasked: the token %s has the role %s, and only an agent's can publish", who.Name, who.Role)
	}
	if options.NATS != "" {
		bus, err := emit.DialNATS(options.NATS, who.Name, c.service.Token, options.NATSOptions...)
		if err == nil {
			c.guard.Bus = bus
		} else if !c.guard.Tolerates(ctx, err) {
			return nil, fmt.Errorf("whoasked: %w", err)
		}
	}
	c.queue = emit.NewQueue(c.guard)
	return c, nil
}

// Flush waits until everything recorded so far is durable in the service.
func (c *Client) Flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if err := c.queue.Flush(ctx); err != nil {
		return fmt.Errorf("whoasked: events are not yet recorded: %w", err)
	}
	return nil
}

// Close flushes and disconnects. During a trial it waits only briefly, and logs what it could not send.
func (c *Client) Close(ctx context.Context) error {
	defer c.queue.Close()
	ctx, cancel := context.WithTimeout(ctx, c.guard.Patience())
	defer cancel()
	if err := c.Flush(ctx); err != nil && !c.guard.Tolerates(ctx, err) {
		return err
	}
	return nil
}

// Revocation announces that a capability was withdrawn or given back. Empty fields match every call.
type Revocation struct {
	// Type is "revocation" or "restore".
	Type    string `json:"type"`
	ID      string `json:"id"`
	Session string `json:"session"`
	Tool    string `json:"tool"`
	// Effect may also be "sensitive", for all sensitive effects.
	Effect  schema.Effect `json:"effect"`
	Target  string        `json:"target"`
	Expires time.Time     `json:"expires"`
}

// OnRevocation calls notify for each of this agent's revocations, so that work
// already under way can be stopped. Guard does not depend on it. It needs Options.NATS.
func (c *Client) OnRevocation(notify func(Revocation)) error {
	bus, ok := c.guard.Bus.(*emit.NATS)
	if !ok {
		return errors.New("whoasked: revocations are announced on NATS; set Options.NATS")
	}
	_, err := bus.Conn.Subscribe(subject.Revoked(bus.Agent), func(msg *nats.Msg) {
		var revocation Revocation
		if json.Unmarshal(msg.Data, &revocation) == nil {
			notify(revocation)
		}
	})
	return cmp.Or(err, bus.Conn.Flush())
}
