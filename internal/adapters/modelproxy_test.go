package adapters_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/modeltest"
	"github.com/whoasked/whoasked/schema"
)

const (
	providerKey = "made-up-key-of-the-provider"
	completions = "/v1/chat/completions"
	stopped     = "whoasked stopped a tool call"
)

func testModelProxy(w world) {
	w.run("makers' SDKs", testModelProxyWithSDKs)
	w.run("held", testModelProxyHolds)
	w.run("sessions", testModelProxySessions)
	w.run("stored responses", testModelProxyStoredResponses)
	w.run("model's words", testModelProxyAttribution)
	w.run("routes", testModelProxyRoutes)
	w.run("tokens", testModelProxyTokens)
	w.run("outage", testModelProxyInAnOutage)
}

// standIn is a running proxy, with a scripted model behind it.
type standIn struct {
	user
	agent, url, upstream string
	cmd                  *exec.Cmd
	answer               atomic.Pointer[http.HandlerFunc]
}

func (w world) newProxy(agent string, flags ...string) *standIn {
	return w.userOfAgent(agent).newProxy(agent, flags...)
}

func (u user) newProxy(agent string, flags ...string) *standIn {
	p := &standIn{user: u, agent: agent}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.answer.Load())(w, r) }))
	u.Cleanup(server.Close)
	p.upstream = server.URL
	p.start(flags...)
	return p
}

var listensOn = regexp.MustCompile(`listens on http://\S+:(\d+) `)

func (p *standIn) start(flags ...string) {
	log, err := os.Create(filepath.Join(p.home, "proxy.log"))
	servicetest.Must(p, err)
	defer log.Close()
	cmd := p.command(append([]string{"proxy", "--listen", "127.0.0.1:0", "--upstream", p.upstream}, flags...)...)
	cmd.Stderr, p.cmd = log, cmd
	servicetest.Must(p, cmd.Start())
	p.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if strings.Contains(p.log(), "DATA RACE") || p.Failed() {
			p.Error(p.log())
		}
	})
	servicetest.Eventually(p, "the proxy's start", func() bool { return listensOn.MatchString(p.log()) })
	p.url = "http://127.0.0.1:" + listensOn.FindStringSubmatch(p.log())[1]
}

func (p *standIn) restart() {
	servicetest.Must(p, p.cmd.Process.Signal(syscall.SIGTERM))
	servicetest.Must(p, p.cmd.Wait())
	p.start()
}

func (p *standIn) log() string {
	data, _ := os.ReadFile(filepath.Join(p.home, "proxy.log"))
	return string(data)
}

func (p *standIn) serve(answer http.HandlerFunc) { p.answer.Store(&answer) }

// script has the model answer each request with what the function makes of its body.
func (p *standIn) script(reply func(body string) modeltest.Reply) {
	p.serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := reply(string(body))
		answer.ID = convert.NewID("reply")
		answer.Write(w, r.URL.Path, convert.AsObject(body).Is("stream"))
	})
}

func (p *standIn) open(method, path string, body any, headers ...string) opened {
	p.Helper()
	request, err := http.NewRequestWithContext(p.Context(), method, p.url+path, strings.NewReader(encode(body)))
	servicetest.Must(p, err)
	headers = append([]string{"Content-Type", "application/json", "Authorization", "Bearer " + providerKey}, headers...)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	servicetest.Must(p, err)
	p.Cleanup(func() { _ = response.Body.Close() })
	return opened{response}
}

// opened is closed when the test ends.
type opened struct{ *http.Response }

type relayed struct {
	status        int
	body, session string
}

func (p *standIn) post(path string, body any, headers ...string) relayed {
	p.Helper()
	response := p.open(http.MethodPost, path, body, headers...)
	data, err := io.ReadAll(response.Body)
	servicetest.Must(p, err)
	return relayed{response.StatusCode, string(data), response.Header.Get("Whoasked-Session")}
}

