// Package nats runs a NATS server inside the process, with JetStream encrypted
// on disk and an account of its own for each agent.
package nats

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/schema"
)

// MaxPayload is the largest event, and room for what travels with it.
const MaxPayload = schema.MaxEventBytes + 64<<10

// Options configures a server.
type Options struct {
	Dir    string
	Listen string // host:port; port 0 picks a free one
	TLS    *tls.Config
	Keys   *keyring.Keyring
	// Fsync makes every acknowledgement wait for the disk.
	Fsync bool
	// AcceptLoss names the streams whose damaged files may be cut short.
	AcceptLoss []string
	Log        *slog.Logger
}

// Server is a running NATS server.
type Server struct {
	server *server.Server
	*accounts
	failure *logger
}

// Start returns once the server takes connections. No agent gets in until Admit is called.
func Start(options Options) (*Server, error) {
	host, portText, err := net.SplitHostPort(options.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("the NATS address %q is not HOST:PORT", options.Listen)
	}
	key, err := streamKey(options.Dir, options.Keys)
	if err == nil {
		err = checkBlocks(options)
	}
	if err != nil {
		return nil, err
	}
	s := &Server{accounts: newAccounts(rand.Text()), failure: newLogger(options.Log)}
	settings := &server.Options{
		ServerName: "whoasked", Host: host, Port: int(port), NoSigs: true, TLSConfig: options.TLS,
		MaxPayload: MaxPayload, MaxPending: 256 << 20,
		Accounts:                   []*server.Account{server.NewAccount(coreAccount)},
		CustomClientAuthentication: s.accounts,
		JetStream:                  true, StoreDir: options.Dir, SyncAlways: options.Fsync,
		JetStreamKey: key, JetStreamCipher: server.AES,
		// The streams have their own limits. The server would refuse to start if these exceeded the free disk.
		JetStreamMaxStore: 1 << 50, JetStreamMaxMemory: 256 << 20,
	}
	if port == 0 {
		settings.Port = server.RANDOM_PORT
	}
	if s.server, err = server.NewServer(settings); err != nil {
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	s.server.SetLogger(s.failure, false, false)
	if err := s.start(); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	if err := renameio.WriteFile(keyIDFile(options.Dir), []byte(options.Keys.Current().ID), 0o600); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start() error {
	s.server.Start()
	for !s.server.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err := <-s.failure.fatal:
			return err
		default:
		}
	}
	return s.open(s.server)
}

// URL is where agents connect.
func (s *Server) URL() string { return s.server.ClientURL() }

// Connect opens an in-process connection to the core account.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(options, nats.InProcessServer(s.server), nats.UserInfo(coreUser, s.corePassword))...)
}

// Working reports whether the streams still take messages. After one failed write, as on a full disk, they never do again.
func (s *Server) Working() bool {
	// The server gives its check of the listener one millisecond, which a busy machine can miss.
	ofStreams := func(problem server.HealthzError) bool { return problem.Type != server.HealthzErrorConn }
	return unlessStuck(time.Minute, func() bool {
		return s.server.JetStreamEnabled() && !slices.ContainsFunc(s.server.Healthz(&server.HealthzOptions{Details: true}).Errors, ofStreams)
	})
}

// Close stops the server and waits until its files are closed. Giving up on that is as safe as a crash.
func (s *Server) Close() {
	unlessStuck(15*time.Second, func() bool {
		s.server.Shutdown()
		s.server.WaitForShutdown()
		return true
	})
}

// unlessStuck bounds a call into the server, which deadlocks if the disk is full during a purge.
func unlessStuck(timeout time.Duration, call func() bool) bool {
	result := make(chan bool, 1)
	go func() { result <- call() }()
	select {
	case ok := <-result:
		return ok
	case <-time.After(timeout):
		return false
	}
}
