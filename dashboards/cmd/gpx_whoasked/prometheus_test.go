package main

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/plugintest"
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

// query answers a panel's query for this moment, as Grafana's Prometheus data source would.
func (p prometheus) query(target json.RawMessage) (frames data.Frames, err error) {
	var query struct{ Expr, LegendFormat string }
	if err := json.Unmarshal(target, &query); err != nil {
		return nil, err
	}
	response, err := http.PostForm(string(p)+"/api/v1/query", url.Values{"query": {strings.ReplaceAll(query.Expr, "$__rate_interval", "1m")}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any // a time, and a number as text
			}
		}
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	for _, sample := range answer.Data.Result {
		name := query.LegendFormat
		for label, value := range sample.Metric {
			name = strings.ReplaceAll(name, "{{"+label+"}}", value)
		}
		number, _ := strconv.ParseFloat(sample.Value[1].(string), 64)
		frames = append(frames, data.NewFrame("", data.NewField("time", nil, []time.Time{time.Now()}),
			data.NewField("value", nil, []float64{number}).SetConfig(&data.FieldConfig{DisplayNameFromDS: name}),
		).SetMeta(&data.FrameMeta{Type: data.FrameTypeTimeSeriesMulti}))
	}
	slices.SortFunc(frames, func(a, b *data.Frame) int {
		return strings.Compare(a.Fields[1].Config.DisplayNameFromDS, b.Fields[1].Config.DisplayNameFromDS)
	})
	return frames, err
}

func checkMetrics(t *testing.T, p prometheus) {
	for _, target := range plugintest.Targets(t, "../../json") {
		if target.Prometheus {
			servicetest.Eventually(t, target.Name, func() bool {
				frames, err := p.query(target.Query)
				return err == nil && len(frames) > 0 && matches(shown[target.Name], summarise(frames))
			})
		}
	}
}
