package service

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/whoasked/whoasked/internal/api"
	"github.com/whoasked/whoasked/internal/api/console"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
)

// certificateFor refuses an address that would carry tokens and raw events over a network in the clear.
func (s *Service) certificateFor(flag, address string) (*tls.Config, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%s must be HOST:PORT, such as 127.0.0.1:0", flag)
	}
	certificate, err := s.options.Config.TLS.Load()
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	if certificate == nil && !s.options.Plaintext && !config.IsLoopback(host) {
		return nil, fmt.Errorf("%s %s is beyond loopback; set tls.cert_file and tls.key_file, or pass --allow-plaintext", flag, address)
	}
	return certificate, nil
}

// listen comes early, so that a port that is taken stops the start at once.
func (s *Service) listen() (net.Listener, error) {
	certificate, err := s.certificateFor("--http", s.options.HTTP)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", s.options.HTTP)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http", err)
	}
	s.onClose(func() { _ = listener.Close() })
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if certificate == nil {
		s.Connection.HTTP = "http://" + address.String()
		return listener, nil
	}
	s.Connection.HTTP = "https://" + address.String()
	if leaf := certificate.Certificates[0].Leaf; leaf.VerifyHostname(address.IP.String()) != nil && len(leaf.DNSNames) > 0 {
		s.Connection.HTTP = fmt.Sprintf("https://%s:%d", leaf.DNSNames[0], address.Port)
	}
	return tls.NewListener(listener, certificate), nil
}

// publicURL is where people reach the service, for the links in alerts.
func (s *Service) publicURL() string {
	if url := s.options.Config.PublicURL; url != "" {
		return strings.TrimSuffix(url, "/")
	}
	return s.Connection.HTTP
}

func (s *Service) serveHTTP(listener net.Listener) {
	stopping := make(chan struct{})
	s.api = &api.Server{
		Pipeline: s.pipe, Store: s.store, Tokens: s.tokens, Policy: s.policy.Load,
		Metrics: s.metrics.Handler, Started: s.started, Stopping: stopping, Log: s.options.Log,
		Saved: s.saved.Saved, ApplySaved: s.applySaved, SignIns: s.signIns, PublicURL: s.publicURL(),
		OnOTLP: s.metrics.OTLP, OnInput: s.noteInput, MaxPayload: s.conn.MaxPayload,
	}
	if s.bus != nil {
		s.api.NATS = s.Connection.NATS
	}
	routes := s.api.Handler()
	console.Mount(routes)
	server := api.NewHTTPServer(routes, s.options.Log)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.fail(fmt.Errorf("serving HTTP: %w", err))
		}
	}()
	s.onClose(func() {
		close(stopping)
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
}

// adminToken returns this folder's admin token, and makes one if it has none that will go on working.
func (s *Service) adminToken(ctx context.Context) (string, error) {
	saved, _ := os.ReadFile(s.options.Dir.AdminToken())
	if token, known := s.tokens.Authenticate(string(saved)); known && token.Role == tokens.Admin && token.Expires.IsZero() {
		return string(saved), nil
	}
	secret, err := s.api.AddToken(ctx, tokens.Token{Name: "admin", Role: tokens.Admin}, "serve")
	if errors.Is(err, tokens.ErrExists) { // another worker's
		secret, err = s.api.AddToken(ctx, tokens.Token{Name: "admin-" + strings.ToLower(rand.Text()[:6]), Role: tokens.Admin}, "serve")
	}
	if err != nil {
		return "", fmt.Errorf("making the admin token: %w", err)
	}
	return secret, renameio.WriteFile(s.options.Dir.AdminToken(), []byte(secret), 0o600)
}
