package modelproxy

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
)

// Routes are known by how their paths end, since gateways and clouds put their own names in front.
var (
	readRoutes = lazily(`/(chat/completions|responses|responses/compact|messages)$`)
	// unreadRoutes hand out replies later, or in another format.
	unreadRoutes = lazily(`/(batches|threads|realtime|conversations|interactions)(/|$)|/(responses|chat/completions)/.|` +
		`generatecontent$|rawpredict$|/(converse|invoke)[\w-]*$|/api/chat$`)
	// countingRoutes take a whole request with its tools, and answer with a number.
	countingRoutes = lazily(`/(count_tokens|input_tokens|token_counter)$|:counttokens$`)
)

// lazily keeps the work out of the start of every hook.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const readsOnly = "; the proxy reads only Chat Completions, Responses and Messages, and passes no tool call unjudged"

// route returns what is to be done with the upstream's answer.
func (p *proxy) route(r *http.Request, from *caller) (inspect func(*http.Response) error, err error) {
	name := path.Clean("/" + strings.ToLower(r.URL.Path))
	api := readRoutes().FindStringSubmatch(name)
	read := api != nil && r.Method == http.MethodPost && !strings.Contains(name, "/threads/")
	harmless := countingRoutes().MatchString(name) || r.Method == http.MethodDelete || r.Method == http.MethodOptions
	switch {
	case r.Header.Get("Upgrade") != "":
		return nil, &refusal{http.StatusUpgradeRequired, "use HTTP in place of a WebSocket" + readsOnly}
	case strings.Contains(r.URL.Path+"/", "/../"): // it would leave the upstream's path
		return nil, &refusal{http.StatusBadRequest, `the path must not have ".."`}
	case harmless:
		return p.screen, nil
	case !read && unreadRoutes().MatchString(name):
		return nil, &refusal{http.StatusForbidden, "this route can return tool calls" + readsOnly}
	case !read && !strings.Contains(r.Header.Get("Content-Type"), "json"):
		return p.screen, nil
	}
	data, err := readBody(r)
	if err != nil {
		return nil, err
	}
	body := convert.AsObject(data)
	if !read {
		if offersTools(body) {
			return nil, &refusal{http.StatusForbidden, "this request offers tools on an unknown route" + readsOnly}
		}
		setBody(r, data)
		return p.screen, nil
	}
	if body == nil || !jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, &refusal{http.StatusBadRequest, "the request must be a JSON object without duplicate keys"}
	}
	t, err := p.newTurn(r, from, body)
	if err != nil {
		return nil, err
	}
	switch api[1] {
	case "chat/completions":
		t.format = wire.Completions(t)
	case "messages":
		t.format = wire.Messages(t)
	default:
		t.format = wire.Responses(t, t.owe)
		if mended := wire.MendInput(body, t.owed(body.Text("previous_response_id"))); mended != nil {
			data = mended
		}
	}
	setBody(r, data)
	return t.inspect, nil
}

func offersTools(body convert.Object) bool {
	for _, item := range convert.AsList(body["input"]) {
		if bytes.Contains(item, []byte(`"additional_tools"`)) { // Codex's way
			return true
		}
	}
	return len(convert.AsList(body.First("tools", "functions"))) > 0 || body.Has("toolConfig")
}

func readBody(r *http.Request) (data []byte, err error) {
	var body io.Reader = r.Body
	switch r.Header.Get("Content-Encoding") {
	case "", "identity":
	case "gzip":
		body, err = gzip.NewReader(body)
	case "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(wire.MaxBytes)); err == nil {
			defer decoder.Close()
			body = decoder
		}
	default:
		return nil, &refusal{http.StatusUnsupportedMediaType, "the request may be compressed only with gzip or zstd"}
	}
	if err == nil {
		data, err = wire.ReadAll(body)
	}
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return nil, &refusal{http.StatusRequestEntityTooLarge, "the request is larger than 64 MiB"}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, "the request's body cannot be read"}
	}
	return data, nil
}

func setBody(r *http.Request, data []byte) {
	r.Header.Del("Content-Encoding")
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(data)), int64(len(data)), nil
}
