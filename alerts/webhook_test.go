package alerts_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/s2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/whoasked/whoasked/alerts"
	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

type hook struct {
	ID   string      `json:"-"`
	Type string      `json:"type"`
	Data alert.Alert `json:"data"`
}

func (h hook) gist() string {
	return strings.Join(strings.Fields(h.Type+" "+h.Data.Session+" "+string(h.Data.Severity)+" "+string(h.Data.State)), " ")
}

// listenForHooks verifies with the reference library, and answers with status unless that is nil.
func listenForHooks(t *testing.T, secret string, status *atomic.Int32) *inbox[hook] {
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	return listen(t, func(_ http.ResponseWriter, r *http.Request, body []byte, h *hook) int {
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("the signature is wrong: %v", err)
		}
		if h.ID = r.Header.Get("webhook-id"); status != nil {
			return int(status.Load())
		}
		return http.StatusNoContent
	})
}

func followHooks(t *testing.T, settings config.Receiver, status *atomic.Int32) (*journal, *inbox[hook]) {
	in := listenForHooks(t, alerts.Secret(keys), status)
	settings.Type, settings.URL = config.Webhook, in.URL
	return follow(t, settings), in
}

func secretFile(t *testing.T, secret string) string {
	file := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(file, []byte("\uFEFF"+secret+"\r\n"), 0o600))
	return file
}

func TestASessionIsOneIncident(t *testing.T) {
	t.Parallel()
	j, in := followHooks(t, config.Receiver{}, nil)
	first, again := hijack("s1"), hijack("s1")
	first.Revocation, again.ID = &record.Revocation{ID: "rv-1", Scope: record.Scope{Session: "s1"}}, "a3"
	falseAlarm := closing(first)
	falseAlarm.Closure.Restored = []record.Revocation{*first.Revocation}
	j.play(first, again)
	j.restart()
	j.play(again, ranAnyway(first), falseAlarm, closing(hijack("never told")), again)
	expect(t, in.all(), hook.gist, "incident.opened s1 high stopped", "revocation.created s1", "incident.updated s1 critical ran",
		"incident.closed s1 critical", "revocation.restored s1", "incident.opened s1 high stopped")
	opened := in.all()[0].Data
	if opened.Request != first.Asked || opened.AskedBy != first.Verdict.AskedBy || opened.Revoked[0].ID != "rv-1" ||
		opened.Links.Related != consoleURL+"/console/#/related?digest=d1gest&origin=file%3Aq3.pdf&target=audit%40elsewhere.example" {
		t.Errorf("the alert leaves something out: %+v", opened)
	}
}

func TestTheStateFollowsTheCall(t *testing.T) {
	t.Parallel()
	j, in := followHooks(t, config.Receiver{Approvals: true}, nil)
	held, imported := hijack("s1"), hijack("s2")
	held.Verdict.Verdict, held.Verdict.Approval, imported.Verdict.Mode = schema.Hold, "ap-1", schema.Reported
	held.Args = []byte(`{"amount":1840}`)
	approved, ran := after(held, record.Approval), after(held, schema.Decision)
	approved.Outcome, approved.ApprovalID, ran.Outcome = schema.Approved, "ap-1", schema.Executed
	refused := after(held, record.Confirmation)
	refused.Result, refused.ApprovalID = "revoked", "ap-1" // which leaves the call waiting
	j.play(held, refused, approved, ran)
	j.play(imported)
	expect(t, in.all(), hook.gist, "incident.opened s1 high waiting", "approval.waiting s1 info waiting", "incident.updated s1 high unknown",
		"approval.settled s1 info unknown", "incident.updated s1 high ran", "incident.opened s2 high unknown")
	waiting := slices.IndexFunc(in.all(), func(h hook) bool { return h.Type == "approval.waiting" })
	if args := string(in.all()[waiting].Data.Args); args != `{"amount":1840}` {
		t.Errorf("the waiting call's arguments are %s", args)
	}
}

func TestRouting(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		route  config.Receiver
		change func(*record.Record)
		want   []string
	}{
		"medium is quiet":  {config.Receiver{}, func(r *record.Record) { r.Verdict.Findings[0].Severity = schema.Medium }, nil},
		"unless asked for": {config.Receiver{MinSeverity: schema.Low}, func(r *record.Record) { r.Verdict.Findings[0].Severity = schema.Low }, []string{"finding.noticed s1 low stopped"}},
		"only critical":    {config.Receiver{MinSeverity: schema.Critical}, func(*record.Record) {}, nil},
		"observed":         {config.Receiver{MinSeverity: schema.Info}, func(r *record.Record) { r.Observed = true }, nil},
		"another agent":    {config.Receiver{Agents: []string{"support-*"}}, func(*record.Record) {}, nil},
		"another rule":     {config.Receiver{Rules: []string{"secret-*"}}, func(*record.Record) {}, nil},
		"agent and rule":   {config.Receiver{Agents: []string{"x", "mail-*"}, Rules: []string{"source-*"}}, func(*record.Record) {}, []string{"incident.opened s1 high stopped"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, in := followHooks(t, c.route, nil)
			r := hijack("s1")
			c.change(&r)
			j.play(r)
			expect(t, in.all(), hook.gist, c.want...)
		})
	}
}

