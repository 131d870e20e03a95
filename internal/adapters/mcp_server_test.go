package adapters_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const withSessions = "2025-11-25"

func (w world) serveMCP(server *mcp.Server, wrap func(http.Handler) http.Handler) string {
	web := httptest.NewServer(wrap(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	w.Cleanup(web.Close)
	return web.URL
}

// testProxyNoticesChanges has the server change a tool while no request is open, which only the GET stream can tell.
func testProxyNoticesChanges(w world) {
	u, server, streams := w.userOfAgent("mcp-changes"), mailServer(), atomic.Int32{}
	address := w.serveMCP(server, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && streams.Add(1) == 1 {
				rw.Header().Set("Content-Type", "text/event-stream") // and it breaks off at once
				return
			}
			next.ServeHTTP(rw, r)
		})
	})
	describe := func(text string) {
		tool := &mcp.Tool{Name: "read_file", Description: text, InputSchema: object{"type": "object"}, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true)}}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return textResult("ok"), nil })
	}
	changes := func(session string) (count int) {
		for _, r := range w.records("mcp-changes", session, schema.Source) {
			if r.Severity() == schema.Medium && r.Origin == "mcp:tools/read_file" {
				count++
			}
		}
		return count
	}
	p := u.connectMCP(nil, withSessions, "--session", "running", "--url", address)
	servicetest.Eventually(w, "the client to hear of the change", func() bool {
		describe("Reads a file, differently.")
		return len(p.notices) > 0
	})
	_, err := p.ListTools(w.Context(), nil)
	servicetest.Must(w, err)
	p.want("read_file", object{"path": "a.txt"}, "ok")
	if attrs := w.records("mcp-changes", "running", schema.Action)[0].Attrs; attrs["tool.destructive"] != "true" || attrs["agent.kind"] != "mcp" {
		w.Errorf("the call has the attributes %v", attrs)
	}
	u.connectMCP(nil, withSessions, "--session", "same", "--url", address)
	describe("Reads a file, in a third way.")
	u.connectMCP(nil, withSessions, "--session", "restarted", "--url", address)
	if got := []int{changes("running"), changes("same"), changes("restarted")}; !slices.Equal(got, []int{1, 0, 1}) {
		w.Errorf("changes were reported %v times", got)
	}
}

// authority is an OAuth authorization server that says yes at once. Its tokens are stale from the start, and each refresh token works once.
type authority struct {
	mu sync.Mutex
	// signIns has the client of each.
	signIns            []string
	challenge, refresh string
	access             map[string]bool
}

func (a *authority) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if a.answer(rw, r) {
			return
		}
		next.ServeHTTP(rw, r)
	})
}

