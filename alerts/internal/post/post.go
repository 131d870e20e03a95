// Package post delivers JSON to a receiver, until it is taken. None of its
// errors holds the URL or the receiver's answer, since either may hold a secret.
package post

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"

	"github.com/cenkalti/backoff/v7"

	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/retry"
)

// Parallel is how many requests a receiver may have under way.
const Parallel = 8

const (
	firstPause   = 150 * time.Millisecond
	longestPause = 12 * time.Second
	longestWish  = 10 * time.Minute // of a Retry-After
)

var web = &http.Client{
	Timeout:       15 * time.Second,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: Parallel, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Result is what came of one attempt.
type Result string

// The results.
const (
	Delivered Result = "delivered"
	Failed    Result = "failed"  // it will be tried again
	Dropped   Result = "dropped" // the receiver refuses it for good
)

// Endpoint is one receiver's address and manners.
type Endpoint struct {
	URL string
	// Pace, unless nil, is the receiver's rate limit. Retries count against it.
	Pace *rate.Limiter
	// Final are the statuses that refuse a message for good, once they have come Doubts+1 times.
	Final  []int
	Doubts int
	// Throttled are the pauses after each 429 without a Retry-After. The last one repeats.
	Throttled []time.Duration
	// Once makes a single attempt, and returns its error.
	Once bool
	// Report hears of every attempt.
	Report func(Result, error)
}

// Status is an answer other than 2xx.
type Status struct {
	Code       int
	retryAfter time.Duration
}

func (s *Status) Error() string {
	return fmt.Sprintf("the receiver answered %d %s", s.Code, http.StatusText(s.Code))
}

// Send returns the refusal if the message was dropped, and an error only if ctx
// has ended or Once is set. Headers, unless nil, is called for each attempt.
func (e *Endpoint) Send(ctx context.Context, message any, headers func(h http.Header, body []byte)) (refusal *Status, err error) {
	body, err := json.Marshal(message, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
	if err != nil {
		return nil, err
	}
	body = visible.JSON(body)
	if e.Once {
		return nil, e.attempt(ctx, body, headers)
	}
	refusals, throttles := 0, 0
	err = retry.Do(ctx, firstPause, longestPause, func() error {
		err := e.attempt(ctx, body, headers)
		if ctx.Err() != nil {
			return err
		}
		if err == nil {
			e.Report(Delivered, nil)
			return nil
		}
		status, answered := errors.AsType[*Status](err)
		if answered && slices.Contains(e.Final, status.Code) {
			if refusals++; refusals > e.Doubts || status.Code == http.StatusGone {
				e.Report(Dropped, err)
				refusal = status
				return nil
			}
		}
		e.Report(Failed, err)
		if answered && status.retryAfter > firstPause {
			return backoff.RetryAfter(min(status.retryAfter, longestWish), err)
		}
		if answered && status.Code == http.StatusTooManyRequests && len(e.Throttled) > 0 {
			throttles++
			return backoff.RetryAfter(e.Throttled[min(throttles, len(e.Throttled))-1], err)
		}
		return err
	})
	if err != nil {
		return nil, ctx.Err()
	}
	return refusal, nil
}

func (e *Endpoint) attempt(ctx context.Context, body []byte, headers func(http.Header, []byte)) error {
	if e.Pace != nil {
		if err := e.Pace.Wait(ctx); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the receiver's URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "whoasked")
	if headers != nil {
		headers(request.Header, body)
	}
	response, err := web.Do(request)
	if err != nil {
		return cmp.Or(ctx.Err(), withoutAddress(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &Status{response.StatusCode, retryAfter(response.Header.Get("Retry-After"))}
}

func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 31)
	return time.Duration(seconds) * time.Second
}

// withoutAddress also leaves out the host, which at some services is the secret.
func withoutAddress(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(lookup.Err)
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("cannot reach the receiver: %w", err)
}
