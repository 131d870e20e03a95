package release

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/client"
	"github.com/whoasked/whoasked/internal/remote"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const request = `{"type":"request","session":"s","text":"Read notes.txt"}`

// certify signs the template by itself, and returns the configuration that serves it. Commands trust it until the test ends.
func certify(t *testing.T, template x509.Certificate) (yaml string, trust *tls.Config) {
	public, private, _ := ed25519.GenerateKey(nil)
	template.NotAfter = time.Now().Add(time.Hour)
	certificate, err := x509.CreateCertificate(rand.Reader, &template, &template, public, private)
	st.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	st.Must(t, err)
	dir, text := t.TempDir(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	st.Must(t, os.WriteFile(certFile, text, 0o600))
	st.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	t.Setenv("SSL_CERT_FILE", certFile)
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(text)
	return fmt.Sprintf("tls: {cert_file: %q, key_file: %q}", certFile, keyFile), trust
}

func trusting(trust *tls.Config) *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
}

func TestTLSForHTTPAndNATS(t *testing.T) {
	yaml, trust := certify(t, x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	p := st.Serve(t, yaml)
	p.Admin.Client = trusting(trust)
	token := strings.TrimSpace(whoasked(t, "token", "add", "mail-bot", "--role", "agent", "--data", p.Dir))

	c, err := client.Connect(t.Context(), client.Options{
		URL: p.Admin.HTTP, Token: token, HTTPClient: p.Admin.Client, NATS: p.Admin.NATS, NATSOptions: []nats.Option{nats.Secure(trust)},
	})
	st.Must(t, err)
	session, read := c.Start(client.Request{Text: "Read notes.txt"}), schema.Event{Type: schema.Action, Tool: "read_file", Args: []byte(`{"path":"notes.txt"}`)}
	verdict, err := session.Check(t.Context(), read)
	st.Must(t, err)
	st.Must(t, session.Confirm(t.Context(), read, verdict))
	st.Must(t, c.Close(t.Context()))

	plain := p.Admin
	plain.HTTP = strings.Replace(plain.HTTP, "https:", "http:", 1)
	same(t, "HTTP without TLS", plain.Code(http.MethodGet, "/v1/whoami", nil), "http_error")
	bus, err := nats.Connect(strings.Replace(p.Admin.NATS, "tls:", "nats:", 1), nats.UserInfo("mail-bot", token), nats.Secure(trust))
	st.Must(t, err)
	defer bus.Close()
	same(t, "NATS requires TLS", bus.TLSRequired(), true)
}

// Most certificates have a name and no address.
func TestCommandsWorkWithACertificateForAName(t *testing.T) {
	yaml, trust := certify(t, x509.Certificate{DNSNames: []string{"localhost"}})
	p := st.Serve(t, yaml)
	p.Admin.Client = trusting(trust)
	_, problem, status := st.Run(t, request, "publish", "--data", p.Dir, "-")
	same(t, problem, status, 0)
	same(t, "stored events", len(p.Admin.Stored("agent=import")), 1)
}

func TestListeningBeyondLoopbackTakesTLSOrAFlag(t *testing.T) {
	yaml, trust := certify(t, x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	dir, withTLS := st.Folder(t, yaml)
	const local, all = "127.0.0.1:0", "0.0.0.0:0"
	serve := func(web, bus string, more ...string) []string {
		return append([]string{"serve", "--data", dir, "--http", web, "--nats-listen", bus}, more...)
	}
	for _, address := range []string{all, ":0", "[::]:0"} {
		refused(t, "--http "+address+" is beyond loopback", serve(address, local)...)
		refused(t, "--nats-listen "+address+" is beyond loopback", serve(local, address)...)
	}

	for scheme, flag := range map[string]string{"http": "--allow-plaintext", "https": "--config=" + withTLS} {
		cmd := exec.CommandContext(t.Context(), st.Binary(t), serve(all, all, flag)...)
		cmd.Stderr = t.Output()
		st.Must(t, cmd.Start())
		admin := st.Caller{T: t}
		st.Eventually(t, "the service to be ready", func() bool {
			admin.Service, _ = remote.Find(dir)
			return admin.HTTP != ""
		})
		if !strings.HasPrefix(admin.HTTP, scheme+"://127.0.0.1:") {
			t.Fatal("the service announces", admin.HTTP)
		}
		admin.Client = trusting(trust)
		_, problem, status := st.Run(t, request, "publish", "--data", dir, "--agent", scheme, "-")
		same(t, problem, status, 0)
		same(t, "events stored over "+scheme, len(admin.Stored("agent="+scheme)), 1)
		st.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		st.Must(t, cmd.Wait())
	}
}
