package e2e

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

func (c *natsCluster) jetStream() jetstream.JetStream {
	conn, err := nats.Connect(c.urls[0], nats.UserInfo("whoasked.core", c.password))
	st.Must(c.t, err)
	c.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(st.Patience))
	st.Must(c.t, err)
	return js
}

func (c *natsCluster) streams() (all []jetstream.StreamConfig) {
	list := c.jetStream().ListStreams(c.t.Context())
	for info := range list.Info() {
		all = append(all, info.Config)
	}
	st.Must(c.t, list.Err())
	return all
}

// posingAs relays to the first server, and has it give another version.
func (c *natsCluster) posingAs(version string) (url string) {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	st.Must(c.t, err)
	c.t.Cleanup(func() { relay.Close() })
	go func() {
		for front, err := relay.Accept(); err == nil; front, err = relay.Accept() {
			if back, err := net.Dial("tcp", strings.TrimPrefix(c.urls[0], "nats://")); err == nil {
				rest := bufio.NewReader(back)
				info, _ := rest.ReadString('\n')
				info = regexp.MustCompile(`"version":"[^"]*"`).ReplaceAllString(info, `"version":"`+version+`"`)
				go func() { _, _ = io.Copy(back, front); back.Close() }()
				go func() { _, _ = io.Copy(front, io.MultiReader(strings.NewReader(info), rest)); front.Close() }()
			}
		}
	}()
	return "nats://" + relay.Addr().String()
}

func TestAnOldNATSIsRefusedAndWhatItLeftIsTakenUp(t *testing.T) {
	t.Parallel()
	servers := startNATS(t, 1)
	dir, file := st.Folder(t, strings.Replace(servers.config(""), servers.urls[0], servers.posingAs("2.9.10"), 1))
	old := &st.Process{Dir: dir, ConfigFile: file}
	old.Launch(t)
	st.Eventually(t, "serve to refuse", old.Exited)
	same(t, old.Log(), strings.Contains(old.Log(), "2.10 or newer"), true)
	same(t, "streams left behind", len(servers.streams()), 0)

	// Such a server drops a stream's metadata, and earlier releases failed only after that.
	_, err := servers.jetStream().CreateStream(t.Context(), jetstream.StreamConfig{Name: "JOURNAL", Subjects: []string{"whoasked.journal.*"}})
	st.Must(t, err)
	st.Serve(t, servers.config(""))
}

func TestAnAccountThatDemandsSizes(t *testing.T) {
	t.Parallel()
	servers := startNATS(t, 1)
	servers.kill(0)
	for name, change := range map[string]*strings.Replacer{
		"accounts.conf": strings.NewReplacer("jetstream: enabled", "jetstream: {max_bytes_required: true}"),
		"whoasked.conf": strings.NewReplacer("cipher: aes", "cipher: aes, max_file_store: 1TB"), // whatever this disk has free
	} {
		text, err := os.ReadFile(filepath.Join(servers.dir, name))
		st.Must(t, err)
		st.Must(t, os.WriteFile(filepath.Join(servers.dir, name), []byte(change.Replace(string(text))), 0o600))
	}
	servers.start(0)
	servers.await()
	p := st.Serve(t, servers.config(""))
	p.Stop(syscall.SIGTERM)
	p.Start(t)
	p.Admin.As("bot", "agent").Publish(request("s", "Hello"))
	same(t, "stored", len(p.Admin.Stored("agent=bot")), 1)
	for _, stream := range servers.streams() {
		same(t, stream.Name+" has a size", stream.MaxBytes > 0, true)
	}
}
