package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

func TestErasingAValueLeavesItNowhereThoughTheServiceIsKilledHalfway(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	alerts := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); up.Load() {
			alerts <- string(body)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	// As an id it is stored uncompressed, where a search of the bytes can find it.
	const value = "Xq7vKp2ZtR9w"
	p := st.Serve(t, fmt.Sprintf("alerts: [{type: webhook, url: %q}]", receiver.URL))
	bot := p.Admin.As("bot", "agent")
	bot.Publish(strings.Replace(summarise("s")[0], "q3.pdf", "q3.pdf of "+value, 1), summarise("s")[1], request("other", "Hello"))
	bot.Check(fmt.Sprintf(`{"type":"action","session":"s","id":%q,"tool":"send_email","args":{"to":%q,"body":%[1]q}}`, value, attacker))
	run := func(want int, args ...string) string {
		out, problem, status := st.Run(t, "\ufeff"+value+"\r\n", append(args, "--data", p.Dir)...)
		same(t, out+problem, status, want)
		return out + problem
	}
	contains := func(text, want string) { same(t, text, strings.Contains(text, want), true) }
	contains(run(0, "erase", "--text", "-"), "With --yes, it is erased from 2 records, and 1 live session")
	same(t, "the value is in the files", strings.Contains(string(readTree(t, p.Dir)), value), true)
	contains(run(2, "erase", "--text", value, "--reason", "asked by "+value, "--yes"), "must not hold the value")

	go func() {
		_ = p.Admin.Do(t.Context(), post, "/v1/erasures", map[string]any{"text": value, "reason": "request 7", "erase": true}, nil)
	}()
	st.Eventually(t, "the first tombstone", func() bool { return len(p.Admin.Stored("type=erasure")) > 0 })
	p.Stop(syscall.SIGKILL)
	p.Start(t)
	contains(run(0, "verify"), "Intact")

	up.Store(true)
	alert := <-alerts
	contains(alert, "q3.pdf of [erased]")
	same(t, alert, strings.Contains(alert, value), false)
	run(0, "erase", "--text", value, "--reason", "request 7", "--yes")
	contains(run(0, "verify"), `admin erased something from 2 rows`)
	contains(run(0, "erase", "--text", value), "No stored record holds it.")
	expectNowhere(t, p.Dir, value)
	expectNowhere(t, p.Dir, strings.ToLower(value))
	same(t, "the value is in the log", strings.Contains(p.Log(), value), false)
}
