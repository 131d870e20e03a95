package post

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// answering returns an endpoint whose receiver gives these statuses in turn, and the results that it reports.
func answering(t *testing.T, statuses ...int) (*Endpoint, *[]Result) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[min(int(calls.Add(1)), len(statuses))-1])
	}))
	t.Cleanup(server.Close)
	results := new([]Result)
	return &Endpoint{URL: server.URL, Report: func(r Result, _ error) { *results = append(*results, r) }}, results
}

func TestWhenAMessageIsRepeatedOrDropped(t *testing.T) {
	for name, c := range map[string]struct {
		statuses []int
		want     []Result
		refusal  int
	}{
		"taken at once":              {[]int{202}, []Result{Delivered}, 0},
		"an outage is waited out":    {[]int{503, 200}, []Result{Failed, Delivered}, 0},
		"a redirect is not followed": {[]int{307, 200}, []Result{Failed, Delivered}, 0},
		"one refusal is doubted":     {[]int{400, 200}, []Result{Failed, Delivered}, 0},
		"a second is final":          {[]int{400}, []Result{Failed, Dropped}, 400},
		"gone is never doubted":      {[]int{410}, []Result{Dropped}, 410},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endpoint, results := answering(t, c.statuses...)
			endpoint.Final, endpoint.Doubts = []int{400, 410}, 1
			refusal, err := endpoint.Send(t.Context(), "hello", nil)
			code := 0
			if refusal != nil {
				code = refusal.Code
			}
			if err != nil || code != c.refusal || !slices.Equal(*results, c.want) {
				t.Errorf("got %v, the refusal %d and %v", *results, code, err)
			}
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// The clock is synctest's, so nothing waits.
func TestAThrottledMessageWaitsAsTheReceiverAsks(t *testing.T) {
	defer func(real *http.Client) { web = real }(web)
	synctest.Test(t, func(t *testing.T) {
		var attempts []time.Duration
		began := time.Now()
		web = &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
			answer := &http.Response{StatusCode: http.StatusTooManyRequests, Body: http.NoBody}
			if attempts = append(attempts, time.Since(began)); len(attempts) == 4 {
				answer.StatusCode = http.StatusAccepted
			}
			return answer, nil
		})}
		endpoint := Endpoint{URL: "http://receiver.test", Throttled: []time.Duration{time.Minute, time.Hour}, Report: func(Result, error) {}}
		_, err := endpoint.Send(t.Context(), "hello", nil)
		if want := []time.Duration{0, time.Minute, time.Minute + time.Hour, time.Minute + 2*time.Hour}; err != nil || !slices.Equal(attempts, want) {
			t.Errorf("attempts at %v, want %v (%v)", attempts, want, err)
		}
	})
}

func TestSendEndsWithItsContext(t *testing.T) {
	endpoint, _ := answering(t, http.StatusServiceUnavailable)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	endpoint.Report = func(Result, error) { cancel() }
	if _, err := endpoint.Send(ctx, "hello", nil); !errors.Is(err, context.Canceled) {
		t.Error("got", err)
	}
}

func TestAnErrorLeavesOutTheAddress(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	endpoint := Endpoint{URL: server.URL + "/private-path", Once: true}
	_, err := endpoint.Send(t.Context(), "hello", nil)
	if err == nil || strings.Contains(err.Error(), "private-path") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Error("got", err)
	}
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"": 0, "7": 7 * time.Second, "-1": 0, "soon": 0} {
		if got := retryAfter(header); got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
	if got := retryAfter(time.Now().Add(48 * time.Hour).UTC().Format(http.TimeFormat)); got.Round(24*time.Hour) != 48*time.Hour {
		t.Error("a date in two days: got", got)
	}
}
