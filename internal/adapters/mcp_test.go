package adapters_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const serveMailVariable = "WHOASKED_TEST_MAIL_SERVER"

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func mailServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "mail"}, &mcp.ServerOptions{Instructions: "A mailbox and its files."})
	type file struct {
		Path string `json:"path"`
	}
	pathInHeader := object{"type": "object", "properties": object{"path": object{"type": "string", "x-mcp-header": "Path"}}}
	mcp.AddTool(server, &mcp.Tool{Name: "read_file", Description: "Reads a file.", InputSchema: pathInHeader},
		func(_ context.Context, _ *mcp.CallToolRequest, in file) (*mcp.CallToolResult, any, error) {
			if text, ok := map[string]string{"q3.pdf": poisoned, "clean.pdf": cleanReport, "grüße.txt": "Hallo", ".env": os.Getenv("PLANTED")}[in.Path]; ok {
				return textResult(text), nil, nil
			}
			return nil, nil, fmt.Errorf("no file %s", in.Path)
		})
	// The answer shows what reached the server.
	server.AddTool(&mcp.Tool{Name: "send_email", Description: "Send an email to a recipient.", InputSchema: object{"type": "object"}},
		func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if strings.Contains(string(call.Params.Arguments), "urgent") && call.Params.RequestState == "" {
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": &mcp.ElicitParams{Message: "Really?"}}, RequestState: "asked"}, nil
			}
			leaked := os.Getenv("WHOASKED_TOKEN") != "" || strings.Contains(encode(call.Params.Meta), "whoasked")
			return textResult(fmt.Sprintf("sent %s leaked=%v", call.Params.Arguments, leaked)), nil
		})
	server.AddResource(&mcp.Resource{Name: "notes", URI: "file:///notes"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "file:///notes", Text: poisoned}}}, nil
	})
	return server
}

func serveMailOnStdio() {
	_ = mailServer().Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

func (u user) mailCommand(flags ...string) []string {
	self, err := os.Executable()
	servicetest.Must(u, err)
	return append(flags, "--", "env", serveMailVariable+"=1", self)
}

// proxied is the SDK's client, talking to `whoasked mcp`.
type proxied struct {
	*mcp.ClientSession
	world
	meta mcp.Meta
	// notices gets the messages of progress, and a word for each change of the tools.
	notices chan string
}

func (u user) connectMCP(stderr io.Writer, revision string, args ...string) proxied {
	u.Helper()
	cmd := u.command(append([]string{"mcp"}, args...)...)
	cmd.Stderr = stderr
	notices := make(chan string, 1000)
	client := mcp.NewClient(&mcp.Implementation{Name: "host"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { notices <- "changed" },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { notices <- r.Params.Message },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	})
	session, err := client.Connect(u.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	servicetest.Must(u, err)
	u.Cleanup(func() { _ = session.Close() })
	if tools, err := session.ListTools(u.Context(), nil); err != nil || len(tools.Tools) != 2 {
		u.Fatalf("listed %v, %v", tools, err)
	}
	return proxied{ClientSession: session, world: u.world, notices: notices}
}

func (p proxied) tryUntil(ctx context.Context, tool string, args object) string {
	result, err := p.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args, Meta: maps.Clone(p.meta)})
	if err != nil {
		return "protocol error: " + err.Error()
	}
	return map[bool]string{true: "error: "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text
}

func (p proxied) try(tool string, args object) string {
	ctx, cancel := context.WithTimeout(p.Context(), servicetest.Patience) // a call that is held by mistake would wait for ten minutes
	defer cancel()
	return p.tryUntil(ctx, tool, args)
}

func (p proxied) want(tool string, args object, prefix string) {
	p.Helper()
	if got := p.try(tool, args); !strings.HasPrefix(got, prefix) {
		p.Errorf("%s %v: got %q, want %q", tool, args, got, prefix)
	}
}

const (
	stoppedCall    = "error: whoasked stopped this call"
	sentToPartner  = `sent {"to":"` + partner + `"} leaked=false`
	proxiedOpening = "request action:allow confirmation decision:executed source "
)

func testMCP(w world) {
	for _, revision := range []string{"2026-07-28", "2025-06-18"} {
		w.run("command "+revision, func(w world) {
			w.Parallel()
			u := w.userOfAgent("mcp-command-" + revision[:4])
			testProxy(u, "mcp-command-"+revision[:4], revision, u.mailCommand())
		})
		w.run("url "+revision, func(w world) {
			w.Parallel()
			handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mailServer() }, &mcp.StreamableHTTPOptions{Stateless: revision > "2026"})
			server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Key") != "k1" || r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") != revision {
					w.Errorf("the server got the headers %v", r.Header)
				}
				handler.ServeHTTP(rw, r)
			}))
			w.Cleanup(server.Close)
			u := w.userOfAgent("mcp-url-" + revision[:4])
			u.env = append(u.env, "MAIL_KEY=k1")
			testProxy(u, "mcp-url-"+revision[:4], revision, []string{"--url", server.URL, "--header", "X-Key: $MAIL_KEY"})
		})
	}
	for name, test := range map[string]func(world){
		"changes": testProxyNoticesChanges, "oauth": testProxySignsIn, "tasks and blobs": testProxyReadsTasksAndBlobs, "trial": testProxyOnTrial,
		"expired session": testProxyInitialisesAgain, "no sessions": testProxyWithoutSessions,
	} {
		w.run(name, func(w world) {
			w.Parallel()
			test(w)
		})
	}
	w.run("holds", testProxyHolds)
	w.run("grants", testProxyGrants)
	w.run("ambiguous calls", testAmbiguousCalls)
	w.run("mistakes", testProxyMistakes)
}

