package mcpproxy

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"sync"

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
	return http.DefaultTransport.RoundTrip(request)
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

// withHeaders repeats in headers the arguments that a tool's schema marks with x-mcp-header.
func (w *Web) withHeaders(ctx context.Context, e *exchange) context.Context {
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
			text := convert.Flatten(args[name])
			if text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
				text = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
			}
			header.Set("Mcp-Param-"+mark, text)
		}
	}
}
