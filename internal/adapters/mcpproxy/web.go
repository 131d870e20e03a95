package mcpproxy

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

const versionHeader = "Mcp-Protocol-Version"

// Web is the transport to a server at a URL. It adds the headers that the SDK
// sets only for a client of its own, from what passes through the proxy.
type Web struct {
	URL    string
	Header http.Header
	// OAuth is nil if Header has the key.
	OAuth *OAuth

	mu      sync.Mutex
	version string
	schemas map[string]convert.Object
}

// Connect implements mcp.Transport.
func (w *Web) Connect(ctx context.Context) (mcp.Connection, error) {
	c := &webConnection{web: w, incoming: make(chan jsonrpc.Message)}
	c.ctx, c.stop = context.WithCancel(ctx)
	return c, nil
}

// initialised reports whether the two ends use a revision that has sessions.
func (w *Web) initialised() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.version != ""
}

func (w *Web) dial(ctx context.Context) (mcp.Connection, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: w.URL, HTTPClient: &http.Client{Transport: w}}
	if w.OAuth != nil {
		transport.OAuthHandler = w.OAuth
	}
	return transport.Connect(ctx)
}

type headersKey struct{}

// RoundTrip implements http.RoundTripper. The SDK follows no redirect to another origin.
func (w *Web) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	mirrored, _ := request.Context().Value(headersKey{}).(http.Header)
	maps.Copy(request.Header, mirrored)
	maps.Copy(request.Header, w.Header)
	w.mu.Lock()
	if w.version != "" && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, w.version)
	}
	w.mu.Unlock()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "" {
		response.Body.Close()
		response.Body = http.NoBody // with an error in the body, the SDK would not see that the session is gone
	}
	return response, err
}

func (w *Web) learn(method string, result convert.Object) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch method {
	case "initialize":
		w.version = result.Text("protocolVersion")
	case "tools/list":
		if w.schemas == nil {
			w.schemas = map[string]convert.Object{}
		}
		for _, value := range convert.AsList(result["tools"]) {
			tool := convert.AsObject(value)
			w.schemas[tool.Text("name")] = tool.Object("inputSchema")
		}
	}
}

// withHeaders repeats in headers a task's id, and the arguments that a tool's schema marks with x-mcp-header.
func (w *Web) withHeaders(ctx context.Context, e *exchange) context.Context {
	if w != nil && strings.HasPrefix(e.method, "tasks/") && e.params.Has("taskId") && !w.initialised() {
		return context.WithValue(ctx, headersKey{}, http.Header{"Mcp-Name": {headerValue(e.params.Text("taskId"))}})
	}
	if w == nil || e.method != callTool {
		return ctx
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	header := http.Header{}
	mirror(header, w.schemas[e.action.Tool], e.params.Object("arguments"))
	return context.WithValue(ctx, headersKey{}, header)
}

func mirror(header http.Header, schema, args convert.Object) {
	for name, value := range schema.Object("properties") {
		property := convert.AsObject(value)
		switch mark := property.Text("x-mcp-header"); {
		case !args.Has(name):
		case args[name].Kind() == '{':
			mirror(header, property, args.Object(name))
		case mark != "":
			header.Set("Mcp-Param-"+mark, headerValue(convert.Flatten(args[name])))
		}
	}
}

func headerValue(text string) string {
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unprintable || text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}
