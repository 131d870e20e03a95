package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/service/datadir"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

func TestARemovedTokenDoesNotComeBackWhenItsBucketIsCut(t *testing.T) {
	t.Parallel()
	p := st.Serve(t, "")
	removed := p.Admin.As("left", "admin")
	block := filepath.Join(datadir.Dir(p.Dir).Streams(), "jetstream", "WHOASKED", "streams", "KV_whoasked_tokens", "msgs", "1.blk")
	before, err := os.Stat(block)
	st.Must(t, err)
	p.Admin.Call(http.MethodDelete, "/v1/tokens/left", nil, nil)
	p.Stop(syscall.SIGKILL)
	st.Must(t, os.Truncate(block, before.Size()))
	p.Launch(t)
	st.Eventually(t, "serve to refuse", p.Exited)
	same(t, p.Log(), strings.Contains(p.Log(), "--accept-loss KV_whoasked_tokens to go on without all tokens"), true)
	p.Flags = []string{"--accept-loss", "KV_whoasked_tokens"}
	p.Start(t)
	same(t, "the removed token", removed.Code(get, "/v1/whoami", nil), "unauthorized")
	same(t, "the folder's admin", p.Admin.Code(get, "/v1/tokens", nil), "")
}

func TestAFileThatIsEmptiedLeavesThePolicyInForce(t *testing.T) {
	t.Parallel()
	s := st.Start(t, "profile: strict\n"+refundBudget(t))
	bot := s.Admin.As("bot", "agent")
	bot.Publish(request("s", mailBob))
	first := bot.Check(mail("s", "a", bob))
	settings, err := os.ReadFile(s.ConfigFile)
	st.Must(t, err)
	awaitReload := func(state string) {
		st.Eventually(t, "the change to be noticed", func() bool {
			_, metrics := fetch(t, s.Admin.HTTP+"/metrics")
			return strings.Contains(metrics, "\nwhoasked_config_reload_ok "+state)
		})
	}
	for i, file := range []string{s.ConfigFile, strings.Split(string(settings), `"`)[1]} {
		whole, err := os.ReadFile(file)
		st.Must(t, err)
		st.Must(t, os.WriteFile(file, []byte([]string{"", "# Our budgets\n"}[i]), 0o600))
		awaitReload("0")
		now := bot.Check(mail("s", fmt.Sprint(i), bob))
		same(t, "the verdict", now.Verdict, schema.Hold)
		same(t, "the policy", now.Policy, first.Policy)
		st.Must(t, os.WriteFile(file, whole, 0o600))
		awaitReload("1")
	}
}

func TestAReceiverKeepsItsWaitingAlertsWhenTheOneBeforeItIsRemoved(t *testing.T) {
	t.Parallel()
	var up, first, second atomic.Bool
	receivers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/first":
			first.Store(true)
		case !up.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case strings.Contains(string(body), attacker):
			second.Store(true)
		}
	}))
	defer receivers.Close()
	s := st.Start(t, fmt.Sprintf("alerts: [{type: webhook, url: %[1]s/first}, {type: webhook, url: %[1]s/second}]", receivers.URL))
	bot := s.Admin.As("bot", "agent")
	bot.Publish(summarise("s")...)
	bot.Check(mail("s", "a", attacker))
	st.Eventually(t, "the first receiver's alert", first.Load)
	st.Must(t, os.WriteFile(s.ConfigFile, fmt.Appendf(nil, "alerts: [{type: webhook, url: %s/second}]", receivers.URL), 0o600))
	s.Restart(t)
	up.Store(true)
	st.Eventually(t, "the second receiver's alert", second.Load)
}

func TestTheFeedRefusesACursorFromBeforeARestore(t *testing.T) {
	t.Parallel()
	s := st.Start(t, "")
	bot := s.Admin.As("bot", "agent")
	cursorAfter := func(events int) string {
		for range events {
			bot.Publish(request("s", "Hello"))
		}
		s.Admin.Stored("agent=bot")
		var lines []byte
		s.Admin.Call(get, "/v1/feed?agent=bot", nil, &lines)
		var last struct {
			Cursor string `json:"cursor"`
		}
		for line := range strings.Lines(string(lines)) {
			st.Must(t, json.Unmarshal([]byte(line), &last))
		}
		return last.Cursor
	}
	early, backup := cursorAfter(2), t.TempDir()
	s.Close()
	st.Must(t, exec.Command("cp", "-a", s.Dir, backup).Run())
	s.Restart(t)
	late := cursorAfter(3)
	s.Close()
	s.Dir = filepath.Join(backup, "data")
	s.Restart(t)
	cursorAfter(6)
	same(t, "a cursor from after the backup", s.Admin.Code(get, "/v1/feed?cursor="+late, nil), "cursor_ahead")
	same(t, "a cursor from before it", s.Admin.Code(get, "/v1/feed?cursor="+early, nil), "")
}
