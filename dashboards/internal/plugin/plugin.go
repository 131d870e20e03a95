// Package plugin is the Grafana data source. It reads through the whoasked API
// with a viewer's token, so Grafana never holds a key to the database.
package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/httpclient"
	"github.com/grafana/grafana-plugin-sdk-go/backend/instancemgmt"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/remote"
)

// ID is the plugin's id in plugin.json.
const ID = "whoasked-audit-datasource"

type source struct {
	service remote.Service
	// console is where a browser finds the console.
	console string
	// uid is Grafana's name for this data source.
	uid string
}

// New makes the data source for one set of settings.
func New(ctx context.Context, settings backend.DataSourceInstanceSettings) (instancemgmt.Instance, error) {
	var options struct {
		PublicURL string `json:"publicUrl"`
	}
	if len(settings.JSONData) > 0 {
		if err := json.Unmarshal(settings.JSONData, &options); err != nil {
			return nil, fmt.Errorf("the data source's settings: %w", err)
		}
	}
	// These options carry Grafana's usual TLS, proxy and timeout settings.
	clientOptions, err := settings.HTTPClientOptions(ctx)
	if err != nil {
		return nil, err
	}
	client, err := httpclient.New(clientOptions)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSpace(settings.URL)
	return &source{
		service: remote.Service{HTTP: address, Token: strings.TrimSpace(settings.DecryptedSecureJSONData["token"]), Client: client},
		console: strings.TrimRight(cmp.Or(strings.TrimSpace(options.PublicURL), address), "/") + "/console/",
		uid:     settings.UID,
	}, nil
}

// Dispose is called when the settings have changed.
func (s *source) Dispose() { s.service.Client.CloseIdleConnections() }

// CheckHealth reads one record, which tries the address, the token, its role and the store.
func (s *source) CheckHealth(ctx context.Context, _ *backend.CheckHealthRequest) (*backend.CheckHealthResult, error) {
	who, err := s.service.WhoAmI(ctx)
	if s.service.Token == "" {
		err = errors.New("no token is set; make one with: whoasked token add grafana --role viewer")
	}
	if err == nil {
		err = s.get(ctx, "/v1/events", url.Values{"limit": {"1"}, "order": {"newest"}}, nil)
	}
	if err != nil {
		return &backend.CheckHealthResult{Status: backend.HealthStatusError, Message: err.Error()}, nil //nolint:nilerr // the failure is the answer
	}
	message := "Reading as " + who.Name + "."
	if who.Role != "viewer" {
		message += " This token can also change things; a viewer's token is enough."
	}
	return &backend.CheckHealthResult{Status: backend.HealthStatusOk, Message: message}, nil
}

// QueryData answers each query apart, so that one bad query fails no other.
func (s *source) QueryData(ctx context.Context, request *backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	response := backend.NewQueryDataResponse()
	for _, raw := range request.Queries {
		q, err := parse(raw)
		if err != nil {
			response.Responses[raw.RefID] = backend.ErrDataResponseWithSource(backend.StatusBadRequest, backend.ErrorSourceDownstream, err.Error())
			continue
		}
		q.forAlert = request.Headers[backend.FromAlertHeaderName] == "true"
		frames, err := answers[q.Kind](s, ctx, q)
		response.Responses[raw.RefID] = respond(frames, err)
	}
	return response, nil
}

func respond(frames data.Frames, err error) backend.DataResponse {
	if err == nil {
		return backend.DataResponse{Frames: frames}
	}
	status := backend.StatusBadGateway
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		status = backend.Status(refusal.Status)
	}
	return backend.ErrDataResponseWithSource(status, backend.ErrorSourceDownstream, err.Error())
}

func (s *source) get(ctx context.Context, path string, values url.Values, into any) error {
	return s.service.Do(ctx, http.MethodGet, path+"?"+values.Encode(), nil, into)
}
