package store

import (
	"crypto/rand"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestErrorsNeverShowThePassword(t *testing.T) {
	t.Parallel()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	// The port stays ours. If a relay to the embedded server got it, this unknown user would abort that server.
	defer closed.Close()
	go func() {
		for conn, err := closed.Accept(); err == nil; conn, err = closed.Accept() {
			conn.Close()
		}
	}()
	password := rand.Text()
	for _, dsn := range []string{"clickhouse://u:PW@HOST/db", "clickhouse://u:PW%zz@HOST", "clickhouse://u:1/PW@HOST", "clickhouse://u:PW/x@HOST",
		"clickhouse://u:PW#@HOST", "clickhouse://u:1?PW@HOST", "clickhouse://u:PW@HOST?dial_timeout=PW", "http://u:PW@HOST", "u:PW@HOST"} {
		s, err := Open(Options{DSN: strings.NewReplacer("PW", password, "HOST", closed.Addr().String()).Replace(dsn)})
		if err == nil {
			if s.client.Addr[0] != closed.Addr().String() {
				t.Errorf("%s was taken for another address", dsn)
				continue
			}
			err = s.Migrate(t.Context())
			s.Close()
		}
		if err == nil || strings.Contains(err.Error(), password) {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

// The embedded server has no TLS port, so a relay stands in front of it.
func TestTLSAndASeparatePassword(t *testing.T) {
	t.Parallel()
	certificates := httptest.NewTLSServer(nil)
	defer certificates.Close()
	relay, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certificates.TLS.Certificates})
	must(t, err)
	defer relay.Close()
	options := newOptions()
	dsn, _ := url.Parse(options.DSN)
	go func(address string) {
		for front, err := relay.Accept(); err == nil; front, err = relay.Accept() {
			if back, err := net.Dial("tcp", address); err == nil {
				go func() { _, _ = io.Copy(back, front); back.Close() }()
				go func() { _, _ = io.Copy(front, back); front.Close() }()
			}
		}
	}(dsn.Host)
	options.Password, _ = dsn.User.Password()
	dsn.User, dsn.Host = url.User(dsn.User.Username()), relay.Addr().String()
	options.DSN = dsn.String() + "?secure=true"
	if err := open(t, options).Ping(t.Context()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority: %v", err)
	}
	options.TLS = &tls.Config{RootCAs: certificates.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	s := open(t, options)
	drain(t, s, &testFeed{records: numbered(1, 3, 1)})
	intact(t, s, 3)
}
