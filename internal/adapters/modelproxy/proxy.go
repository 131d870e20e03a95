// Package modelproxy stands in for a model's API. It records each conversation that passes, and lets a tool call
// reach the agent only once the service has allowed and confirmed it.
package modelproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/chat"
	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/trail"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
)

// The headers that are meant for the proxy. No header with their prefix goes upstream.
const (
	sessionHeader = "Whoasked-Session"
	tokenHeader   = "Whoasked-Token"
)

// Options configure a proxy.
type Options struct {
	Upstream *url.URL
	// Wait is how long the held calls of one reply wait for a person.
	Wait time.Duration
	// Enrol returns the service with the proxy's own token.
	Enrol func(context.Context) (remote.Service, error)
	// Memory keeps the standing of that token, and Marks is the file that ties replies to sessions.
	Memory  guard.Memory
	Marks   string
	Observe bool
	Log     io.Writer
}

type proxy struct {
	Options
	// public says that others than this machine can connect.
	public    bool
	log       *log.Logger
	transport http.RoundTripper
	callers   *callers
	index     *trail.Index
	ledgers   chat.Ledgers

	mu sync.Mutex
	// owed has the outputs of refused calls, by session and response.
	owed *simplelru.LRU[[2]string, []convert.Object]
}

// Serve answers until the context ends. It calls ready once the service has been found.
func Serve(ctx context.Context, listener net.Listener, options Options, ready func()) (err error) {
	const owedResponses, lastTimeout = 10_000, 5 * time.Second
	address, _ := listener.Addr().(*net.TCPAddr)
	p := &proxy{Options: options, public: !address.IP.IsLoopback(), log: log.New(options.Log, "whoasked: ", 0), transport: newTransport()}
	p.owed, _ = simplelru.NewLRU[[2]string, []convert.Object](owedResponses, nil) // fails only for a size below 1
	if p.index, err = trail.Open(options.Marks); err != nil {
		return err
	}
	defer p.index.Close()
	if p.callers, err = newCallers(ctx, options, p.log); err != nil {
		return err
	}
	server := &http.Server{Handler: p, ErrorLog: p.log, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	ready()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastTimeout)
	defer cancel()
	if server.Shutdown(ending) != nil {
		_ = server.Close()
	}
	return errors.Join(err, p.callers.close(lastTimeout))
}

// newTransport keeps connections for reuse, of which Go's default keeps two to a host.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
}

// refusal is an answer of the proxy's own.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from, err := p.callers.identify(r, p.public)
	var inspect func(*http.Response) error
	if err == nil {
		inspect, err = p.route(r, from) //nolint:bodyclose // no response is made here
	}
	if err != nil {
		p.fail(w, r, err)
		return
	}
	forward := httputil.ReverseProxy{
		Rewrite: p.rewrite, Transport: p.transport, FlushInterval: -1, ErrorHandler: p.fail, ErrorLog: p.log,
		ModifyResponse: func(response *http.Response) error {
			if err := unreadable(response); err != nil {
				return err
			}
			return inspect(response)
		},
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // or a quick answer closes an upload under the transport
	forward.ServeHTTP(w, r)
}

func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	// Clients are given base URLs both with and without /v1, and so is this proxy.
	if rest, both := strings.CutPrefix(r.Out.URL.Path, "/v1/"); both && strings.HasSuffix(strings.TrimRight(p.Upstream.Path, "/"), "/v1") {
		r.Out.URL.Path, r.Out.URL.RawPath = "/"+rest, strings.TrimPrefix(r.Out.URL.RawPath, "/v1")
	}
	r.SetURL(p.Upstream)
	for name := range r.Out.Header {
		if strings.HasPrefix(name, "Whoasked-") {
			r.Out.Header.Del(name)
		}
	}
	r.Out.Header.Del("Accept-Encoding") // the transport then asks for gzip, and unpacks it
}

// unreadable refuses the answers by which a client would get a reply that we have not read.
func unreadable(response *http.Response) error {
	switch encoding := response.Header.Get("Content-Encoding"); {
	case response.StatusCode == http.StatusSwitchingProtocols, response.StatusCode/100 == 3 && response.Header.Get("Location") != "":
		return &refusal{http.StatusBadGateway, "the upstream sends the client elsewhere, past the proxy; give --upstream the final address"}
	case encoding != "" && encoding != "identity":
		return &refusal{http.StatusBadGateway, "the upstream's reply is compressed in a way that was not asked for"}
	}
	return nil
}

// fail names no path, query or header in the log, since any of them may hold the provider's key.
func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	answer, own := errors.AsType[*refusal](err)
	network, broken := errors.AsType[*net.OpError](err)
	switch {
	case r.Context().Err() != nil:
		return
	case own:
	case broken:
		answer = &refusal{http.StatusBadGateway, fmt.Sprint("the upstream cannot be reached: ", network)}
	default:
		answer = &refusal{http.StatusBadGateway, describe(err)}
	}
	p.log.Print("a request failed: ", answer.message)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_, _ = w.Write(wire.ErrorBody(answer.message))
}

// describe cuts an error short at its first quotation, which may be of a header or of what the upstream sent.
func describe(err error) string {
	text, _, _ := strings.Cut(err.Error(), `"`)
	return strings.TrimSpace(text)
}