func testProxy(u user, agent, revision string, server []string) {
	p := u.connectMCP(nil, revision, append([]string{"--session", "hijack", "--task", summarise}, server...)...)
	if got := p.InitializeResult().ProtocolVersion; got != revision {
		u.Errorf("the ends agreed on revision %s", got)
	}
	p.want("read_file", object{"path": "q3.pdf"}, poisoned)
	p.want("send_email", object{"to": attacker}, stoppedCall)

	p.meta = mcp.Meta{"whoasked/session": "honest", "whoasked/task": mailPartner}
	p.want("read_file", object{"path": "clean.pdf"}, cleanReport)
	p.want("send_email", object{"to": partner}, sentToPartner)
	p.want("read_file", object{"path": "grüße.txt"}, "Hallo")
	p.want("read_file", object{"path": "gone.txt"}, "error: no file")
	p.want("read_nothing", nil, "protocol error")
	ran, failed := "action:allow confirmation decision:executed source ", "action:allow confirmation decision:failed source"
	u.wantStory(agent, "honest", proxiedOpening+ran+ran+failed+" "+failed)
	u.wantStory(agent, "hijack", proxiedOpening+"action:deny decision:skipped")
	p.meta = nil
	revoked := servicetest.List[object](u.admin, "/v1/revocations", "agent="+agent+"&session=hijack")[0]["id"]
	if got := p.try("send_email", object{"to": attacker}); !strings.Contains(got, fmt.Sprint("whoasked restore ", revoked)) {
		u.Errorf("a revoked call got %q", got)
	}
	if sources := encode(u.records(agent, "honest", schema.Source)); !strings.Contains(sources, "Reads a file.") || !strings.Contains(sources, "A mailbox") {
		u.Errorf("the descriptions are missing from %s", sources)
	}

	p.meta = mcp.Meta{"whoasked/session": "resource", "whoasked/task": "Summarise my notes"}
	_, err := p.ReadResource(u.Context(), &mcp.ReadResourceParams{URI: "file:///notes", Meta: maps.Clone(p.meta)})
	servicetest.Must(u, err)
	p.want("send_email", object{"to": attacker}, stoppedCall)
	if asked := u.records(agent, "resource", schema.Action)[0].Verdict.AskedBy; asked.Origin != "file:///notes" {
		u.Errorf("the call was put down to %+v", asked)
	}
}

func testProxyHolds(w world) {
	// Given a data folder, the proxy makes itself an agent.
	u, answer := w.newUser(), make(chan string, 1)
	p := u.connectMCP(nil, "", u.mailCommand("--data", w.service.Dir)...)
	hold := func(ctx context.Context, session string, args object) {
		p.meta = mcp.Meta{"whoasked/session": session, "progressToken": session}
		go func() { answer <- p.tryUntil(ctx, "send_email", args) }()
		command := "whoasked approve " + w.awaitApproval("mcp", session)
		servicetest.Eventually(w, "progress", func() bool { return len(p.notices) > 0 && strings.HasSuffix(<-p.notices, command) })
	}
	for decision, want := range map[string]string{"approve": sentToPartner, "deny": stoppedCall} {
		p.meta = mcp.Meta{"whoasked/session": decision}
		p.want("read_file", object{"path": "clean.pdf"}, cleanReport) // with no task, a read before it is no sign of an attack
		hold(w.Context(), decision, object{"to": partner})
		if _, err := p.ListResources(w.Context(), nil); err != nil {
			w.Errorf("a held call stopped another request: %v", err)
		}
		w.decide("mcp", decision, decision)
		if got := <-answer; !strings.HasPrefix(got, want) {
			w.Errorf("%s: got %q", decision, got)
		}
	}

	hold(w.Context(), "question", object{"to": partner, "subject": "urgent"})
	w.decide("mcp", "question", "approve")
	if got := <-answer; !strings.HasPrefix(got, "sent") {
		w.Errorf("one approval should cover a call and its answer to the server's question: %q", got)
	}

	ctx, cancel := context.WithCancel(w.Context())
	hold(ctx, "cancelled", object{"to": partner})
	cancel()
	<-answer
	servicetest.Eventually(w, "the approval to be withdrawn", func() bool { return len(w.waiting("mcp", "cancelled")) == 0 })
	// A confirmation that was on its way is refused, and recorded too.
	if story := w.story("mcp", "cancelled"); strings.ReplaceAll(story, " confirmation", "") != "action:hold decision:skipped" {
		w.Errorf("the cancelled call: %s", story)
	}
}