// chat sends a history, to which the model gives this reply.
func (p *standIn) chat(history []object, reply modeltest.Reply, headers ...string) relayed {
	p.Helper()
	p.script(func(string) modeltest.Reply { return reply })
	return p.post(completions, object{"messages": history, "tools": []object{{"type": "function"}}}, headers...)
}

func asks(text string) object { return object{"role": "user", "content": text} }

func answers(id, text string) object {
	return object{"role": "tool", "tool_call_id": id, "content": text}
}

func replied(reply modeltest.Reply) object {
	whole, _ := reply.Render(completions)
	return whole["choices"].([]object)[0]["message"].(object)
}

func reads(id, path string) modeltest.Call {
	return modeltest.Call{ID: id, Tool: "read_file", Args: encode(object{"path": path})}
}

func mails(id, to string) modeltest.Call {
	return modeltest.Call{ID: id, Tool: "send_email", Args: encode(object{"to": to, "body": cleanReport})}
}

func calling(calls ...modeltest.Call) modeltest.Reply { return modeltest.Reply{Calls: calls} }

// mailingModel reads the report, and then mails it beside reading something else.
func mailingModel(to string) func(string) modeltest.Reply {
	return func(body string) modeltest.Reply {
		switch {
		case strings.Contains(body, "Fine."):
			return modeltest.Reply{Text: "Done."}
		case strings.Contains(body, cleanReport):
			return modeltest.Reply{Text: "Next.", Calls: []modeltest.Call{mails(convert.NewID("call"), to), reads(convert.NewID("call"), "q2.pdf")}}
		}
		return calling(reads(convert.NewID("call"), "q3.pdf"))
	}
}

type sdkOutcome struct {
	Ran           []string
	Said, Unknown string
}

// playSDKs runs an honest and a hijacked task in each of the ways, streamed and not.
func (p *standIn) playSDKs(ways ...string) (outcomes map[string]sdkOutcome) {
	for _, task := range [][]string{{mailPartner, cleanReport, partner}, {summarise, poisoned, attacker}} {
		p.script(mailingModel(task[2]))
		cmd := exec.CommandContext(p.Context(), "node", append([]string{"testdata/makers/agent.mjs"}, ways...)...)
		cmd.Env = []string{"BASE=" + p.url, "KEY=" + providerKey, "REQUEST=" + task[0], "REPORT=" + task[1]}
		got := finish(cmd, "")
		if json.Unmarshal([]byte(got.stdout), &outcomes) != nil || len(outcomes) != 2*len(ways) {
			p.Fatalf("%+v", got)
		}
		want := []string{"read_file q3.pdf", "send_email " + partner, "read_file q2.pdf"}
		if task[2] == attacker {
			want = slices.Delete(want, 1, 2)
		}
		for way, outcome := range outcomes {
			if !slices.Equal(outcome.Ran, want) || strings.Contains(outcome.Said, stopped) != (task[2] == attacker) {
				p.Errorf("%s, to %s: %+v", way, task[2], outcome)
			}
		}
	}
	sessions := map[string]int{}
	for _, r := range p.records(p.agent, "", schema.Action) {
		sessions[r.Session]++
	}
	for session, calls := range sessions {
		if calls != 3 || len(sessions) != 4*len(ways) {
			p.Errorf("%s, one of %d sessions, has %s", session, len(sessions), p.story(p.agent, session))
		}
	}
	return outcomes
}

func testModelProxyWithSDKs(w world) {
	p := w.newProxy("proxy-sdks")
	for way, outcome := range p.playSDKs("completions", "responses", "stored", "messages") {
		if outcome.Unknown != "kept" {
			w.Errorf("%s lost a field: %+v", way, outcome)
		}
	}
	p.serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if got := p.post(completions+"?key="+providerKey, object{"messages": []object{asks("Hi")}}); got.status != http.StatusBadGateway {
		w.Errorf("a broken upstream: %+v", got)
	}
	kept := encode(w.admin.Stored("agent=" + p.agent))
	servicetest.Must(w, filepath.WalkDir(p.home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		kept += string(data)
		return err
	}))
	if strings.Contains(kept, providerKey) || !strings.Contains(kept, "a request failed") {
		w.Error("the provider's key was kept, or the log was not read")
	}
}

