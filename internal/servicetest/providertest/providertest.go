// Package providertest runs a real OpenID Connect provider, oidc-provider from npm, for the tests of signing in.
package providertest

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

// Provider runs until the test ends.
type Provider struct {
	Issuer     string
	secretFile string
}

// Start needs the packages that 'make test' installs.
func Start(t testing.TB) *Provider {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	cmd := exec.Command("node", filepath.Join(filepath.Dir(file), "provider.js"))
	cmd.Stderr = t.Output()
	stdin, err := cmd.StdinPipe()
	st.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	st.Must(t, err)
	st.Must(t, cmd.Start())
	t.Cleanup(func() { stdin.Close(); _ = cmd.Wait() })
	issuer, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("the provider did not start; run 'make internal/servicetest/providertest/node_modules'")
	}
	p := &Provider{strings.TrimSpace(issuer), filepath.Join(t.TempDir(), "secret")}
	st.Must(t, os.WriteFile(p.secretFile, []byte("for+tests/only\n"), 0o600))
	return p
}

// Settings is the sign_in line of a configuration, with more of its keys.
func (p *Provider) Settings(more string) string {
	return fmt.Sprintf("\nsign_in: {issuer: %q, client_id: whoasked, secret_file: %q, %s}\n", p.Issuer, p.secretFile, more)
}

// Set changes a part of the state that provider.js describes.
func (p *Provider) Set(t testing.TB, key string, value any) {
	t.Helper()
	st.Must(t, remote.Service{HTTP: p.Issuer}.Do(t.Context(), http.MethodPost, "/control", map[string]any{key: value}, nil))
}

// Put adds or changes the person LOGIN@example.com.
func (p *Provider) Put(t testing.TB, login string, groups ...string) {
	t.Helper()
	p.Set(t, "people", map[string]any{login: map[string]any{"groups": groups}})
}

// Browser has the provider's cookies, and submits its forms.
type Browser struct {
	t      testing.TB
	client *http.Client
}

// Browser returns one that has never signed in.
func (p *Provider) Browser(t testing.TB) Browser {
	jar, _ := cookiejar.New(nil)
	return Browser{t, &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), p.Issuer+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

// Visit signs in from a page of the provider on, and returns the query with which that sends the browser back, if it does.
func (b Browser) Visit(page, login string) url.Values {
	b.t.Helper()
	form, field := regexp.MustCompile(`<form[^>]* action="([^"]*)"`), regexp.MustCompile(`name="(\w+)" value="([^"]*)"`)
	response, err := b.client.Get(page)
	for range 10 {
		st.Must(b.t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if back, err := response.Location(); err == nil {
			return back.Query()
		}
		action := form.FindSubmatch(body)
		if action == nil && response.StatusCode == http.StatusOK {
			return nil
		}
		if action == nil {
			b.t.Fatalf("the provider answered %s", cmp.Or(string(body), response.Status))
		}
		values := url.Values{"login": {login}}
		for _, pair := range field.FindAllSubmatch(body, -1) {
			values.Set(string(pair[1]), html.UnescapeString(string(pair[2])))
		}
		to, _ := response.Request.URL.Parse(html.UnescapeString(string(action[1])))
		response, err = b.client.PostForm(to.String(), values) //nolint:bodyclose // at the next turn
	}
	b.t.Fatal("the provider's forms do not end")
	return nil
}
