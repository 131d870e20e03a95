package rsyslog

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

func TestMain(m *testing.M) { st.Main(m) }

// siem keeps the ids of the agent's events that it was sent.
type siem struct {
	mu  sync.Mutex
	ids []string
}

func (s *siem) listen(t *testing.T) (port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	st.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for lines := bufio.NewReader(conn); s.take(t, lines); {
			}
			_ = conn.Close()
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

func (s *siem) take(t *testing.T, lines *bufio.Reader) bool {
	line, err := lines.ReadBytes('\n')
	if err != nil {
		return false
	}
	var event struct {
		Class    int `json:"class_uid"`
		Unmapped struct {
			Agent string `json:"agent"`
			ID    string `json:"id"`
		} `json:"unmapped"`
	}
	if err := json.Unmarshal(line, &event); err != nil || event.Class != 6003 {
		t.Errorf("%v: %.200s", err, line)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.Unmapped.Agent == "bot" {
		s.ids = append(s.ids, event.Unmapped.ID)
	}
	return true
}

func (s *siem) has() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ids)
}

// start returns what stops the command as systemd would.
func start(t *testing.T, cmd *exec.Cmd) (stop func()) {
	cmd.Stderr = t.Output()
	st.Must(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			t.Error(cmd.Args[0], err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func TestTheRecipeLosesRepeatsAndReordersNothingAcrossRestarts(t *testing.T) {
	p, dir, receiver := st.Serve(t, ""), t.TempDir(), &siem{}
	here := strings.NewReplacer("/var/log/whoasked", dir, "/var/lib/whoasked-feed", dir, "siem.example.com", "127.0.0.1", "5170", receiver.listen(t))
	recipe := func(name string) string {
		text, err := os.ReadFile(name)
		st.Must(t, err)
		return here.Replace(string(text))
	}
	settings := filepath.Join(dir, "rsyslog.conf")
	st.Must(t, os.WriteFile(settings, fmt.Appendf(nil, "global(workDirectory=%q)\n%s", dir, recipe("whoasked.conf")), 0o600))
	file, err := os.OpenFile(filepath.Join(dir, "feed.jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	st.Must(t, err)
	defer file.Close()
	viewer, bot := p.Admin.As("siem", "viewer"), p.Admin.As("bot", "agent")
	follow := func() func() {
		cmd := exec.Command(st.Binary(t), strings.Fields(regexp.MustCompile(`ExecStart=\S+ (.*)`).FindStringSubmatch(recipe("whoasked-feed.service"))[1])...)
		cmd.Env, cmd.Stdout = []string{"WHOASKED_URL=" + viewer.HTTP, "WHOASKED_TOKEN=" + viewer.Token, "GORACE=atexit_sleep_ms=0"}, file
		return start(t, cmd)
	}
	ship := func() func() { return start(t, exec.Command("rsyslogd", "-n", "-i", "NONE", "-f", settings)) }

	var sent []string
	publish := func(text string) {
		var events []string
		for range 20 {
			sent = append(sent, fmt.Sprint(len(sent)))
			events = append(events, fmt.Sprintf(`{"type":"request","session":"s","id":%q,"text":%q}`, sent[len(sent)-1], text))
		}
		bot.Publish(events...)
	}
	arrives := func() {
		st.Eventually(t, "the SIEM to have all", func() bool { return len(receiver.has()) >= len(sent) })
	}

	publish("Two\nlines, and a <134> of another log")
	stopFollowing, stopShipping := follow(), ship()
	arrives()
	publish(strings.Repeat("Long. ", 3000))
	p.Stop(syscall.SIGKILL)
	p.Start(t)
	arrives()
	stopFollowing()
	stopShipping()
	publish("While neither runs")
	follow()
	ship()
	if arrives(); !slices.Equal(receiver.has(), sent) {
		t.Errorf("got %v", receiver.has())
	}
}
