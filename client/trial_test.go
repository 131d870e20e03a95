package client_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whoasked/whoasked/client"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// outage is a network that a test can cut.
type outage struct{ atomic.Bool }

func (o *outage) RoundTrip(r *http.Request) (*http.Response, error) {
	if o.Load() {
		return nil, errors.New("the network is down")
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestATrialNeverStopsATool(t *testing.T) {
	s := servicetest.Start(t, "profile: strict\nagents: [{name: chooser, allow_observe: true}, {name: learner, profile: observe}]")
	network := &outage{}
	options := client.Options{HTTPClient: &http.Client{Transport: network}}

	t.Run("by the program's wish, where the operator allows it", func(t *testing.T) {
		t.Setenv("WHOASKED_OBSERVE", "1")
		a := connect(t, s, "chooser", options)
		network.Store(true)
		a.expect(t, a.send(t.Context(), a.asked(outside), outside), "")
		network.Store(false)
		must(t, a.Flush(t.Context()))
		if r := s.Admin.Stored("agent=chooser&type=action")[0]; !r.Observed || r.Verdict.WouldBe != schema.Hold {
			t.Errorf("stored %+v", r.Verdict)
		}
	})

	t.Run("not by the program's wish alone", func(t *testing.T) {
		t.Setenv("WHOASKED_OBSERVE", "1")
		a := connect(t, s, "wisher", options)
		session := a.Start(client.Request{Text: "Read only", Grants: []schema.Grant{{Effect: schema.EffectRead}}})
		a.expect(t, a.send(t.Context(), session, outside), "denied")
		network.Store(true)
		defer network.Store(false)
		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		a.expect(t, a.send(brief, session, outside), "error")
		if _, err := client.Connect(t.Context(), client.Options{URL: "http://127.0.0.1:1", Token: "t"}); err == nil {
			t.Error("a trial began without the service")
		}
	})

	t.Run("by the operator's, until that changes", func(t *testing.T) {
		a := connect(t, s, "learner", options)
		session := a.asked(outside)
		network.Store(true)
		a.expect(t, a.send(t.Context(), session, outside), "")
		network.Store(false)

		must(t, os.WriteFile(s.ConfigFile, []byte("agents: [{name: learner, ceiling: []}]"), 0o600))
		servicetest.Eventually(t, "enforcement", func() bool {
			time.Sleep(100 * time.Millisecond)
			return a.send(t.Context(), session, outside) != nil
		})
		a.sent.Store(0)
		network.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := session.Check(ctx, schema.Event{Type: schema.Action, Tool: "send_email", Args: []byte("{}")}); err == nil {
			t.Error("an enforced agent went on without the service")
		}
		network.Store(false)
	})

	if revoked := servicetest.List[record.Revocation](s.Admin, "/v1/revocations", ""); len(revoked) > 0 {
		t.Errorf("revoked %v", revoked)
	}
}