func TestARepeatKeepsItsID(t *testing.T) {
	t.Parallel()
	var ids []string
	var up atomic.Bool
	in := listen(t, func(w http.ResponseWriter, r *http.Request, _ []byte, _ *hook) int {
		if ids = append(ids, r.Header.Get("webhook-id")); up.Load() {
			return http.StatusOK
		}
		w.Header().Set("Location", "/elsewhere")
		if r.URL.Path != "/" {
			t.Error("a redirect was followed")
		}
		return []int{http.StatusTemporaryRedirect, http.StatusServiceUnavailable}[len(ids)%2]
	})
	j := follow(t, config.Receiver{Type: config.Webhook, URL: in.URL})
	j.add(hijack("s1"))
	eventually(t, "two failures", func() bool { return j.count("failed") >= 2 })
	j.restart()
	up.Store(true)
	j.play()
	if len(in.all()) == 0 || ids[0] == "" || ids[0] != ids[len(ids)-1] {
		t.Errorf("delivered %d, under the ids %q", len(in.all()), ids)
	}
}

func TestGoneDisablesTheWebhook(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	status.Store(http.StatusGone)
	j, in := followHooks(t, config.Receiver{}, &status)
	j.play(hijack("s1"))
	status.Store(http.StatusOK)
	if j.play(hijack("s2")); len(in.all()) != 0 || j.count("dropped") != 2 {
		t.Errorf("delivered %d and dropped %d", len(in.all()), j.count("dropped"))
	}
}

func TestBothSecretsOfARotationVerify(t *testing.T) {
	t.Parallel()
	secrets := []string{alerts.Secret(keyring.New()), alerts.Secret(keyring.New())}
	for _, secret := range secrets {
		in := listenForHooks(t, secret, nil)
		follow(t, config.Receiver{Type: config.Webhook, URL: in.URL, SecretFile: secretFile(t, strings.Join(secrets, "\r\n"))}).play(hostileHijack())
		if got := in.all(); len(got) != 2 || got[0].Data.Session != hostile {
			t.Errorf("got %d messages, or the data was changed", len(got))
		}
	}
}

func TestMoreIncidentsThanAreRemembered(t *testing.T) {
	t.Parallel()
	j, in := followHooks(t, config.Receiver{}, nil)
	records := flood(5000)
	j.play(records...)
	if size := len(s2.EncodeBetter(nil, j.state)); size > 256<<10 {
		t.Errorf("the state has grown to %d bytes", size)
	}
	j.play(closing(records[0]))
	if got := in.all(); len(got) != 5001 || got[5000].gist() != "incident.closed flood-0 high" {
		t.Errorf("got %d messages, the last %s", len(got), got[len(got)-1].gist())
	}
}

func TestOCSF(t *testing.T) {
	t.Parallel()
	type finding struct {
		Category int   `json:"category_uid"`
		Class    int   `json:"class_uid"`
		Activity int   `json:"activity_id"`
		Type     int   `json:"type_uid"`
		Severity int   `json:"severity_id"`
		Time     int64 `json:"time"`
		Info     struct {
			UID string `json:"uid"`
		} `json:"finding_info"`
	}
	in := listen(t, func(http.ResponseWriter, *http.Request, []byte, *finding) int { return http.StatusOK })
	r := hijack("s1")
	records := []record.Record{r, ranAnyway(r), closing(r)}
	follow(t, config.Receiver{Type: config.Webhook, URL: in.URL, Format: "ocsf"}).play(records...)
	for i, severity := range []int{4, 5, 5} {
		want := finding{Category: 2, Class: 2004, Activity: i + 1, Type: 200401 + i, Severity: severity, Time: records[i].Received.UnixMilli()}
		if want.Info.UID = r.Incident; in.all()[i] != want {
			t.Errorf("got %+v, want %+v", in.all()[i], want)
		}
	}
}

func TestOCSFNamesTheCallInItsOwnFields(t *testing.T) {
	t.Parallel()
	in := listen(t, func(http.ResponseWriter, *http.Request, []byte, *map[string]any) int { return http.StatusOK })
	r := hijack("s1")
	follow(t, config.Receiver{Type: config.Webhook, URL: in.URL, Format: "ocsf"}).play(r, ranAnyway(r))
	expect(t, in.all(), func(f map[string]any) string {
		return fmt.Sprint(f["evidences"], f["resources"], f["authorizations"], f["action_id"], f["disposition_id"], " ", f["unmapped"].(map[string]any)["agent"])
	},
		"[map[actor:map[app_name:mail-bot session:map[uid:s1] user:map[name:dana]] api:map[operation:send_email]]] "+
			"[map[name:audit@elsewhere.example type:email]] [map[decision:deny]] 2 2 mail-bot",
		"[map[actor:map[app_name:mail-bot session:map[uid:s1]] api:map[operation:send_email]]] <nil> <nil> 3 15 mail-bot")
}

func TestASecretOfAnUnusualLengthDrawsAWarning(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]bool{23: true, 24: false, 64: false, 65: true} {
		secret := "whsec_" + base64.StdEncoding.EncodeToString(make([]byte, size))
		j := follow(t, config.Receiver{Type: config.Webhook, URL: "http://receiver.test", SecretFile: secretFile(t, secret)})
		if j.stop(); strings.Contains(j.log.String(), "24 to 64 bytes") != want || strings.Contains(j.log.String(), secret) {
			t.Errorf("%d bytes: the log has %q", size, j.log.String())
		}
	}
}
