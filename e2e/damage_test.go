package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/whoasked/whoasked/internal/service/datadir"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

// With no stream left, only the folder shows that there were revocations. The tests in ingest harm single streams.
func TestFaultAllStreamsLost(t *testing.T) {
	t.Parallel()
	p := st.Serve(t, "")
	p.Admin.As("bot", "agent").Publish(request("before", "Hello"))
	same(t, "stored", len(p.Admin.Stored("agent=bot")), 1)
	p.Stop(syscall.SIGTERM)
	st.Must(t, os.RemoveAll(datadir.Dir(p.Dir).Streams()))
	for starts := 1; starts <= 2; starts++ {
		p.Launch(t)
		st.Eventually(t, "serve to refuse", p.Exited)
		same(t, "the exit status", p.Stop(syscall.SIGTERM), 2)
		same(t, "refusals that name the way on", strings.Count(p.Log(), "--accept-loss JOURNAL"), starts)
	}
	p.Flags = []string{"--accept-loss", "JOURNAL"}
	p.Start(t)
	p.Admin.As("bot", "agent").Publish(request("after", "Hello"))
	same(t, "stored", len(p.Admin.Stored("agent=bot")), 2)
	report, _, status := st.Run(t, "", "verify", "--data", p.Dir)
	same(t, report, status, 0)
}
