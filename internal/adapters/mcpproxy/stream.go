package mcpproxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whoasked/whoasked/internal/retry"
)

// listen keeps the GET stream open, on which a server with sessions sends what answers no request.
// The SDK opens it only for a client of its own.
func (w *Web) listen(ctx context.Context, session string, handle func(context.Context, jsonrpc.Message)) {
	lastEvent := ""
	_ = retry.Do(ctx, 200*time.Millisecond, 10*time.Second, func() error {
		response, err := w.get(ctx, session, lastEvent)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		switch status := response.StatusCode; {
		case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusConflict, status == http.StatusUnauthorized:
			return errors.New(response.Status)
		case status != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
			return nil // the server offers no such stream
		}
		return readEvents(response.Body, func(id, data string) {
			lastEvent = cmp.Or(id, lastEvent)
			if message, err := jsonrpc.DecodeMessage([]byte(data)); err == nil {
				handle(ctx, message)
			}
		})
	})
}

func (w *Web) get(ctx context.Context, session, lastEvent string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.URL, nil)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"Accept": "text/event-stream", "Mcp-Session-Id": session, "Last-Event-ID": lastEvent} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if w.OAuth != nil {
		if err := w.OAuth.sign(request); err != nil {
			return nil, err
		}
	}
	return w.RoundTrip(request) // which follows no redirect, so the headers stay with this server
}

// readEvents reads server-sent events until the stream breaks, and so always returns an error.
func readEvents(stream io.Reader, handle func(id, data string)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, mcp.DefaultMaxEventSize)
	var id string
	var data strings.Builder
	for lines.Scan() && data.Len() <= mcp.DefaultMaxEventSize {
		field, value, _ := strings.Cut(lines.Text(), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case lines.Text() == "":
			handle(id, data.String())
			data.Reset()
		case field == "id":
			id = value
		case field == "data":
			data.WriteString(value + "\n")
		}
	}
	return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}
