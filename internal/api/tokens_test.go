package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/internal/api/tokens"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

type object = map[string]any

// issued returns a caller with the secret that a route answers with.
func issued(admin st.Caller, path string, request object) st.Caller {
	admin.T.Helper()
	var made struct {
		Token string `json:"token"`
	}
	admin.Call("POST", path, request, &made)
	admin.Token = made.Token
	return admin
}

func wantCode(c st.Caller, route string, body any, want string) {
	c.T.Helper()
	method, path, _ := strings.Cut(route, " ")
	if got := c.Code(method, path, body); got != want {
		c.T.Errorf("%s %v: got %q, want %q", route, body, got, want)
	}
}

func testTokens(t *testing.T, admin st.Caller) {
	dial := func(c st.Caller, agent string) *nats.Conn {
		conn, err := nats.Connect(c.NATS, nats.UserInfo(agent, c.Token), nats.NoReconnect())
		st.Must(t, err)
		t.Cleanup(conn.Close)
		return conn
	}
	lastUse := func(name string) (at time.Time) {
		for _, token := range st.List[tokens.Token](admin, "/v1/tokens", "") {
			if token.Name == name {
				at = token.LastUsed
			}
		}
		return at
	}
	old := issued(admin, "/v1/tokens", object{"name": "laptop", "role": "agent", "owner": "Dana@example.com", "expires": "90d"})
	if !lastUse("laptop").IsZero() {
		t.Error("a new token has a last use")
	}
	oldBus := dial(old, "laptop")
	atLogin := lastUse("laptop")
	next := issued(admin, "/v1/tokens/laptop/rotate", object{"overlap": "2s"})
	st.Eventually(t, "the overlap's end to cut the old connection", oldBus.IsClosed)
	wantCode(old, "GET /v1/whoami", nil, "unauthorized")

	nextBus := dial(next, "laptop")
	atNextLogin := lastUse("laptop")
	st.Eventually(t, "a publish to count as a use", func() bool {
		st.Must(t, nextBus.Publish("whoasked.events.laptop.s", []byte(`{"type":"request","id":"r","text":"Hello"}`)))
		return !atLogin.IsZero() && lastUse("laptop").After(atNextLogin)
	})

	desk := issued(admin, "/v1/tokens", object{"name": "dana", "role": "admin", "owner": "dana@example.com"})
	other := issued(admin, "/v1/tokens", object{"name": "kim", "role": "viewer", "owner": "kim@example.com"})
	wantCode(admin, "POST /v1/offboardings", object{"owner": ""}, "not_found")
	wantCode(admin, "POST /v1/offboardings", object{"owner": "DANA@example.com"}, "")
	st.Eventually(t, "the leaver's connection to close", nextBus.IsClosed)
	wantCode(next, "GET /v1/whoami", nil, "unauthorized")
	wantCode(desk, "GET /v1/whoami", nil, "unauthorized")
	wantCode(other, "GET /v1/whoami", nil, "")

	for field, values := range map[string][]string{"expires": {"2001-01-01", "-1h", "soon", "0"}, "owner": {"a\nb", strings.Repeat("x", 257)}} {
		for _, value := range values {
			wantCode(admin, "POST /v1/tokens", object{"name": "bad", "role": "agent", field: value}, "invalid_request")
		}
	}
	wantCode(admin, "POST /v1/tokens/kim/rotate", object{"overlap": "-1h"}, "invalid_request")
	wantCode(admin, "POST /v1/tokens/nobody/rotate", nil, "not_found")
}
