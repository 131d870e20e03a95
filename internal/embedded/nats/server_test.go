package nats

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/keyring"
)

func options(t *testing.T) Options {
	return Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", Keys: keyring.New(), Log: slog.New(slog.DiscardHandler)}
}

func TestAnotherKeyringIsRefusedAndHarmsNothing(t *testing.T) {
	right := options(t)
	wrong := right
	wrong.Keys = keyring.New()
	for i, o := range []Options{right, wrong, right} {
		s, err := Start(o)
		if err == nil {
			s.Close()
		}
		if refused := err != nil && strings.Contains(err.Error(), "restore the keyring"); refused != (i == 1) || err != nil && !refused {
			t.Fatalf("start %d: %v", i, err)
		}
	}
}

func TestOnlyAnAdmittedAgentGetsInUntilItIsDisconnected(t *testing.T) {
	s, err := Start(options(t))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	closed := make(chan struct{})
	logIn := func(user, password string, more ...nats.Option) (*nats.Conn, error) {
		return nats.Connect(s.server.ClientURL(), append(more, nats.UserInfo(user, password), nats.NoReconnect(), nats.Timeout(time.Minute))...)
	}
	if _, err := logIn("bot", "right"); err == nil {
		t.Fatal("an agent got in before any was admitted")
	}
	s.Admit(func(_, password string) (string, bool) { return "token-1", password == "right" })
	for user, password := range map[string]string{"bot": "wrong", coreUser: "right", "bot.>": "right"} {
		if _, err := logIn(user, password); err == nil {
			t.Errorf("%s got in with the %s password", user, password)
		}
	}
	conn, err := logIn("bot", "right", nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := s.Disconnect("token-1"); err != nil {
		t.Fatal(err)
	}
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Error("the connection is still open")
	}
}

// The stock server races when it is reloaded during a login. This one is never reloaded, and the race
// detector must find nothing in what it does instead.
func TestAgentsLogInWhileAccountsAreAddedAndConnectionsListed(t *testing.T) {
	s, err := Start(options(t))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.Admit(func(agent, _ string) (string, bool) { return "token-" + agent, true })
	var agents sync.WaitGroup
	for i := range 40 {
		agents.Go(func() {
			agent := "bot" + strconv.Itoa(i/2)
			conn, err := nats.Connect(s.URL(), nats.UserInfo(agent, "any"), nats.Timeout(time.Minute))
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			listed := false
			err = s.Activity(func(token string, _ time.Time) { listed = listed || token == "token-"+agent })
			if err != nil || !listed {
				t.Errorf("%s is not listed under its token: %v", agent, err)
			}
		})
	}
	agents.Wait()
}

func TestAFlippedSequenceNumberStopsTheStartUntilItIsAccepted(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	o := options(t)
	s, err := Start(o)
	must(err)
	conn, err := s.Connect()
	must(err)
	js, err := jetstream.New(conn)
	must(err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"s"}})
	must(err)
	for range 3 {
		_, err = js.Publish(t.Context(), "s", nil)
		must(err)
	}
	conn.Close()
	s.Close()
	file := filepath.Join(streamsDir(o.Dir), "S", "msgs", "1.blk")
	data, err := os.ReadFile(file)
	must(err)
	data[len(data)/3+4+3] ^= 1 // the second message's number grows by 2²⁴, which would not yet fill this machine
	must(os.WriteFile(file, data, 0o600))
	if _, err := Start(o); err == nil || !strings.Contains(err.Error(), "--accept-loss S") {
		t.Fatal(err)
	}
	for _, o.AcceptLoss = range [][]string{{"S"}, nil} {
		s, err = Start(o)
		must(err)
		s.Close()
	}
}
