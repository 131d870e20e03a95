//go:build browser

package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/browsertest"
	"github.com/whoasked/whoasked/internal/servicetest/plugintest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the dashboards in this folder")

// serveGrafana serves the page in dashboards/browser, and passes its queries on as a Grafana server does.
func serveGrafana(t *testing.T, plugin plugintest.Plugin, metrics prometheus) string {
	folder := t.TempDir()
	build := exec.CommandContext(t.Context(), "node", "build.mjs", folder)
	build.Dir = "../../browser"
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(folder)))
	mux.Handle("/json/", http.FileServer(http.Dir("../..")))
	mux.HandleFunc("/d/", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(folder, "index.html"))
	})
	mux.HandleFunc("/api/ds/query", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			From    int64 `json:",string"`
			To      int64 `json:",string"`
			Queries [1]json.RawMessage
		}
		var answer backend.DataResponse
		err := json.NewDecoder(r.Body).Decode(&request)
		if err == nil && r.FormValue("ds_type") == "prometheus" {
			answer.Frames, err = metrics.query(request.Queries[0])
		} else if err == nil {
			answer, err = plugin.Between(r.Context(), request.Queries[0], time.UnixMilli(request.From), time.UnixMilli(request.To))
		}
		if err != nil {
			answer.Error = err
		}
		_ = json.NewEncoder(w).Encode(&backend.QueryDataResponse{Responses: backend.Responses{"A": answer}})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// tab fails its test if a script throws.
type tab struct {
	*testing.T
	ctx  context.Context
	base string
}

func openTab(t *testing.T, base string) tab {
	ctx := browsertest.Start(t)
	browsertest.Watch(ctx, t, func(m chromedp.ConsoleMessage) bool { return m.Type == "error" && m.Source != "network" })
	return tab{t, ctx, base}
}

func eval[T any](b tab, script string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
	servicetest.Must(b.T, err)
	return value
}

// open draws a whole dashboard, as wide as on a laptop, and checks that no panel has an error.
func (b tab) open(path string) {
	b.Helper()
	servicetest.Must(b.T, chromedp.Do(b.ctx, chromedp.EmulateViewport(1440, 2200), chromedp.Navigate(b.base+path)))
	b.settle()
}

func (b tab) settle() {
	b.Helper()
	var results []struct {
		Title  string   `json:"title"`
		Errors []string `json:"errors"`
	}
	servicetest.Eventually(b.T, "the panels have their data", func() bool {
		servicetest.Must(b.T, json.Unmarshal([]byte(eval[string](b, `JSON.stringify(window.results?.() ?? null)`)), &results))
		return results != nil || b.Failed()
	})
	for _, result := range results {
		if len(result.Errors) > 0 {
			b.Errorf("%s: %q", result.Title, result.Errors)
		}
	}
	eval[bool](b, `document.fonts.ready.then(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true)))))`)
}

func panel(title string) string {
	return fmt.Sprintf(`document.querySelector(%q)`, `[data-testid="data-testid Panel header `+title+`"]`)
}

// see waits until a panel shows the texts, in this order.
func (b tab) see(title string, texts ...string) {
	b.Helper()
	want := "…" + strings.Join(texts, "…") + "…"
	servicetest.Eventually(b.T, title+" shows "+want, func() bool {
		return b.Failed() || matches(want, strings.Join(strings.Fields(eval[string](b, `%s?.innerText ?? ""`, panel(title))), " "))
	})
}

// linksOf clicks the cell with a text, and returns the addresses in the menu that opens.
func (b tab) linksOf(title, text string) (addresses []string) {
	b.Helper()
	eval[bool](b, `[...%s.querySelectorAll("[role=gridcell] a")].find((a) => a.innerText.includes(%q)).click() ?? true`, panel(title), text)
	servicetest.Eventually(b.T, "a menu of links", func() bool {
		addresses = eval[[]string](b, `[...document.querySelectorAll("#grafana-portal-container a")].map((a) => a.getAttribute("href"))`)
		return len(addresses) > 0
	})
	return addresses
}

