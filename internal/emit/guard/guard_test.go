package guard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

func TestConfirmWaitsForAPersonAndARestart(t *testing.T) {
	statuses := map[string]int{"ok": 200, "pending": 409, "denied": 409, "not_ready": 503}
	held := schema.Verdict{Verdict: schema.Hold, Expires: time.Now().Add(time.Hour)}
	confirm := func(verdict schema.Verdict, wait time.Duration, answers ...string) error {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			code := answers[min(int(calls.Add(1)), len(answers))-1]
			w.WriteHeader(statuses[code])
			fmt.Fprintf(w, `{"error":%q}`, code)
		}))
		defer server.Close()
		find := func(context.Context) (remote.Service, error) { return remote.Service{HTTP: server.URL}, nil }
		return New(Options{Find: find, Observe: true, Timeout: time.Minute}).Confirm(t.Context(), schema.Event{Args: []byte("{}")}, verdict, wait)
	}
	if err := confirm(held, UntilExpiry, "pending", "not_ready", "ok"); err != nil {
		t.Error("an approval after a restart: got", err)
	}
	if err := confirm(held, UntilExpiry, "pending", "denied", "ok"); !remote.Lasting(err) {
		t.Error("a denial: got", err)
	}
	if err := confirm(held, 0, "pending"); !errors.Is(err, ErrUndecided) {
		t.Error("no decision by the deadline: got", err)
	}
	if err := confirm(schema.Verdict{Verdict: schema.Allow, Mode: schema.Observed}, UntilExpiry, "not_ready"); err == nil {
		t.Error("a trial that the service never granted let a call run")
	}
}

func TestAnyCallOnTrialCanBeRecorded(t *testing.T) {
	for args, want := range map[string]string{
		`{"a":1}`: `{"a":1}`, `[1]`: `{"arguments":"[1]"}`, `{"a":1,"a":2}`: `"a\":2`,
		`{"a":"` + strings.Repeat("x", schema.MaxEventBytes) + `"}`: "too large",
	} {
		call := recordable(schema.Event{Type: schema.Action, Session: "s", Tool: "t", Args: []byte(args)})
		if _, err := emit.Encode(call); err != nil || !strings.Contains(string(call.Args), want) {
			t.Errorf("%.20s became %.80s: %v", args, call.Args, err)
		}
	}
}
