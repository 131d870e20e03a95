package e2e

import (
	"os"
	"path/filepath"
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

// A start that refuses must leave all else as it was, so that putting the files back loses nothing.
func TestFaultAStreamIsLostOrDamagedUnderLoadAndPutBack(t *testing.T) {
	p := st.Serve(t, "sessions: {memory: 2MiB}")
	bot := p.Admin.As("bot", "agent")
	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	faults := []struct{ stream, part string }{
		{"JOURNAL", "msgs"}, {"EVENTS", ""}, {"KV_whoasked_followers", "msgs"}, {"SNAPSHOTS", ""},
		{"JOURNAL", ""}, {"EVENTS", "msgs"}, {"JOURNAL", "meta.inf"}, {"EVENTS", "meta.inf"},
	}
	for _, fault := range faults[:min(len(faults), 1+*kills/10)] {
		load.progress()
		p.Stop(syscall.SIGKILL)
		dir, backup := filepath.Join(datadir.Dir(p.Dir).Streams(), "jetstream", "WHOASKED", "streams", fault.stream), t.TempDir()
		st.Must(t, os.CopyFS(backup, os.DirFS(dir)))
		st.Must(t, os.RemoveAll(filepath.Join(dir, fault.part)))
		before := len(p.Log())
		p.Launch(t)
		st.Eventually(t, "serve to refuse", p.Exited)
		same(t, "the refusal names "+fault.stream, strings.Contains(p.Log()[before:], "--accept-loss "+fault.stream), true)
		st.Must(t, os.RemoveAll(dir))
		st.Must(t, os.CopyFS(dir, os.DirFS(backup)))
		p.Start(t)
	}
	load.audit(p.Admin)
}
