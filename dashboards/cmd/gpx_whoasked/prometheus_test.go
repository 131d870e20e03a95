package main

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// prometheus is the address of a real Prometheus that scrapes the service.
type prometheus string

func startPrometheus(t *testing.T, service string) prometheus {
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	servicetest.Must(t, os.WriteFile(config, []byte(`scrape_configs: [{job_name: whoasked, scrape_interval: 1s, static_configs: [{targets: ["`+strings.TrimPrefix(service, "http://")+`"]}]}]`), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	servicetest.Must(t, err)
	servicetest.Must(t, free.Close())
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", free.Addr().String())
	servicetest.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return prometheus("http://" + free.Addr().String())
}

// answers reports whether a panel's query has any series yet.
func (p prometheus) answers(t *testing.T, target json.RawMessage) bool {
	var query struct{ Expr string }
	servicetest.Must(t, json.Unmarshal(target, &query))
	response, err := http.PostForm(string(p)+"/api/v1/query", url.Values{"query": {query.Expr}})
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []any }
	}
	_ = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode == http.StatusBadRequest {
		t.Fatal(query.Expr, answer.Error)
	}
	return len(answer.Data.Result) > 0
}
