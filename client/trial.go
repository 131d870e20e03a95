package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const (
	// trialTimeout is the most that a broken service may delay an agent on trial.
	trialTimeout = 2 * time.Second
	// noMandate is no valid token. An empty one would make the other agent's request pass for a user's.
	noMandate = "unavailable"
)

func (c *Client) onTrial() bool { return c.observe || c.observed.Load() }

func (c *Client) patience() time.Duration {
	if c.onTrial() {
		return min(c.timeout, trialTimeout)
	}
	return c.timeout
}

// tolerates reports whether the agent goes on in spite of an error, which it then logs.
func (c *Client) tolerates(err error) bool {
	// Without its token, the client could never learn that the trial is over.
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		c.observed.Store(false)
	}
	if !c.onTrial() {
		return false
	}
	warn(err)
	return true
}

func warn(err error) { slog.Warn("whoasked only observes, so the agent goes on", "error", err) }

// learn follows the agent's profile. A refusal or a revocation is a denial under every profile, and so says nothing.
func (c *Client) learn(call schema.Event, verdict schema.Verdict) {
	revoked := slices.ContainsFunc(verdict.Findings, func(f schema.Finding) bool { return f.Rule == "revoked" })
	if !call.Observe && verdict.Error == "" && !revoked {
		c.observed.Store(verdict.Mode == schema.Observed)
	}
}

// checkObserved asks even if the session has lost an event, since the answer may say that the trial is over.
func (s *Session) checkObserved(ctx context.Context, call schema.Event) (schema.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, s.client.patience())
	defer cancel()
	behind := s.flush(ctx)
	verdict, err := s.check(ctx, call)
	switch {
	case err == nil && !s.client.observed.Load():
		err = behind
	case err == nil && verdict.Error != "":
		err = errors.New("whoasked: " + verdict.Message)
	case err != nil && !remote.Lasting(err):
		err = cmp.Or(behind, err)
	}
	if err == nil {
		return verdict, nil
	}
	if s.client.tolerates(err) {
		return s.unchecked(call), nil
	}
	return schema.Verdict{}, err
}

// unchecked queues a call, to be judged when it arrives, and lets it run.
func (s *Session) unchecked(call schema.Event) schema.Verdict {
	return schema.Verdict{
		Session: s.id, Action: s.Record(call), Tool: call.Tool, Verdict: schema.Allow, Mode: schema.Observed,
		Reason: "The agent is on trial, so the call did not wait for a verdict.",
	}
}
