package metrics_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/service/metrics"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

const deploy = "../../../deploy/prometheus/"

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.Command("promtool", args...)
	cmd.Stdin = strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, output)
	}
}

func read(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	servicetest.Must(t, err)
	return string(data)
}

func TestTheShippedRules(t *testing.T) {
	dir := t.TempDir()
	servicetest.Must(t, errors.Join(os.CopyFS(dir, os.DirFS(deploy)), os.WriteFile(dir+"/whoasked.token", nil, 0o600)))
	promtool(t, "", "check", "config", dir+"/prometheus.yml")
	promtool(t, "", "test", "rules", deploy+"rules_test.yml")
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, deploy+"rules.yml"), -1) {
		if !strings.Contains(read(t, deploy+"rules_test.yml"), match[1]) || !strings.Contains(read(t, "../../../docs/metrics.md"), match[1]) {
			t.Errorf("%s lacks a test, or a line in the manual", match[1])
		}
	}
}

func TestTheServiceHasWhatTheRulesAndTheManualName(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := servicetest.Start(t, fmt.Sprintf("profile: strict\nalerts: [{type: webhook, url: %q}]", receiver.URL))
	agent := s.Admin.As("mail-bot", "agent")
	agent.Publish(`{"type":"request","session":"private-name","text":"Mail lee@elsewhere.example"}`)
	agent.Check(`{"type":"action","session":"private-name","id":"a1","tool":"send_email","args":{"to":"lee@elsewhere.example"}}`)
	s.Admin.Call(http.MethodPost, "/v1/revocations", `{"all":true}`, nil)
	agent.Check(`{"type":"action","session":"private-name","id":"a2","tool":"private_tool","args":{}}`)

	scrape := func(caller servicetest.Caller) string {
		var page []byte
		caller.Call(http.MethodGet, "/metrics", nil, &page)
		return string(page)
	}
	var page string
	servicetest.Eventually(t, "the revocation's delivery to be counted", func() bool {
		page = scrape(s.Admin)
		return strings.Contains(page, `whoasked_alert_deliveries_total{receiver="webhook",result="delivered"} 1`)
	})
	promtool(t, page, "check", "metrics")
	for _, want := range []string{`whoasked_events_total{type="action"} 2`, `whoasked_verdicts_total{mode="gated",verdict="hold"} 1`,
		`whoasked_findings_total{rule="revoked",severity="medium"} 1`, `whoasked_backlog_seconds{follower="alerts-webhook"}`, "whoasked_store_up 1"} {
		if !strings.Contains(page, want) {
			t.Errorf("/metrics lacks %s", want)
		}
	}
	if strings.Contains(page, "private") {
		t.Error("a label has text from an event")
	}
	nobody := s.Admin
	nobody.Token = "none"
	for _, caller := range []servicetest.Caller{nobody, s.Admin.As("other", "agent"), s.Admin.As("limited", "viewer", "other")} {
		if page := scrape(caller); strings.Contains(page, "mail-bot") || !strings.Contains(page, `whoasked_flood_refusals_total{agent="(all)"} 0`) {
			t.Errorf("without the right to see all agents:\n%s", page)
		}
	}
	names, manual := regexp.MustCompile(`whoasked_\w+`), read(t, "../../../docs/metrics.md")
	for _, name := range names.FindAllString(read(t, deploy+"rules.yml")+manual, -1) {
		if !strings.Contains(page, "\n"+name) {
			t.Errorf("there is no metric %s", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (whoasked_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, match[1]) {
			t.Errorf("the manual leaves out %s", match[1])
		}
	}
}

func TestAgentLabelsAreBounded(t *testing.T) {
	m := metrics.New()
	for i := range 1000 {
		m.Record(&record.Record{Event: schema.Event{Type: schema.Action, Agent: fmt.Sprint("agent-", i)}})
	}
	page := httptest.NewRecorder()
	m.Handler(true).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if n := strings.Count(page.Body.String(), "\nwhoasked_agent_last_event_timestamp_seconds"); n != 201 {
		t.Errorf("1,000 agents made %d series", n)
	}
}
