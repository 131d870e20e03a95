package e2e

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/emit"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

var (
	kills = flag.Int("kills", 5, "how many times the fault tests kill the service")
	seed  = flag.Uint64("seed", 1, "the seed of the moments at which they do")
)

func overHTTP(agent st.Caller) emit.Transport {
	return emit.HTTP{Service: agent.Service, Path: "/v1/events"}
}

func TestFaultKilledAtRandomMoments(t *testing.T) {
	// Little memory, so that kills also fall into checkpoints and evictions.
	p := st.Serve(t, "sessions: {memory: 2MiB}")
	bot := p.Admin.As("bot", "agent")
	load, random := startLoad(t, overHTTP(bot), dial(t, bot, "bot")), rand.New(rand.NewPCG(*seed, 0))
	for kill := range *kills {
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		p.Stop(syscall.SIGKILL)
		// Every third kill may fall into the recovery from the one before.
		if kill%3 == 1 && kill < *kills-1 {
			p.Launch(t)
			continue
		}
		p.Start(t)
		load.progress()
	}
	load.audit(p.Admin)
}

func startClickHouse(t *testing.T) *clickhouse.Server {
	server, err := clickhouse.Start(t.Context(), clickhouse.Options{Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	st.Must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

// countAlerts is a receiver that counts what it gets.
func countAlerts(t *testing.T) (url string, count *atomic.Int64) {
	count = new(atomic.Int64)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		count.Add(1)
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL, count
}

func TestFaultClickHouseKilledSlowOrUnreachable(t *testing.T) {
	server := startClickHouse(t)
	dsn, err := url.Parse(server.DSN())
	st.Must(t, err)
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "clickhouse", "127.0.0.1:0", dsn.Host)
	st.Must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	dsn.Host = proxy.Listen
	receiver, alerts := countAlerts(t)
	p := st.Serve(t, fmt.Sprintf("clickhouse: {dsn: %q}\nalerts: [{type: webhook, url: %q}]", dsn, receiver))
	bot := p.Admin.As("bot", "agent")
	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	gateAndAlertsWork := func() {
		load.progress()
		verdicts := load.finished.Load()
		st.Eventually(t, "the alerts", func() bool { return alerts.Load() >= verdicts })
	}

	for range max(1, *kills/10) {
		load.progress()
		st.Must(t, syscall.Kill(server.PID(), syscall.SIGKILL))
		gateAndAlertsWork()
		p.Admin.Call(post, "/v1/sync", nil, nil)
	}

	// The answers are what is slow, so that inserts land and the service does not hear of it.
	_, err = proxy.Toxics.AddToxicJson(strings.NewReader(`{"name":"slow","type":"latency","stream":"downstream","attributes":{"latency":700}}`))
	st.Must(t, err)
	gateAndAlertsWork()
	time.Sleep(2 * time.Second)
	proxy.Stop()
	gateAndAlertsWork()

	p.Stop(syscall.SIGKILL)
	p.Start(t)
	gateAndAlertsWork()
	st.Must(t, proxy.Toxics.RemoveToxic(t.Context(), "slow"))
	st.Must(t, proxy.Start())
	load.audit(p.Admin)
}

func TestFaultReloadsUnderLoad(t *testing.T) {
	p := st.Serve(t, "")
	bot := p.Admin.As("bot", "agent")
	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	reloads := func(want string) func() bool {
		return func() bool {
			_, metrics := fetch(t, p.Admin.HTTP+"/metrics")
			return strings.Contains(metrics, "\nwhoasked_config_reload_ok "+want)
		}
	}
	for round := range max(1, *kills/10) {
		st.Must(t, os.WriteFile(p.ConfigFile, []byte("profile: [broken"), 0o600))
		st.Eventually(t, "the broken file to be noticed", reloads("0"))
		load.progress()
		profile := []string{"strict", "balanced"}[round%2]
		st.Must(t, os.WriteFile(p.ConfigFile, fmt.Appendf(nil, "profile: %s\nredaction: {patterns: ['CASE-%d-[0-9]+']}", profile, round), 0o600))
		st.Eventually(t, "the reload", reloads("1"))
	}
	load.audit(p.Admin)
}