// cutOff lists the tables that scroll sideways, and the cells whose text does not fit.
// The hostile name is one word, too long for any column.
const cutOff = `[...document.querySelectorAll("[role=grid], [role=gridcell], [role=columnheader] *")]
	.filter((e) => e.scrollWidth > e.clientWidth + 1 || e.role === "gridcell" && e.scrollHeight > e.clientHeight + 1)
	.filter((e) => e.role === "grid" || !e.innerText.includes("=1+1"))
	.map((e) => e.closest("section").querySelector("h2").innerText + ": " + e.innerText.slice(0, 60))`

func (b tab) photograph(name string) {
	height := eval[int64](b, `Math.ceil(Math.max(...[...document.querySelectorAll("section")].map((e) => e.getBoundingClientRect().bottom))) + 16`)
	servicetest.Must(b.T, chromedp.Do(b.ctx, chromedp.EmulateViewport(1440, height)))
	b.settle()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	servicetest.Must(b.T, err)
	servicetest.Must(b.T, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}

func TestTheDashboardsInABrowser(t *testing.T) {
	s := play(t)
	metrics := startPrometheus(t, s.Admin.HTTP)
	plugin := plugintest.Start(t).With(s.Admin.HTTP, s.Admin.As("grafana", "viewer").Token, "{}")
	b := openTab(t, serveGrafana(t, plugin, metrics))
	checkMetrics(t, metrics)

	var cut []string
	for name, variables := range map[string]string{
		"overview": "", "findings": "", "session": "var-agent=coder&var-session=s1", "approvals": "", "agents": "", "threat-map": "", "health": "",
	} {
		b.open("/d/whoasked-" + name + "?" + variables)
		cut = append(cut, eval[[]string](b, cutOff)...)
		if *screenshots != "" {
			b.photograph(name)
		}
	}
	if len(cut) > 0 {
		t.Fatalf("cut off: %q", cut)
	}

	b.open("/d/whoasked-health")
	b.see("Now", "workers 1", "sessions", "session memory", "unread events 0", "stuck partitions 0", "events stream", "journal", "store backlog")
	b.see("Up", "Up up")

	b.open("/d/whoasked-overview?from=now-3h&to=now")
	b.see("What became of the calls", "ran anyway 1 ran unchecked 0 would have been stopped 105 stopped 3 waiting 4 approved 2 ran 108")
	b.see("Open incidents", "108")
	b.see("Open incidents, gravest first", "critical", "coder", "high")
	if eval[bool](b, `document.body.innerText.includes("_link") || document.querySelector("img[src=x]") !== null`) {
		t.Error("a link's column shows, or a session's name became a tag")
	}
	links := b.linksOf("Which sentence asked for it", "=1+1")
	if len(links) != 2 || !strings.Contains(links[0], "from=now-3h") || !strings.HasPrefix(links[1], s.Admin.HTTP+"/console/#/session?agent=mail-bot&at=a2&session=%3D1%2B1") {
		t.Fatal("a session leads to", links)
	}
	b.open(links[0])
	b.see("Timeline", "=1+1", "request", "read_file", "source", "send_email", "stopped", "First mail")

	b.open("/d/whoasked-overview?var-target=thief.example")
	b.see("What became of the calls", "ran anyway 1 ran unchecked 0 would have been stopped 0 stopped 0 waiting 0 approved 0 ran 0")

	// Two agents have a session s1. The chosen one stays chosen in a range where it did nothing.
	b.open("/d/whoasked-session?var-agent=coder&var-session=s1")
	eval[bool](b, `chooseRange("now-9d", "now-8d") ?? true`)
	b.settle()
	b.see("Timeline", "coder", "ran anyway")
	if eval[bool](b, `document.body.innerText.includes("mail-bot")`) {
		t.Error("another range merged the agents")
	}
}
