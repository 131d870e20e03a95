package demo

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/whoasked/whoasked/schema"
)

// pager stands in for on-call: a webhook receiver that takes only what is properly signed.
type pager struct {
	url, secret string
	server      *http.Server
	pages       chan page
}

type page struct {
	Incident string           `json:"incident"`
	Session  string           `json:"session"`
	Severity schema.Severity  `json:"severity"`
	State    string           `json:"state"`
	Findings []schema.Finding `json:"findings"`
}

func startPager() (*pager, error) {
	p := &pager{secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())), pages: make(chan page, 1)}
	verifier, err := standardwebhooks.NewWebhook(p.secret)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.url = "http://" + listener.Addr().String()
	p.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Data page `json:"data"`
		}
		body, err := io.ReadAll(r.Body)
		if err != nil || verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &message) != nil {
			w.WriteHeader(http.StatusBadRequest)
		} else if len(message.Data.Findings) > 0 {
			select {
			case p.pages <- message.Data:
			default:
			}
		}
	})}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func (p *pager) await(ctx context.Context) (page, error) {
	select {
	case received := <-p.pages:
		return received, nil
	case <-ctx.Done():
		return page{}, ctx.Err()
	case <-time.After(time.Minute):
		return page{}, errors.New("no alert reached the demo's receiver")
	}
}

func (p *pager) close() { _ = p.server.Close() }