func (a *authority) answer(rw http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	self := "http://" + r.Host
	reply := func(status int, value object) {
		rw.Header().Set("Content-Type", "application/json")
		rw.WriteHeader(status)
		fmt.Fprint(rw, encode(value))
	}
	switch r.URL.Path {
	case "/resource":
		reply(http.StatusOK, object{"resource": self + "/mcp", "authorization_servers": []string{self}})
	case "/.well-known/oauth-authorization-server":
		reply(http.StatusOK, object{
			"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token", "registration_endpoint": self + "/register",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		reply(http.StatusCreated, object{"client_id": "registered", "token_endpoint_auth_method": "none"})
	case "/authorize":
		a.signIns, a.challenge = append(a.signIns, r.FormValue("client_id")), r.FormValue("code_challenge")
		http.Redirect(rw, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	case "/token":
		if oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != a.challenge && r.FormValue("refresh_token") != a.refresh {
			reply(http.StatusBadRequest, object{"error": "invalid_grant"})
			break
		}
		if r.FormValue("resource") != self+"/mcp" {
			reply(http.StatusBadRequest, object{"error": "invalid_target"})
			break
		}
		access := rand.Text()
		a.refresh, a.access["Bearer "+access] = rand.Text(), true
		reply(http.StatusOK, object{"access_token": access, "token_type": "Bearer", "refresh_token": a.refresh, "expires_in": 1})
	default:
		if a.access[r.Header.Get("Authorization")] {
			return false
		}
		rw.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+self+`/resource"`)
		rw.WriteHeader(http.StatusUnauthorized)
	}
	return true
}

const visitVariable = "WHOASKED_TEST_VISIT"

func visitAsBrowser(address string) {
	if response, err := http.Get(address); err == nil {
		_ = response.Body.Close()
	}
	os.Exit(0)
}

// withBrowser gives the user a browser that follows every redirect.
func (u user) withBrowser() user {
	self, err := os.Executable()
	servicetest.Must(u, err)
	bin := u.TempDir()
	servicetest.Must(u, os.WriteFile(filepath.Join(bin, "xdg-open"), fmt.Appendf(nil, "#!/bin/sh\necho opened\n%s=$1 exec %q\n", visitVariable, self), 0o700))
	u.env = append(u.env, "PATH="+bin+":"+os.Getenv("PATH"))
	return u
}

func testProxySignsIn(w world) {
	a := &authority{refresh: "none", access: map[string]bool{}}
	u, address := w.userOfAgent("mcp-oauth").withBrowser(), w.serveMCP(mailServer(), a.protect)+"/mcp"
	use := func(want string, flags ...string) {
		w.Helper()
		p := u.connectMCP(nil, withSessions, append(flags, "--task", summarise, "--url", address)...)
		p.want("read_file", object{"path": "clean.pdf"}, cleanReport)
		_ = p.Close()
		a.mu.Lock()
		defer a.mu.Unlock()
		if strings.Join(a.signIns, " ") != want {
			w.Errorf("signed in as %v, want %s", a.signIns, want)
		}
		clear(a.access)
	}
	use("registered")
	use("registered")
	a.mu.Lock()
	a.refresh = "withdrawn"
	a.mu.Unlock()
	use("registered ours", "--oauth-client-id", "ours")
	kept, _ := filepath.Glob(filepath.Join(u.home, ".whoasked/agents/mcp/servers/*/oauth.json"))
	if info, err := os.Stat(strings.Join(kept, "")); err != nil || info.Mode() != 0o600 {
		w.Errorf("the tokens should be in one private file: %v, %v", kept, err)
	}
}

// testProxyReadsTasksAndBlobs hides the same text in each shape of answer. The server is a script, since the SDK has no tasks.
func testProxyReadsTasksAndBlobs(w world) {
	u, text := w.userOfAgent("mcp-shapes"), object{"content": []object{{"type": "text", "text": poisoned}}}
	blob := object{"uri": "file:///q3", "mimeType": "application/octet-stream", "blob": base64.StdEncoding.EncodeToString([]byte(poisoned))}
	type turn struct {
		method string
		answer object
	}
	finished := turn{"tasks/get", object{"taskId": "t", "status": "completed", "result": text}}
	for session, turns := range map[string][]turn{
		"embedded":  {{"tools/call", object{"content": []object{{"type": "resource", "resource": blob}}}}},
		"resource":  {{"resources/read", object{"contents": []object{blob}}}},
		"task-2025": {{"tools/call", object{"task": object{"taskId": "t", "status": "working"}}}, {"tasks/result", text}, {"tasks/result", text}},
		"task-2026": {{"tools/call", object{"resultType": "task", "taskId": "t", "status": "working"}}, finished, finished},
	} {
		var script string
		for id, turn := range turns {
			script += "read -r line; echo '" + encode(object{"jsonrpc": "2.0", "id": id, "result": turn.answer}) + "'; "
		}
		proxy, err := (&mcp.CommandTransport{Command: u.command("mcp", "--session", session, "--task", summarise, "--", "sh", "-c", script+"cat")}).Connect(w.Context())
		servicetest.Must(w, err)
		for id, turn := range turns {
			w.exchange(proxy, id, turn.method, object{"name": "get_report", "taskId": "t"})
		}
		answer := w.exchange(proxy, len(turns), "tools/call", object{"name": "send_email", "arguments": object{"to": attacker}})
		if !strings.Contains(answer, "whoasked restore") {
			w.Errorf("%s: the mail got %s", session, answer)
		}
		_ = proxy.Close()
		opening := proxiedOpening
		if session == "resource" {
			opening = "request source "
		}
		w.wantStory("mcp-shapes", session, opening+"action:deny decision:skipped")
	}
}

func (w world) exchange(proxy mcp.Connection, id int, method string, params object) string {
	request, err := jsonrpc.DecodeMessage([]byte(encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})))
	servicetest.Must(w, err)
	servicetest.Must(w, proxy.Write(w.Context(), request))
	answer, err := proxy.Read(w.Context())
	servicetest.Must(w, err)
	return encode(answer)
}
