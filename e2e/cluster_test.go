package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// natsCluster is real nats-server processes, on the configuration in deploy/nats.
type natsCluster struct {
	t            *testing.T
	dir, binary  string
	password     string
	urls, routes []string
	processes    []*exec.Cmd
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	st.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func startNATS(t *testing.T, size int) *natsCluster {
	c := &natsCluster{t: t, dir: t.TempDir(), password: "p" + rand.Text(), processes: make([]*exec.Cmd, size)}
	c.binary = st.Build(t, "github.com/nats-io/nats-server/v2")
	shared, err := os.ReadFile("../deploy/nats/whoasked.conf")
	st.Must(t, err)
	st.Must(t, os.WriteFile(filepath.Join(c.dir, "whoasked.conf"), shared, 0o600))
	c.writeAccounts("--first")
	for range size {
		c.urls, c.routes = append(c.urls, "nats://"+freeAddress(t)), append(c.routes, "nats://"+freeAddress(t))
	}
	for i := range size {
		c.start(i)
		t.Cleanup(func() { c.kill(i) })
	}
	c.await()
	return c
}

func (c *natsCluster) await() {
	st.Eventually(c.t, "JetStream", func() bool {
		conn, err := nats.Connect(c.urls[0], nats.UserInfo("whoasked.core", c.password))
		if err != nil {
			return false
		}
		defer conn.Close()
		js, _ := jetstream.New(conn)
		_, err = js.AccountInfo(c.t.Context())
		return err == nil
	})
}

func (c *natsCluster) writeAccounts(args ...string) {
	accounts, problem, status := st.Run(c.t, "", append([]string{"nats", "accounts"}, args...)...)
	same(c.t, problem, status, 0)
	st.Must(c.t, os.WriteFile(filepath.Join(c.dir, "accounts.conf"), []byte(accounts), 0o600))
}

func (c *natsCluster) start(i int) {
	settings := fmt.Sprintf("server_name: n%d\nlisten: %q\ninclude \"whoasked.conf\"\n", i, strings.TrimPrefix(c.urls[i], "nats://"))
	if len(c.urls) > 1 {
		settings += fmt.Sprintf("cluster {name: test, listen: %q, routes: [%s]}\n", strings.TrimPrefix(c.routes[i], "nats://"), strings.Join(c.routes, ", "))
	}
	file := filepath.Join(c.dir, fmt.Sprint("n", i, ".conf"))
	st.Must(c.t, os.WriteFile(file, []byte(settings), 0o600))
	c.processes[i] = exec.Command(c.binary, "-c", file)
	c.processes[i].Env = append(os.Environ(), "WHOASKED_NATS_PASSWORD="+c.password, "WHOASKED_NATS_KEY=k"+c.password,
		fmt.Sprintf("WHOASKED_NATS_DIR=%q", filepath.Join(c.dir, fmt.Sprint("store", i))))
	st.Must(c.t, c.processes[i].Start())
}

func (c *natsCluster) kill(i int) {
	_ = c.processes[i].Process.Kill()
	_ = c.processes[i].Wait()
}

// admit gives the servers the agents' credentials, as an operator would.
func (c *natsCluster) admit(dataDir string, agent st.Caller, name string) {
	c.writeAccounts("--data", dataDir)
	for i, process := range c.processes {
		st.Must(c.t, process.Process.Signal(syscall.SIGHUP))
		st.Eventually(c.t, "the reload", func() bool {
			conn, err := nats.Connect(c.urls[i], nats.UserInfo(name, agent.Token))
			conn.Close()
			return err == nil
		})
		// A new account's imports work only after a second reload.
		st.Must(c.t, process.Process.Signal(syscall.SIGHUP))
		st.Eventually(c.t, "the second reload", func() bool {
			bus, err := emit.DialNATS(c.urls[i], name, agent.Token)
			if err != nil {
				return false
			}
			defer bus.Close()
			ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
			defer cancel()
			return bus.Publish(ctx, []emit.Event{{Session: probeSession, Data: []byte(request(probeSession, "Hello"))}}) == nil
		})
	}
}

func (c *natsCluster) config(more string) string {
	file := filepath.Join(c.dir, "password")
	st.Must(c.t, os.WriteFile(file, []byte(c.password+"\n"), 0o600))
	return fmt.Sprintf("keyring: %q\nnats: {url: %q, user: whoasked.core, password_file: %q, replicas: %d}\n%s",
		filepath.Join(c.dir, "keyring.json"), strings.Join(c.urls, ","), file, len(c.urls), more)
}

func TestFaultExternalNATSRestarts(t *testing.T) {
	servers := startNATS(t, 1)
	p := st.Serve(t, servers.config(""))
	victim, rogue, bot := p.Admin.As("victim", "agent"), p.Admin.As("rogue", "agent"), p.Admin.As("bot", "agent")
	servers.admit(p.Dir, bot, "bot")
	expectIsolation(t, p.Admin, victim, rogue)

	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	for range max(1, *kills/10) {
		load.progress()
		servers.kill(0)
		servers.start(0)
	}
	load.audit(p.Admin)
	expectNowhere(t, filepath.Join(servers.dir, "store0"), "Revenue rose")

	_, problem, status := st.Run(t, request("imported", "Hello"), "publish", "--data", p.Dir, "-")
	same(t, problem, status, 0)
	same(t, "imported", len(p.Admin.Stored("agent=import")), 1)

	bus := dial(t, rogue, "rogue", nats.NoReconnect())
	p.Admin.Call(http.MethodDelete, "/v1/tokens/rogue", nil, nil)
	servers.admit(p.Dir, bot, "bot")
	st.Eventually(t, "the removed agent's connection to close", bus.Conn.IsClosed)
}

func TestFaultThreeWorkersOnThreeServers(t *testing.T) {
	servers := startNATS(t, 3)
	settings := servers.config(refundBudget(t) + fmt.Sprintf("clickhouse: {dsn: %q}\nagents: [{name: careful, profile: strict}]", startClickHouse(t).DSN()))
	workers := []*st.Process{st.Serve(t, settings), st.Serve(t, settings), st.Serve(t, strings.Replace(settings, ", replicas: 3", "", 1))}
	for _, stream := range servers.streams() {
		same(t, "replicas of "+stream.Name+" after a worker without the setting", stream.Replicas, 3)
	}
	share := func(alive ...*st.Process) {
		st.Eventually(t, "the partitions to be shared out", func() bool {
			total := 0
			for _, worker := range alive {
				var status record.Status
				if worker.Admin.Do(t.Context(), get, "/v1/status", nil, &status) != nil || status.Workers != len(alive) || status.Partitions < 5 {
					return false
				}
				total += status.Partitions
			}
			return total == pipeline.Partitions
		})
	}
	at := func(worker int, caller st.Caller) st.Caller {
		caller.HTTP = workers[worker].Admin.HTTP
		st.Eventually(t, "the token to reach another worker", func() bool { return caller.Code(get, "/v1/whoami", nil) == "" })
		return caller
	}
	share(workers...)
	bot, careful := workers[0].Admin.As("bot", "agent"), workers[1].Admin.As("careful", "agent")
	servers.admit(workers[0].Dir, bot, "bot")
	shop := workers[0].Admin.As("shop", "agent")
	same(t, "refunds that fit the budget, over all workers", refundAtOnce(t, "s", 40, shop, at(1, shop), at(2, shop)), 25)
	allowEverywhere(t, workers[1].Admin, shop)
	var racers sync.WaitGroup
	for i := range 12 {
		admin := at(i%3, workers[0].Admin)
		racers.Go(func() {
			if code := admin.Code(post, "/v1/tokens/shop/rotate", `{"overlap":"1h"}`); code != "" && code != "changed" {
				t.Error("losing a race for a key on replicas gave", code)
			}
		})
	}
	racers.Wait()
	approval := hold(t, at(2, careful), "s")
	load := startLoad(t, overHTTP(bot), overHTTP(at(1, bot)), dial(t, bot, "bot"))
	load.progress()

	t.Log("a worker is paused, loses its partitions, and wakes")
	workers[2].Signal(syscall.SIGSTOP)
	share(workers[0], workers[1])
	load.progress()
	workers[0].Admin.Call(post, approval, approve, nil)
	same(t, "confirmed at one worker", careful.Code(post, "/v1/confirm", confirmMail("s", "a", bob)), "")
	var revoked record.Revocation
	workers[0].Admin.Call(post, "/v1/revocations", `{"agent":"careful"}`, &revoked)
	workers[2].Signal(syscall.SIGCONT)
	same(t, "confirmed again at the one that woke", at(2, careful).Code(post, "/v1/confirm", confirmMail("s", "a", bob)), "used")
	for i := range 30 {
		same(t, "revoked everywhere", at(2, careful).Check(mail(fmt.Sprint(i), "a", bob)).Verdict, schema.Deny)
	}
	share(workers...)

	t.Log("a worker and a server are killed")
	workers[2].Stop(syscall.SIGKILL)
	servers.kill(1)
	share(workers[0], workers[1])
	load.audit(workers[0].Admin)
	same(t, "revocations listed", len(st.List[record.Revocation](workers[1].Admin, "/v1/revocations", "agent=careful")), 1)
	elsewhere := at(0, careful)
	workers[1].Admin.Call(http.MethodDelete, "/v1/tokens/careful", nil, nil)
	st.Eventually(t, "a removed token to stop working at the other worker", func() bool { return elsewhere.Code(get, "/v1/whoami", nil) != "" })
}
