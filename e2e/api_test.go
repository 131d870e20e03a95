package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

const post, get = http.MethodPost, http.MethodGet

func fetch(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url)
	st.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	st.Must(t, err)
	return response.StatusCode, string(body)
}

// The API's tests run the service in this process, under the race detector.
func TestAPI(t *testing.T) {
	s := st.Start(t, "")
	admin := s.Admin
	bot, viewer, approver := admin.As("bot", "agent"), admin.As("eyes", "viewer"), admin.As("oncall", "approver")

	t.Run("roles", func(t *testing.T) {
		stranger := admin
		stranger.Token = "wrong"
		for route, want := range map[string]string{
			"POST /v1/events": "-+---", "POST /v1/check": "-+---", "POST /v1/confirm": "-+---", "POST /v1/delegations": "-+---",
			"GET /v1/events": "--+++", "GET /v1/findings": "--+++", "GET /v1/revocations": "--+++",
			"GET /v1/approvals": "---++", "POST /v1/approvals/x": "---++",
			"POST /v1/revocations": "----+", "DELETE /v1/revocations/x": "----+", "GET /v1/tokens": "----+", "POST /v1/import": "----+",
		} {
			method, path, _ := strings.Cut(route, " ")
			got := ""
			for _, caller := range []st.Caller{stranger, bot, viewer, approver, admin} {
				code := caller.Code(method, path, nil)
				got += map[bool]string{true: "-", false: "+"}[code == "unauthorized" || code == "forbidden"]
			}
			same(t, route, got, want)
		}
		same(t, "removing the last admin", admin.Code(http.MethodDelete, "/v1/tokens/admin", nil), "last_admin")
	})

	t.Run("bodies", func(t *testing.T) {
		one := request("forms", "Hello")
		for _, body := range []string{one, "\ufeff" + one + "\r\n\r\n" + one + "\r\n", "[\n" + one + ",\n" + one + "\n]", strings.ReplaceAll(one, `,"`, ",\n  \""), "[]"} {
			same(t, body, bot.Code(post, "/v1/events", body), "")
		}
		same(t, "stored", len(admin.Stored("session=forms")), 6)
		good := request("bad", "Hello")
		for body, want := range map[string]string{
			good + "\n\n" + `{"type":"action","session":"bad"}`: "line 3: tool: is required",
			"[" + good + `,{"type":"source","session":"bad"}]`:  "item 2: text: is required",
			good + "\n{nonsense": "line 2: not valid JSON",
			"[" + good:           "not valid JSON",
			`{"type":"request","session":"bad","text":"a","text":"b"}`:      "text: appears twice",
			`{"type":"request","session":"bad","text":"a","agent":"other"}`: "agent: differs",
			request("bad", strings.Repeat("x", schema.MaxEventBytes)):       "larger than 8 MiB",
			"": "empty",
		} {
			if err := bot.Do(t.Context(), post, "/v1/events", []byte(body), nil); !remote.Lasting(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80s: got %v, want %s", body, err, want)
			}
		}
		same(t, "taken of the bad requests", len(admin.Stored("session=bad")), 0)
		same(t, "refusals recorded", len(admin.Stored("agent=bot&type=refused")) >= 8, true)
	})

	t.Run("a check without an id can be confirmed", func(t *testing.T) {
		bot.Publish(request("no id", mailBob))
		verdict := bot.Check(strings.Replace(mail("no id", "", bob), `"id":"",`, "", 1))
		same(t, "confirm", bot.Code(post, "/v1/confirm", confirmMail("no id", verdict.Action, bob)), "")
	})

	t.Run("lists", func(t *testing.T) {
		for i := range 5 {
			bot.Publish(summarise(fmt.Sprint("list", i))...)
			bot.Check(mail(fmt.Sprint("list", i), "a", attacker))
		}
		digest := admin.Stored("session=list0&type=source")[0].Digest
		for query, want := range map[string]int{
			"target=" + attacker + "&limit=2": 5, "origin=file:q3.pdf&limit=3": 10, "digest=" + digest: 10,
			"session=list1&user=dana&since=1h": 3, "session=list1&agent=other": 0, "session=' OR 1=1 --": 0, "since=2999-01-01": 0,
		} {
			same(t, query, len(admin.Stored(query)), want)
		}
		same(t, "findings", len(st.List[store.Finding](viewer, "/v1/findings", "severity=high&rule=source-directed-action&limit=2")), 5)
		same(t, "revocations", len(st.List[any](viewer, "/v1/revocations", "agent=bot&limit=2")), 5)
		for _, query := range []string{"limit=1001", "since=soon", "cursor=!", "severity=grave"} {
			same(t, query, viewer.Code(get, "/v1/events?"+query, nil), "invalid_request")
		}
	})

	t.Run("revocations that would stop nothing", func(t *testing.T) {
		for body, want := range map[string]string{
			`{}`: "invalid_request", `{"agent":"bot","sesion":"s"}`: "invalid_request", `{"all":true,"agent":"bot"}`: "invalid_request",
			`{"effect":"mail"}`: "invalid_request", `{"agent":"bot","ttl":"soon"}`: "invalid_request",
			`{"agent":"ghost"}`: "not_found", `{"session":"ghost"}`: "not_found",
		} {
			same(t, body, admin.Code(post, "/v1/revocations", body), want)
		}
		same(t, "restoring nothing", admin.Code(http.MethodDelete, "/v1/revocations/rv-none", nil), "not_found")
	})

	t.Run("health", func(t *testing.T) {
		for path, want := range map[string]string{"/healthz": "ok", "/readyz": "ready", "/metrics": `whoasked_verdicts_total{mode="gated",verdict="deny"} 5`} {
			status, body := fetch(t, admin.HTTP+path)
			same(t, path, status == http.StatusOK && strings.Contains(body, want), true)
		}
		info, err := os.Stat(filepath.Join(s.Dir, remote.ConnectionFile))
		st.Must(t, err)
		same(t, "the connection file's mode", info.Mode().Perm(), 0o600)
	})
}

