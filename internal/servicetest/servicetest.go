// Package servicetest runs the real service, with its embedded NATS and
// ClickHouse, for the tests of other packages.
package servicetest

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service"
	"github.com/whoasked/whoasked/internal/service/datadir"
	"github.com/whoasked/whoasked/schema"
)

// Patience bounds a wait for something that must happen. It only keeps a failure from hanging.
const Patience = 3 * time.Minute

// Main is the TestMain of a package that runs the service or the command.
func Main(m *testing.M) {
	clickhouse.RunChildIfAsked()
	os.Exit(failOnRaces(m.Run))
}

// Service runs inside the test's process, until the test ends.
type Service struct {
	*service.Service
	Admin Caller
	// Dir is the data folder. The configuration file is beside it.
	Dir, ConfigFile string
}

// Start runs a service with this YAML configuration, on free ports.
func Start(t testing.TB, yaml string) *Service {
	t.Helper()
	s := &Service{}
	s.Dir, s.ConfigFile = Folder(t, yaml)
	s.Restart(t)
	return s
}

// Folder writes a configuration file, and returns it with the name for a data folder beside it.
func Folder(t testing.TB, yaml string) (dir, configFile string) {
	t.Helper()
	root := t.TempDir()
	configFile = filepath.Join(root, "whoasked.yaml")
	Must(t, os.WriteFile(configFile, []byte(yaml), 0o600))
	return filepath.Join(root, "data"), configFile
}

// Restart stops the service if it runs, and starts it on the same folder and ports.
func (s *Service) Restart(t testing.TB) {
	t.Helper()
	options := service.Options{
		Dir: datadir.Dir(s.Dir), ConfigFile: s.ConfigFile, HTTP: anyPort, NATSListen: anyPort,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	if s.Service != nil {
		s.Close()
		options.HTTP, options.NATSListen = hostOf(s.Connection.HTTP), hostOf(s.Connection.NATS)
	}
	var err error
	options.Config, err = config.Load(s.ConfigFile)
	Must(t, err)
	s.Service, err = service.Start(t.Context(), options)
	Must(t, err)
	started := s.Service
	t.Cleanup(started.Close)
	s.Admin = Caller{s.Connection, t}
}

const anyPort = "127.0.0.1:0"

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return anyPort
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for something that happens in the background.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Caller uses the API with one token. Its methods end the test on an error, except Code.
type Caller struct {
	remote.Service
	T testing.TB
}

func (c Caller) try(method, path string, in, out any) error {
	if text, ok := in.(string); ok {
		in = []byte(text)
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return c.Do(ctx, method, path, in, out)
}

// Call sends in, which may be a string of JSON, and decodes the answer into out.
func (c Caller) Call(method, path string, in, out any) {
	c.T.Helper()
	if err := c.try(method, path, in, out); err != nil {
		c.T.Fatalf("%s %s: %v", method, path, err)
	}
}

// Code returns the answer's error code, "" on success, or the text of any other error.
func (c Caller) Code(method, path string, in any) string {
	err := c.try(method, path, in, nil)
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		return refusal.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// As makes a token, and returns a caller that uses it.
func (c Caller) As(name, role string, agents ...string) Caller {
	c.T.Helper()
	var made struct {
		Token string `json:"token"`
	}
	c.Call(http.MethodPost, "/v1/tokens", map[string]any{"name": name, "role": role, "agents": agents}, &made)
	c.Token = made.Token
	return c
}

// Publish sends events, each a string of JSON.
func (c Caller) Publish(events ...string) {
	c.T.Helper()
	var lines string
	for _, event := range events {
		lines += event + "\n"
	}
	c.Call(http.MethodPost, "/v1/events", lines, nil)
}

// Check asks for a verdict.
func (c Caller) Check(action string) (verdict schema.Verdict) {
	c.T.Helper()
	c.Call(http.MethodPost, "/v1/check", action, &verdict)
	return verdict
}

// Stored waits for the store, and returns the records that a query such as "session=s1" selects.
func (c Caller) Stored(query string) []record.Record {
	c.T.Helper()
	Eventually(c.T, "the store to catch up", func() bool {
		code := c.Code(http.MethodPost, "/v1/sync", nil)
		if code != "" && code != "unavailable" { // which is what a timeout in a busy service gives
			c.T.Fatal("POST /v1/sync:", code)
		}
		return code == ""
	})
	return List[record.Record](c, "/v1/events", query)
}

// List reads all pages of a list.
func List[T any](c Caller, path, query string) []T {
	c.T.Helper()
	values, err := url.ParseQuery(query)
	Must(c.T, err)
	items, _, err := remote.List[T](context.Background(), c.Service, path, values, 0)
	Must(c.T, err)
	return items
}
