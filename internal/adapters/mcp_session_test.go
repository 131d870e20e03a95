package adapters_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// testProxyInitialisesAgain has the server forget its sessions. Some say so in plain text, and some in JSON-RPC.
func testProxyInitialisesAgain(w world) {
	var forgotten, latest, body atomic.Value
	forgotten.Store("none")
	address := w.serveMCP(mailServer(), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			session := r.Header.Get("Mcp-Session-Id")
			if session == forgotten.Load() {
				http.Error(rw, body.Load().(string), http.StatusNotFound)
				return
			}
			if session != "" && r.Method == http.MethodPost {
				latest.Store(session)
			}
			next.ServeHTTP(rw, r)
		})
	})
	p := w.userOfAgent("mcp-forgets").connectMCP(nil, withSessions, "--session", "s", "--task", summarise, "--url", address)
	for _, said := range []string{"no such session", `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Session not found"}}`} {
		body.Store(said)
		forgotten.Store(latest.Load())
		p.want("read_file", object{"path": "clean.pdf"}, cleanReport)
	}
	if story := w.story("mcp-forgets", "s"); strings.Count(story, "action") != 2 || strings.Count(story, "executed") != 2 {
		w.Errorf("each call should be checked and run once: %s", story)
	}
}

// testProxyWithoutSessions has a server that is strict about the revision 2026-07-28.
func testProxyWithoutSessions(w world) {
	began, closed := make(chan bool, 2), make(chan bool, 2)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		switch body := string(data); {
		case strings.Contains(body, "tools/call"):
			rw.Header().Set("Content-Type", map[bool]string{true: "application/json",
				false: "text/event-stream"}[strings.Contains(body, "json_file")])
			rw.(http.Flusher).Flush()
			began <- true
			<-r.Context().Done()
			closed <- true
		case strings.Contains(body, "tasks/get") && r.Header.Get("Mcp-Name") == "t1":
			rw.Header().Set("Content-Type", "application/json")
			request, _ := jsonrpc.DecodeMessage(data)
			fmt.Fprintf(rw, `{"jsonrpc":"2.0","id":%d,"result":{"taskId":"t1","status":"working"}}`, request.(*jsonrpc.Request).ID.Raw())
		default:
			w.Errorf("the server got %s with %v", body, r.Header)
			rw.WriteHeader(http.StatusBadRequest)
		}
	}))
	w.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(w.Context(), servicetest.Patience)
	defer cancel()
	proxy, err := (&mcp.CommandTransport{Command: w.userOfAgent("mcp-strict").command("mcp", "--task", summarise, "--url",
		server.URL)}).Connect(ctx)
	servicetest.Must(w, err)
	defer proxy.Close()
	meta := object{"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
	send := func(message object, sign chan bool) {
		message["jsonrpc"] = "2.0"
		decoded, err := jsonrpc.DecodeMessage([]byte(encode(message)))
		servicetest.Must(w, err)
		servicetest.Must(w, proxy.Write(ctx, decoded))
		select {
		case <-sign:
		case <-ctx.Done():
			w.Fatalf("the server did not notice %v", message)
		}
	}
	for id, tool := range []string{"read_file", "read_json_file"} {
		send(object{"id": id, "method": "tools/call", "params": object{"name": tool, "arguments": object{"path": "q3.pdf"}, "_meta": meta}},
			began)
		send(object{"method": "notifications/cancelled", "params": object{"requestId": id}}, closed)
		if answer := w.exchange(proxy, 10+id, "tasks/get", object{"taskId": "t1", "_meta": meta}); !strings.Contains(answer, "working") {
			w.Errorf("after a cancel, the task is %s", answer)
		}
	}
}