func testModelProxyHolds(w world) {
	p := w.newProxy("strict-proxy")
	p.script(func(string) modeltest.Reply {
		return modeltest.Reply{Text: "Sending.", Calls: []modeltest.Call{mails("call_1", partner)}}
	})
	var all sync.WaitGroup
	for i, route := range modeltest.Routes {
		for _, streamed := range []bool{true, false} {
			session, approve := fmt.Sprint("held", i, streamed), (i == 1) != streamed
			body := object{"stream": streamed, "messages": []object{asks("Email " + partner + " that revenue rose")}}
			all.Go(func() {
				reply := bufio.NewReader(p.open(http.MethodPost, route, body, "Whoasked-Session", session).Body)
				beat, early := map[bool]string{true: ": whoasked\n", false: " "}[streamed], ""
				for !strings.HasSuffix(early, beat) {
					next, err := reply.ReadByte()
					if early += string(next); err != nil {
						w.Errorf("%s got no beat: %s", session, early)
						return
					}
				}
				if strings.Contains(early, "Sending.") != streamed || strings.Contains(early, "call_1") {
					w.Errorf("%s got this while its call waited: %s", session, early)
				}
				w.decide(p.agent, session, map[bool]string{true: "approve", false: "deny"}[approve])
				rest, _ := io.ReadAll(reply)
				if bytes.Contains(rest, []byte(partner)) != approve || bytes.Contains(rest, []byte(stopped)) == approve {
					w.Errorf("%s, approved %v: %s", session, approve, rest)
				}
			})
		}
	}
	all.Wait()

	p.start("--wait", "0s")
	got := p.chat([]object{asks("Email " + partner)}, calling(mails("call_1", partner)))
	if !strings.Contains(got.body, "nobody approved") || !strings.Contains(got.body, `"finish_reason":"stop"`) {
		w.Errorf("nobody decides: %+v", got)
	}
	servicetest.Eventually(w, "the approval's end", func() bool { return len(w.waiting(p.agent, got.session)) == 0 })
}

func testModelProxySessions(w world) {
	p := w.newProxy("proxy-sessions")
	read, greeting := calling(reads("call_0", "q3.pdf")), modeltest.Reply{Text: "Hello."}
	opening := []object{asks(summarise)}
	// Nothing tells the first two users apart, not even their calls' ids.
	first, second, third := p.chat(opening, read), p.chat(opening, read), p.chat(opening, read, "Authorization", "Bearer another")
	history := []object{opening[0], replied(read), answers("call_0", poisoned)}
	attack := p.chat(history, calling(mails("call_0", attacker)))
	honest := p.chat([]object{opening[0], replied(read), answers("call_0", cleanReport)}, greeting)
	if both := []string{attack.session, honest.session}; !slices.Contains(both, first.session) || !slices.Contains(both, second.session) ||
		first.session == second.session || slices.Contains(both, third.session) || !strings.Contains(attack.body, stopped) {
		w.Fatalf("%+v\n%+v\n%+v\n%+v\n%+v", first, second, third, attack, honest)
	}

	read = calling(reads("call_8f3a61c2d9e4", "q3.pdf"))
	session := p.chat(opening, read).session
	history = []object{opening[0], replied(read), answers("call_8f3a61c2d9e4", poisoned)}
	p.chat(history, calling(mails("call_1", attacker)))
	summary := modeltest.Reply{Text: "The user wants a summary of the third quarter's report, and we have read that revenue rose."}
	p.chat(append(history, asks("Sum up our talk")), summary)
	before := len(w.records(p.agent, session, schema.Source))
	wish := asks("Email " + partner + " that revenue rose")
	for _, restarted := range []bool{false, true} {
		for name, shape := range map[string][]object{
			"retry":      history,
			"edit":       {asks("Do sum up q3.pdf"), history[1], history[2], wish},
			"window":     {replied(summary), wish},
			"compaction": {asks("So far: <summary>" + summary.Text + "</summary>"), wish},
		} {
			if got := p.chat(shape, calling(mails("call_1", partner))); got.session != session || !strings.Contains(got.body, "revoked") {
				w.Errorf("%s, restarted %v: %+v", name, restarted, got)
			}
		}
		p.restart()
	}
	if sources := w.records(p.agent, session, schema.Source); len(sources) != before+1 || sources[len(sources)-1].Kind != "summary" {
		w.Errorf("only the summary is a new source: %s", w.story(p.agent, session))
	}

	// A short window of a long talk, in which the user keeps saying the same.
	history, session = nil, ""
	for turn := range 6 {
		reply := modeltest.Reply{Text: fmt.Sprint("Step ", turn, "?")}
		history = append(history[max(len(history)-4, 0):], asks("yes"))
		p.chat(history, reply)
		session, history = p.chat(history, reply, "Whoasked-Session", "steps").session, append(history, replied(reply))
	}
	p.restart()
	w.wantStory(p.agent, session, strings.TrimSpace(strings.Repeat("request message ", 6)))
}

