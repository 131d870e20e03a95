package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

func TestAnAgentsHistorySurvivesAKillAndChangesNoVerdict(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	st.Must(t, os.WriteFile(rules, []byte("anomalies: {learning_period: 1ms, learning_calls: 3}"), 0o600))
	p := st.Serve(t, fmt.Sprintf("rules: [%q]", rules))
	bot := p.Admin.As("bot", "agent")
	call := func(session, tool string) {
		bot.Publish(request(session, "Look around"))
		verdict := bot.Check(fmt.Sprintf(`{"type":"action","session":%q,"tool":%q,"args":{}}`, session, tool))
		same(t, "the verdict in "+session, verdict.Verdict, schema.Allow)
	}
	for i := range 3 {
		call(fmt.Sprint("learning", i), "list_files")
	}
	p.Admin.Call(post, "/v1/sync", nil, nil)
	p.Stop(syscall.SIGKILL)
	p.Start(t)

	call("usual", "list_files")
	call("unusual", "list_calendars")
	var found []store.Finding
	st.Eventually(t, "the anomaly", func() bool {
		found = st.List[store.Finding](p.Admin, "/v1/findings", "rule=new-tool")
		return len(found) > 0
	})
	same(t, "anomalies", len(found), 1)
	same(t, "their session", found[0].Session, "unusual")
}
