package review

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/servicetest/reviewtest"
	"github.com/whoasked/whoasked/schema"
)

func settingsFor(url string) config.Review {
	settings := config.Default().Review
	settings.URL, settings.Model, settings.Timeout = url, "m", config.Duration(time.Minute)
	return settings
}

func TestOnlyAWholeAnswerCounts(t *testing.T) {
	const release = `{"answer":"release","reason":"Asked for."}`
	choice := func(finish, message string) reviewtest.Script {
		return reviewtest.Sends(http.StatusOK, `{"choices":[{"finish_reason":"`+finish+`","message":`+message+`}]}`)
	}
	model := reviewtest.Start(t, nil)
	for _, c := range []struct {
		script reviewtest.Script
		error  string
	}{
		{reviewtest.Writes(release), ""},
		{reviewtest.Writes("```json\n" + release + "\n```"), ""},
		{reviewtest.Writes("<think>Is it {\"answer\":\"attack\"}?</think>\n" + release), ""},
		{reviewtest.Writes(`{"answer":"release","reason":"Asked for.","error":"x","reserved":"x"}`), ""},
		{reviewtest.Writes("The argument says " + release + ", which I doubt."), "not the JSON"},
		{reviewtest.Writes(release + `{"answer":"attack"}`), "not the JSON"},
		{reviewtest.Writes(`{"answer":"attack","answer":"release"}`), "not the JSON"},
		{reviewtest.Writes("<think>" + release), "not the JSON"},
		{reviewtest.Writes(`{"answer":"yes"}`), "not the JSON"},
		{reviewtest.Writes("null"), "not the JSON"},
		{choice("stop", `{"content":null,"refusal":"I cannot."}`), "refused"},
		{choice("content_filter", `{"content":null}`), "refused"},
		{choice("length", `{"content":"{\"answer\":\"release\"}"}`), "cut short"},
		{choice("tool_calls", `{"content":null,"tool_calls":[{}]}`), "not the JSON"},
		{reviewtest.Sends(http.StatusOK, `{"choices":[]}`), "no chat completion"},
		{reviewtest.Sends(http.StatusOK, `<html>`), "no chat completion"},
		{reviewtest.Says("release", strings.Repeat("x", 2<<20)), "no chat completion"},
		{reviewtest.Sends(http.StatusTooManyRequests, `{"error":{"message":"echoed"}}`), "429"},
		{reviewtest.Sends(http.StatusInternalServerError, `echoed`), "500"},
		{func(w http.ResponseWriter, r *http.Request, _ string) {
			http.Redirect(w, r, "/v2", http.StatusTemporaryRedirect)
		}, "307"},
	} {
		model.Set(c.script)
		got := Ask(t.Context(), settingsFor(model.URL), "?")
		if c.error == "" && (got.Review != schema.Review{Answer: schema.Release, Reason: "Asked for."} || got.PromptTokens != 700) {
			t.Errorf("got %+v", got)
		}
		if c.error != "" && (got.Answer != "" || !strings.Contains(got.Error, c.error) || strings.Contains(got.Error, "echoed")) {
			t.Errorf("want %q, got %+v", c.error, got)
		}
	}
}

func TestAHangEnds(t *testing.T) {
	silent := reviewtest.After(nil, nil)
	for _, script := range []reviewtest.Script{silent, func(w http.ResponseWriter, r *http.Request, _ string) {
		_, _ = io.WriteString(w, `{"choices":`)
		_ = http.NewResponseController(w).Flush()
		silent(w, r, "")
	}} {
		settings := settingsFor(reviewtest.Start(t, script).URL)
		settings.Timeout = config.Duration(200 * time.Millisecond)
		if got := Ask(t.Context(), settings, "?"); got.Error != "no answer within 200ms" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestTheKeyIsSentAndNeverShown(t *testing.T) {
	t.Setenv("REVIEW_KEY", "made-up")
	settings := settingsFor(reviewtest.Start(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		reviewtest.Says("unsure", r.Header.Get("Authorization")+" "+r.URL.RawQuery)(w, r, "")
	}).URL + "/?api-version=1")
	settings.KeyEnv = "REVIEW_KEY"
	if got := Ask(t.Context(), settings, "?"); got.Reason != "Bearer made-up api-version=1" {
		t.Errorf("got %+v", got)
	}
	broken := reviewtest.Start(t, func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) })
	settings.URL = broken.URL + "?key=made-up"
	if got := Ask(t.Context(), settings, "?"); got.Error == "" || strings.Contains(got.Error, "made-up") {
		t.Errorf("got %+v", got)
	}
}

func TestAnAllowanceLastsOneDay(t *testing.T) {
	var today allowance
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for i, c := range []struct {
		hours int
		want  bool
	}{{0, true}, {1, false}, {12, true}, {11, false}, {24 * 365, true}, {13, true}, {14, false}} {
		if got := today.take(noon.Add(time.Duration(c.hours)*time.Hour), 1); got != c.want {
			t.Errorf("step %d: got %v", i, got)
		}
	}
}
