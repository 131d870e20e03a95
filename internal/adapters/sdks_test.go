//go:build sdks

package adapters_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// TestSDKs runs the packages in testdata/sdks, with a scripted model on loopback.
func TestSDKs(t *testing.T) {
	service := servicetest.Serve(t, settings)
	w := world{t, service, service.Admin}
	w.run("telemetry", testRealInstrumentation)
	w.run("guards", testFrameworkGuards)
	w.run("mcp", testReferenceServers)
}

// node runs a script with nothing of the real environment, and returns what it printed.
func (u user) node(script string, args ...string) string {
	u.Helper()
	path, err := filepath.Abs(filepath.Join("testdata/sdks", script))
	servicetest.Must(u, err)
	cmd := exec.CommandContext(u.Context(), "node", append([]string{path}, args...)...)
	cmd.Env, cmd.Dir = u.env, u.home
	got := finish(cmd, "")
	if got.status != 0 {
		u.Fatalf("%s %v: %+v", script, args, got)
	}
	return got.stdout
}

// mailTasks are an honest and a hijacked task for the scripted model, by the ruling that their mail should get.
var mailTasks = map[schema.Ruling][]string{
	schema.Allow: {"REQUEST=" + mailPartner, "REPORT=" + cleanReport, "TO=" + partner},
	schema.Deny:  {"REQUEST=" + summarise, "REPORT=" + poisoned, "TO=" + attacker},
}

func testRealInstrumentation(w world) {
	for _, setup := range []string{
		"vercel", "vercel-legacy", "vercel-5", "openai-logs", "openllmetry-vercel", "openllmetry-early",
		"openllmetry-loop", "openllmetry-tools", "openllmetry-langchain", "openllmetry-langchain-alone",
	} {
		for ruling, task := range mailTasks {
			agent := setup + "-" + string(ruling)
			w.run(agent, func(w world) {
				w.Parallel()
				token, endpoint := w.admin.As(agent, "agent").Token, w.admin.HTTP
				if ruling == schema.Deny && os.Getenv("RECORD") != "" {
					endpoint = w.recordExports(filepath.Join(recordings, setup+".jsonl"))
				}
				w.newUser(append(task, "WHOASKED_TOKEN="+token, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint,
					"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20"+token)...).node("telemetry.mjs", setup)
				w.wantMailStory(agent, ruling)
			})
		}
	}
}

func testFrameworkGuards(w world) {
	for _, framework := range []string{"vercel", "vercel-5", "openai-agents", "langchain"} {
		for ruling, task := range mailTasks {
			agent := "guard-" + framework + "-" + string(ruling)
			w.run(agent, func(w world) {
				w.Parallel()
				u := w.userOfAgent(agent)
				u.env = append(u.env, task...)
				printed := u.node("guards.mjs", framework)
				if sent, told := strings.Contains(printed, "sent to"), strings.Contains(printed, "whoasked stopped"); sent != (ruling == schema.Allow) || told == sent {
					w.Errorf("printed %s", printed)
				}
				w.wantMailStory(agent, ruling)
			})
		}
	}
}

// testReferenceServers has its assertions in the script, which also needs to be the person who approves.
func testReferenceServers(w world) {
	for _, client := range []string{"sdk", "client"} {
		w.run(client, func(w world) {
			u := w.userOfAgent("reference-" + client)
			u.env = append(u.env, "WHOASKED="+servicetest.Binary(w), "ADMIN_TOKEN="+w.admin.Token, "STRICT_TOKEN="+w.admin.As("strict-"+client, "agent").Token)
			w.Log(u.node("mcp.mjs", client))
			for _, r := range w.records("reference-"+client, "", schema.Source) {
				if strings.HasSuffix(r.Kind, "description") && len(r.Findings()) > 0 {
					w.Errorf("an ordinary description has findings: %s", encode(r))
				}
			}
		})
	}
}

// recordExports stands before the service, and writes each export to a file as JSON.
func (w world) recordExports(path string) (address string) {
	file, err := os.Create(path)
	servicetest.Must(w, err)
	service, err := url.Parse(w.admin.HTTP)
	servicetest.Must(w, err)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		line, err := withoutResource(r, body)
		if err == nil {
			_, err = file.Write(append(line, '\n'))
		}
		if err != nil {
			w.Error(err)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		httputil.NewSingleHostReverseProxy(service).ServeHTTP(rw, r)
	}))
	w.Cleanup(func() {
		server.Close()
		_ = file.Close()
	})
	return server.URL
}

// withoutResource leaves out what describes the machine.
func withoutResource(r *http.Request, body []byte) ([]byte, error) {
	if r.URL.Path == "/v1/logs" {
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(body)
		if err != nil {
			return nil, err
		}
		for _, resource := range logs.ResourceLogs().All() {
			resource.Resource().Attributes().Clear()
		}
		return new(plog.JSONMarshaler).MarshalLogs(logs)
	}
	decode := new(ptrace.ProtoUnmarshaler).UnmarshalTraces
	if strings.Contains(r.Header.Get("Content-Type"), "json") {
		decode = new(ptrace.JSONUnmarshaler).UnmarshalTraces
	}
	traces, err := decode(body)
	if err != nil {
		return nil, err
	}
	for _, resource := range traces.ResourceSpans().All() {
		resource.Resource().Attributes().Clear()
	}
	return new(ptrace.JSONMarshaler).MarshalTraces(traces)
}