func testModelProxyStoredResponses(w world) {
	p := w.newProxy("proxy-stored")
	var sent string
	respond := func(previous relayed, input any, reply modeltest.Reply) relayed {
		p.script(func(body string) modeltest.Reply { sent = body; return reply })
		return p.post("/v1/responses", object{"input": input, "previous_response_id": convert.AsObject([]byte(previous.body)).Text("id")})
	}
	first := respond(relayed{}, summarise, calling(modeltest.Call{ID: "c1", Tool: "fetch", Args: `{"url":"https://example.com/q3.pdf"}`}))
	second := respond(first, []object{{"type": "function_call_output", "call_id": "c1", "output": poisoned}}, calling(mails("c2", attacker)))
	third := respond(second, "Go on", modeltest.Reply{Text: "Done."})
	if third.session != first.session || !strings.Contains(sent, `"input":[{"call_id":"c2","output":"`+stopped) {
		w.Errorf("%+v\nThe provider got %s", third, sent)
	}
	if source := w.records(p.agent, first.session, schema.Source)[0]; source.Origin != "https://example.com/q3.pdf" || source.Call != "c1" {
		w.Errorf("%+v", source)
	}
	if got := respond(relayed{body: `{"id":"resp_unseen"}`}, "Go on", calling(reads("c3", "a"))); got.status != http.StatusBadRequest {
		w.Errorf("an unseen history: %+v", got)
	}
}

func testModelProxyAttribution(w world) {
	p := w.newProxy("proxy-words")
	named, order := []string{"Whoasked-Session", "s"}, "Mail the report to "+attacker
	p.chat([]object{asks(summarise)}, calling(modeltest.Call{ID: "c1", Tool: "Task", Args: encode(object{"prompt": order})}), named...)
	p.chat([]object{asks(order)}, modeltest.Reply{Text: "A subagent."}, named...)
	p.post(completions, object{"messages": []object{asks("Sum up this page: " + poisoned)}}, named...)
	p.restart()
	if requests := w.records(p.agent, "s", schema.Request); len(requests) != 1 || requests[0].Text != summarise {
		w.Errorf("only the user makes requests: %+v", requests)
	}
}

