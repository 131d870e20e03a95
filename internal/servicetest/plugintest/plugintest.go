// Package plugintest stands in for Grafana in tests and benchmarks: it builds the
// data source's binary, talks to it over gRPC, and reads the dashboards' queries.
package plugintest

import (
	"context"
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/grpcplugin"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// Plugin is the running binary, with the settings of one data source.
type Plugin struct {
	data        grpcplugin.DataClient
	diagnostics grpcplugin.DiagnosticsClient
	settings    *pluginv2.DataSourceInstanceSettings
	headers     map[string]string
}

// Start builds and starts the plugin, until the test ends.
func Start(t testing.TB) Plugin {
	t.Helper()
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  plugin.HandshakeConfig{ProtocolVersion: grpcplugin.ProtocolVersion, MagicCookieKey: grpcplugin.MagicCookieKey, MagicCookieValue: grpcplugin.MagicCookieValue},
		Plugins:          plugin.PluginSet{"data": &grpcplugin.DataGRPCPlugin{}, "diagnostics": &grpcplugin.DiagnosticsGRPCPlugin{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              exec.Command(servicetest.Build(t, "./dashboards/cmd/gpx_whoasked")),
		StartTimeout:     servicetest.Patience,
		Logger:           hclog.NewNullLogger(),
	})
	t.Cleanup(client.Kill)
	connection, err := client.Client()
	servicetest.Must(t, err)
	data, err := connection.Dispense("data")
	servicetest.Must(t, err)
	diagnostics, err := connection.Dispense("diagnostics")
	servicetest.Must(t, err)
	return Plugin{data: data.(grpcplugin.DataClient), diagnostics: diagnostics.(grpcplugin.DiagnosticsClient)}
}

// With returns the plugin with other settings, as after someone has saved them in Grafana.
func (p Plugin) With(url, token, jsonData string) Plugin {
	// The plugin caches an instance by id, so each set of settings gets its own.
	id := time.Now().UnixNano()
	p.settings = &pluginv2.DataSourceInstanceSettings{Id: id, Uid: "whoasked", Url: url, JsonData: []byte(jsonData), DecryptedSecureJsonData: map[string]string{"token": token}}
	return p
}

// ForAlert returns the plugin as an alert rule asks it.
func (p Plugin) ForAlert() Plugin {
	p.headers = map[string]string{backend.FromAlertHeaderName: "true"}
	return p
}

func (p Plugin) context() *pluginv2.PluginContext {
	return &pluginv2.PluginContext{PluginId: "whoasked-audit-datasource", DataSourceInstanceSettings: p.settings}
}

// Health is the button "Save & test".
func (p Plugin) Health(t testing.TB) (ok bool, message string) {
	t.Helper()
	result, err := p.diagnostics.CheckHealth(t.Context(), &pluginv2.CheckHealthRequest{PluginContext: p.context()})
	servicetest.Must(t, err)
	return result.Status == pluginv2.CheckHealthResponse_OK, result.Message
}

// Query runs one query over the time that has just passed, with the interval that alert rules use.
func (p Plugin) Query(t testing.TB, query json.RawMessage, past time.Duration) backend.DataResponse {
	t.Helper()
	now := time.Now().Add(time.Millisecond)
	response, err := p.Between(t.Context(), query, now.Add(-past), now)
	servicetest.Must(t, err)
	return response
}

// Between runs one query over a range.
func (p Plugin) Between(ctx context.Context, query json.RawMessage, from, to time.Time) (backend.DataResponse, error) {
	encoded, err := p.data.QueryData(ctx, &pluginv2.QueryDataRequest{PluginContext: p.context(), Headers: p.headers, Queries: []*pluginv2.DataQuery{{
		RefId: "A", Json: query, IntervalMS: 1000, MaxDataPoints: 43200,
		TimeRange: &pluginv2.TimeRange{FromEpochMS: from.UnixMilli(), ToEpochMS: to.UnixMilli()},
	}}})
	if err != nil {
		return backend.DataResponse{}, err
	}
	response, err := backend.FromProto().QueryDataResponse(encoded)
	if err != nil {
		return backend.DataResponse{}, err
	}
	return response.Responses["A"], nil
}