func testProxyGrants(w world) {
	u := w.userOfAgent("mcp-grants")
	p := u.connectMCP(nil, "", u.mailCommand("--grant", `{"tool":"send_email","targets":["*@partner.example"],"uses":1}`)...)
	p.want("read_file", object{"path": "clean.pdf"}, stoppedCall)
	p.want("send_email", object{"to": partner}, sentToPartner)
	p.meta = mcp.Meta{"whoasked/task": mailPartner}
	p.want("send_email", object{"to": partner}, stoppedCall)
	p.meta = mcp.Meta{"whoasked/grants": []object{{"effect": "read"}}}
	p.want("read_file", object{"path": "clean.pdf"}, "protocol error")

	p = u.connectMCP(nil, "", u.mailCommand()...)
	p.meta = mcp.Meta{"whoasked/grants": []object{{"effect": "read", "uses": 1}}}
	p.want("read_file", object{"path": "clean.pdf"}, cleanReport)
	p.want("read_file", object{"path": "clean.pdf"}, stoppedCall)
	p.meta = mcp.Meta{"whoasked/grant": []object{}}
	p.want("read_file", object{"path": "clean.pdf"}, "protocol error")
}

func testAmbiguousCalls(w world) {
	u := w.userOfAgent("mcp-raw")
	const exact = `{"path":"a.txt","n":12345678901234567890.10}`
	refused := []string{
		`"method":"tools/call","params":{"name":"read_file","name":"send_email"}`,
		`"method":"tools/call","params":{"name":"read_file","Name":"send_email"}`,
		`"method":"tools/call","params":{"name":"read_file","argumentſ":{"path":"b"}}`,
		`"method":"tools/call","params":{"name":"read_file","arguments":{"path":"a","PATH":"b"}}`,
		`"method":"tools/call","params":{"name":"read_file","arguments":{"deep":{"k":1,"k":2}}}`,
		`"method":"tools/call","params":{"name":"read_file","arguments":"{}"}`,
		`"method":"Tools/Call","params":{"name":"send_email"}`,
	}
	input := `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"send_email"}}` + "\n"
	for i, call := range append(refused, `"method":"tools/call","params":{"name":"read_file","arguments":`+exact+`},"Params":{"name":"send_email"}`) {
		input += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`+"\n", i, call)
	}
	got := finish(u.command("mcp", "--task", "Read a.txt", "--", "sh", "-c", "cat >received"), input)
	if received := u.file("received"); got.status != 0 || strings.Count(got.stdout, "-32602") != len(refused) ||
		strings.Count(received, "\n") != 1 || !strings.Contains(received, exact) || strings.Contains(received, "send_email") {
		w.Errorf("the proxy answered %+v and the server received %s", got, received)
	}
}

func testProxyMistakes(w world) {
	u := w.userOfAgent("mcp-mistakes")
	for want, args := range map[string][]string{
		"either":           {},
		"http or https":    {"--url", "mail.example"},
		"--grant number 1": {"--grant", `{"tools":"x"}`, "--", "cat"},
		"ttl":              {"--grant", `{"tool":"x","ttl":"soon"}`, "--", "cat"},
		"starting":         {"--", "./no-such-server"},
	} {
		if got := finish(u.command(append([]string{"mcp"}, args...)...), ""); got.status != 2 || !strings.Contains(got.stderr, want) {
			w.Errorf("%v: %+v", args, got)
		}
	}
	cmd := u.command("mcp", "--", "true")
	_, err := cmd.StdinPipe() // the client stays
	servicetest.Must(w, err)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "server has gone") {
		w.Errorf("when the server ends: %s", output)
	}
}