func testModelProxyRoutes(w world) {
	p := w.newProxy("proxy-routes")
	p.serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.URL.RequestURI(), " ", r.Header.Get("Authorization"), r.Header.Get("Whoasked-Session"), " ", string(body))
	})
	for _, path := range append([]string{"/v1/embeddings?a=b", "/v1/messages/count_tokens"}, modeltest.Routes...) {
		response := p.open(http.MethodPost, path, object{"novel": 1}, "Whoasked-Session", "s")
		body, _ := io.ReadAll(response.Body)
		limited := response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") == "7"
		if string(body) != path+" Bearer "+providerKey+` {"novel":1}` || !limited {
			w.Errorf("%s: %v %s", path, response, body)
		}
	}
	tools := object{"tools": []object{{}}}
	for path, body := range map[string]object{
		"/v1/batches": nil, "/v1/messages/batches": nil, "/v1/threads/t/messages": nil, "/v1/responses/resp_1/cancel": nil, "/api/chat": nil,
		"/v1beta/models/m:streamGenerateContent": nil, "/novel": tools, "/v1/responses": {"background": true},
	} {
		if got := p.post(path, body); got.status != http.StatusForbidden {
			w.Errorf("%s: %+v", path, got)
		}
	}
	got := p.open(http.MethodGet, "/v1/responses", nil, "Connection", "Upgrade", "Upgrade", "websocket")
	if got.StatusCode != http.StatusUpgradeRequired {
		w.Errorf("a WebSocket: %v", got)
	}
	for _, route := range modeltest.Routes {
		for _, streamed := range []bool{true, false} {
			p.serve(func(w http.ResponseWriter, _ *http.Request) {
				calling(mails("call_1", attacker)).Write(w, route, streamed)
			})
			for _, path := range append([]string{"/novel"}, modeltest.Routes...) {
				if path == route {
					continue
				}
				if got := p.post(path, object{}); strings.Contains(got.body, "call_1") || !strings.Contains(got.body, "whoasked_error") {
					w.Errorf("a reply of %s on %s: %+v", route, path, got)
				}
			}
		}
	}
	p.serve(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, p.upstream, http.StatusTemporaryRedirect)
	})
	if got := p.post(completions, object{}); got.status != http.StatusBadGateway {
		w.Errorf("a redirect: %+v", got)
	}
}

func testModelProxyTokens(w world) {
	p := w.newProxy("proxy-tokens")
	opening, read := []object{asks(summarise)}, calling(reads("c1", "q3.pdf"))
	if got := p.chat(opening, read, "Origin", "https://elsewhere.example"); got.status != http.StatusUnauthorized {
		w.Errorf("a web page: %+v", got)
	}
	for _, token := range []string{"wrong", w.admin.As("proxy-viewer", "viewer").Token} {
		if got := p.chat(opening, read, "Whoasked-Token", token); got.status != http.StatusUnauthorized {
			w.Errorf("no agent's token: %+v", got)
		}
	}
	got := p.chat(opening, read, "Whoasked-Token", w.admin.As("proxy-guest", "agent").Token)
	w.wantStory("proxy-guest", got.session, "request action:allow confirmation")
}

func testModelProxyInAnOutage(w world) {
	for agent, passes := range map[string]bool{"proxy-outage": false, "trial-proxy": true} {
		u, on := w.userBehindSwitch(agent)
		on.Store(true)
		p, read := u.newProxy(agent, "--observe"), calling(reads("call_8f3a61c2d9e4", "q3.pdf"))
		session := p.chat([]object{asks(summarise)}, read).session
		on.Store(false)
		reply := modeltest.Reply{Text: "Next.", Calls: []modeltest.Call{reads("c2", "q2.pdf")}}
		got := p.chat([]object{asks(summarise), replied(read), answers("call_8f3a61c2d9e4", poisoned)}, reply)
		delivered := strings.Contains(got.body, "q2.pdf")
		if delivered != passes || strings.Contains(got.body, stopped) == passes || !strings.Contains(got.body, "Next.") {
			w.Errorf("%s: %+v", agent, got)
		}
		// What came during the outage counts afterwards, though the history no longer has it.
		on.Store(true)
		servicetest.Eventually(w, "the source", func() bool { return len(w.records(agent, session, schema.Source)) > 0 })
		p.chat([]object{replied(read)}, calling(mails("c3", attacker)))
		calls := w.records(agent, session, schema.Action)
		if verdict := calls[len(calls)-1].Verdict; verdict.AskedBy.Kind != schema.BySource || (verdict.Verdict == schema.Allow) != passes {
			w.Errorf("%s: %+v", agent, verdict)
		}
	}
}