func TestRulesReloadAndEachPolicyCanBeLookedUp(t *testing.T) {
	s := st.Start(t, "")
	bot, checks := s.Admin.As("bot", "agent"), 0
	bot.Publish(request("s", mailBob))
	check := func() schema.Verdict {
		checks++
		return bot.Check(mail("s", fmt.Sprint(checks), bob))
	}
	first := check()
	rules := filepath.Join(filepath.Dir(s.ConfigFile), "rules.yaml")
	st.Must(t, os.WriteFile(rules, []byte("exceptions: []\n"), 0o600))
	st.Must(t, os.WriteFile(s.ConfigFile, []byte("profile: strict\nrules: [rules.yaml]\n"), 0o600))
	st.Eventually(t, "the change to be in the audit log", func() bool { return len(s.Admin.Stored("type=policy")) == 2 })
	second := check()
	same(t, "under the new policy", second.Verdict, schema.Hold)

	st.Must(t, os.WriteFile(rules, []byte("rules: [broken\n"), 0o600))
	st.Eventually(t, "the broken file to be noticed", func() bool {
		_, metrics := fetch(t, s.Admin.HTTP+"/metrics")
		return strings.Contains(metrics, "\nwhoasked_config_reload_ok 0")
	})
	same(t, "the policy after a broken file", check().Policy, second.Policy)

	for digest, profile := range map[string]string{first.Policy: "balanced", second.Policy: "strict"} {
		var document []byte
		s.Admin.Call(get, "/v1/policies/"+digest, nil, &document)
		same(t, "policy "+digest, strings.Contains(string(document), `"profile":"`+profile+`"`), true)
	}
	same(t, "who changed it", strings.HasPrefix(s.Admin.Stored("type=policy")[1].By, "file "), true)
}
