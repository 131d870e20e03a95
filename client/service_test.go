package client_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service"
	"github.com/whoasked/whoasked/internal/service/datadir"
)

// startService runs a real service for an example, which has no testing.T, and names it in the environment.
func startService() (stop func()) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	root, err := os.MkdirTemp("", "example")
	check(err)
	s, err := service.Start(context.Background(), service.Options{
		Dir: datadir.Dir(filepath.Join(root, "data")), Config: new(config.Default()),
		HTTP: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	})
	check(err)
	var agent struct {
		Token string `json:"token"`
	}
	check(s.Connection.Do(context.Background(), http.MethodPost, "/v1/tokens", []byte(`{"name":"mail-bot","role":"agent"}`), &agent))
	check(errors.Join(os.Setenv(remote.URLVariable, s.Connection.HTTP), os.Setenv(remote.TokenVariable, agent.Token)))
	return func() {
		s.Close()
		check(errors.Join(os.Unsetenv(remote.URLVariable), os.Unsetenv(remote.TokenVariable), os.RemoveAll(root)))
	}
}
