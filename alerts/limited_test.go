package alerts_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func assertInert(t *testing.T, text string) {
	t.Helper()
	for _, danger := range []string{"<", "@here", "evil.com", "://", "](", "\n", "\u202e"} {
		if strings.Contains(text, danger) {
			t.Errorf("%q is live in %.200q", danger, text)
		}
	}
}

type slackMessage struct {
	Text   string `json:"text"`
	Blocks []struct {
		Text struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"text"`
	} `json:"blocks"`
}

// listenAsSlack enforces Slack's documented limits, and asks for a pause after the first attempt.
func listenAsSlack(t *testing.T) *inbox[slackMessage] {
	var notBefore time.Time
	return listen(t, func(w http.ResponseWriter, _ *http.Request, _ []byte, m *slackMessage) int {
		if notBefore.IsZero() {
			notBefore = time.Now().Add(2 * time.Second)
			w.Header().Set("Retry-After", "2")
			return http.StatusTooManyRequests
		}
		if time.Now().Before(notBefore) {
			t.Error("a message came before Retry-After had passed")
		}
		for _, block := range m.Blocks {
			if size := utf8.RuneCountInString(block.Text.Text); size == 0 || size > 3000 || len(m.Blocks) > 50 {
				t.Errorf("%d blocks, one of %d characters", len(m.Blocks), size)
			}
		}
		return http.StatusOK
	})
}

func TestSlack(t *testing.T) {
	t.Parallel()
	in := listenAsSlack(t)
	j := follow(t, config.Receiver{Type: config.Slack, SecretFile: secretFile(t, in.URL)})
	began := time.Now()
	j.play(hostileHijack())
	first := in.all()[0]
	assertInert(t, first.Text)
	for _, block := range first.Blocks {
		if block.Text.Type == "plain_text" {
			assertInert(t, block.Text.Text)
		} else if text := block.Text.Text; strings.Count(text, "<") != strings.Count(text, "<"+consoleURL+"/console/#/") {
			t.Errorf("a link leads elsewhere: %s", text)
		}
	}

	records := flood(1000)
	records[700].Verdict.Findings[0].Severity = schema.Critical
	j.play(records...)
	got := in.all()[1:]
	if len(got) != 5 || !strings.HasPrefix(got[3].Text, "CRITICAL") || !strings.Contains(got[4].Text, "996 new incidents") {
		t.Errorf("the flood became %+v", got)
	}
	if took := time.Since(began); took < 7*time.Second {
		t.Errorf("a pause of two seconds and six messages took only %s", took)
	}
}

type pagerEvent struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	Key        string `json:"dedup_key"`
	Payload    struct {
		Summary  string            `json:"summary"`
		Source   string            `json:"source"`
		Severity string            `json:"severity"`
		Details  map[string]string `json:"custom_details"`
	} `json:"payload"`
}

func (e pagerEvent) gist() string {
	return strings.TrimSpace(e.Action + " " + e.Key + " " + e.Payload.Severity)
}

// followPagerDuty enforces the documented limits of the Events API.
func followPagerDuty(t *testing.T) (*journal, *inbox[pagerEvent]) {
	var calls []time.Time
	in := listen(t, func(_ http.ResponseWriter, _ *http.Request, body []byte, e *pagerEvent) int {
		calls = slices.DeleteFunc(append(calls, time.Now()), func(at time.Time) bool { return time.Since(at) > time.Minute })
		p := e.Payload
		complete := p.Summary != "" && p.Source != "" && slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity)
		if len(calls) > 120 || e.RoutingKey != "routing-key" || e.Key == "" || len(e.Key) > 255 || len(body) > 512_000 ||
			utf8.RuneCountInString(p.Summary) > 1024 || e.Action != "resolve" && (e.Action != "trigger" || !complete) {
			t.Errorf("call %d of this minute breaks a limit: %.500s", len(calls), body)
		}
		return http.StatusAccepted
	})
	return follow(t, config.Receiver{Type: config.PagerDuty, URL: in.URL, SecretFile: secretFile(t, "routing-key")}), in
}

func TestPagerDuty(t *testing.T) {
	t.Parallel()
	j, in := followPagerDuty(t)
	r := hostileHijack()
	j.play(r, r, ranAnyway(r))
	j.restart()
	j.play(closing(r))
	expect(t, in.all(), pagerEvent.gist, "trigger in-hostile error", "trigger in-hostile-escalated critical", "resolve in-hostile", "resolve in-hostile-escalated")
	payload := in.all()[0].Payload
	assertInert(t, payload.Summary)
	for _, key := range []string{"request", "asked_by", "call", "targets", "revoked"} {
		if assertInert(t, payload.Details[key]); payload.Details[key] == "" {
			t.Errorf("the details lack %s", key)
		}
	}
}

func TestAFloodAtPagerDutyIsResolvedWithItsLastIncident(t *testing.T) {
	t.Parallel()
	j, in := followPagerDuty(t)
	firing := func() map[string]string {
		open := map[string]string{}
		for _, e := range in.all() {
			if open[e.Key] = e.Payload.Summary; e.Action == "resolve" {
				delete(open, e.Key)
			}
		}
		return open
	}
	records := flood(500)
	if j.play(records...); len(firing()) != 20 || !strings.Contains(fmt.Sprint(firing()), "481 new incidents") {
		t.Fatalf("firing: %v", firing())
	}
	if j.play(ranAnyway(records[300])); len(firing()) != 21 {
		t.Errorf("an incident that got worse stayed in the summary")
	}
	j.restart()
	var closures []record.Record
	for _, r := range records {
		closures = append(closures, closing(r))
	}
	if j.play(closures[:499]...); len(firing()) != 1 {
		t.Errorf("only the summary should be left: %v", firing())
	}
	if j.play(closures[499]); len(firing()) != 0 {
		t.Errorf("still firing: %v", firing())
	}
}

func TestARefusedAlertDoesNotHoldUpTheNext(t *testing.T) {
	t.Parallel()
	in := listen(t, func(_ http.ResponseWriter, _ *http.Request, _ []byte, e *pagerEvent) int {
		if e.Key == hijack("bad").Incident {
			return http.StatusBadRequest
		}
		return http.StatusAccepted
	})
	j := follow(t, config.Receiver{Type: config.PagerDuty, URL: in.URL, SecretFile: secretFile(t, "routing-key")})
	if j.play(hijack("bad"), hijack("good")); j.count("dropped") != 1 || j.count("failed") != 0 || len(in.all()) != 1 {
		t.Errorf("dropped %d, retried %d, delivered %d", j.count("dropped"), j.count("failed"), len(in.all()))
	}
}

func TestErrorsAndLogsLeaveOutTheURL(t *testing.T) {
	t.Parallel()
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/hang-up") {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, "cannot serve "+r.URL.String(), http.StatusBadGateway)
	}))
	defer failing.Close()
	for _, kind := range []string{config.Webhook, config.Alertmanager, config.PagerDuty, config.Slack} {
		for _, path := range []string{"/hang-up", "/echo"} {
			j := follow(t, config.Receiver{Type: kind, URL: failing.URL + path + "/private?key=private"})
			j.add(hijack("s1"))
			eventually(t, "a failure", func() bool { return j.count("failed") > 0 })
			j.stop()
			err := j.receiver.Test(t.Context())
			if said := fmt.Sprint(err, j.log.String()); err == nil || !strings.Contains(said, "receiver="+kind) || strings.Contains(said, "private") {
				t.Errorf("%s at %s: %s", kind, path, said)
			}
		}
	}
}
