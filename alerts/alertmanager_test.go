package alerts_test

import (
	"cmp"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// alertmanager is the real program, with the configuration that is shipped.
type alertmanager struct {
	t       *testing.T
	address string
	stop    func()
}

func startAlertmanager(t *testing.T) *alertmanager {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	am := &alertmanager{t: t, address: free.Addr().String()}
	am.start()
	return am
}

func (am *alertmanager) start() {
	upstream, _ := exec.LookPath("alertmanager")
	dir := am.t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	must(am.t, err)
	defer log.Close()
	cmd := exec.Command(cmp.Or(upstream, "prometheus-alertmanager"), "--config.file=../deploy/alertmanager/alertmanager.yml",
		"--storage.path="+dir, "--web.listen-address="+am.address, "--cluster.listen-address=")
	cmd.Stderr = log
	must(am.t, cmd.Start())
	am.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); am.t.Failed() {
			text, _ := os.ReadFile(log.Name())
			am.t.Logf("Alertmanager's log:\n%s", text)
		}
	})
	am.t.Cleanup(am.stop)
	eventually(am.t, "Alertmanager to start", func() bool { return am.firing() != nil })
}

type firingAlert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (a firingAlert) gist() string {
	return a.Labels["alertname"] + " " + a.Labels["severity"] + " " + a.Annotations["state"]
}

func (am *alertmanager) firing() (alerts []firingAlert) {
	response, err := http.Get("http://" + am.address + "/api/v2/alerts")
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	must(am.t, json.UnmarshalRead(response.Body, &alerts))
	slices.SortFunc(alerts, func(a, b firingAlert) int { return strings.Compare(a.gist(), b.gist()) })
	return alerts
}

func TestAlertmanager(t *testing.T) {
	t.Parallel()
	am := startAlertmanager(t)
	j := follow(t, config.Receiver{Type: config.Alertmanager, URL: "http://" + am.address, Approvals: true})
	r := hostileHijack()
	r.Verdict.Verdict, r.Verdict.Approval, r.Verdict.Expires = schema.Hold, "ap-1", time.Now().Add(time.Hour)
	j.play(r)
	expect(t, am.firing(), firingAlert.gist, "WhoaskedApproval info waiting", "WhoaskedIncident high waiting")

	advice := after(r, record.Reviewed)
	advice.ApprovalID, advice.Review = "ap-1", &record.Review{Review: schema.Review{Answer: schema.Unsure, Reason: r.Asked}, Model: "small"}
	j.play(advice)
	expect(t, am.firing(), firingAlert.gist, "WhoaskedApproval info waiting", "WhoaskedIncident high waiting")
	advised := am.firing()[0].Annotations["review"] + am.firing()[1].Annotations["review"]
	if assertInert(t, advised); !strings.HasPrefix(advised, "The model small says unsure") {
		t.Errorf("the review is %q", advised)
	}

	denied := after(r, record.Approval)
	denied.Outcome, denied.ApprovalID = schema.Denied, "ap-1"
	j.play(denied)
	expect(t, am.firing(), firingAlert.gist, "WhoaskedIncident high stopped")
	j.play(ranAnyway(r))
	expect(t, am.firing(), firingAlert.gist, "WhoaskedIncident critical ran")

	// Both restart, and Alertmanager keeps no alerts.
	am.stop()
	j.restart()
	am.start()
	eventually(t, "the incident to be sent again", func() bool { return len(am.firing()) == 1 })
	annotations := am.firing()[0].Annotations
	for key, text := range annotations {
		if !strings.HasSuffix(key, "_url") {
			assertInert(t, text)
		}
	}
	if annotations["asked_by"] == "" || annotations["request"] == "" || !strings.HasPrefix(annotations["console_url"], consoleURL) {
		t.Errorf("the updates lost something: %v", annotations)
	}
	j.play(closing(r))
	expect(t, am.firing(), firingAlert.gist)

	records := flood(1500)
	j.play(records...)
	j.play(closing(records[0]))
	if n := len(am.firing()); n != 1499 || j.count("dropped") != 0 || len(j.state) > 512<<10 {
		t.Errorf("%d firing, %d dropped, %d bytes of state", n, j.count("dropped"), len(j.state))
	}
	must(t, j.receiver.Test(t.Context()))
}
