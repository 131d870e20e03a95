package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// ErrUndecided means that a held call was still waiting for a person when its wait ended.
var ErrUndecided = errors.New("nobody approved the call in time")

const (
	// UntilExpiry is a wait that lasts for as long as the service keeps the approval.
	UntilExpiry = 100 * 365 * 24 * time.Hour
	// longPoll is short enough for the proxies that may stand between.
	longPoll = 25 * time.Second
	// longestPoll is the most that the service accepts.
	longestPoll = 10 * time.Minute
)

// Confirm returns nil once, when the call may run exactly as it is given. A held call waits for a person, for at most wait.
// The service's no is a *remote.Error with the status 409.
func (g *Guard) Confirm(ctx context.Context, call schema.Event, verdict schema.Verdict, wait time.Duration) error {
	// The check has already applied the revocations, and nothing else stops an observed call.
	if verdict.Mode == schema.Observed && g.OnTrial() {
		return nil
	}
	if verdict.Verdict != schema.Allow && verdict.Verdict != schema.Hold {
		return &remote.Error{Status: http.StatusConflict, Code: "denied", Message: cmp.Or(verdict.Message, verdict.Reason)}
	}
	for deadline := time.Now().Add(wait); ; {
		err := g.poll(ctx, call, min(max(time.Until(deadline), 0), longPoll), "")
		refusal, refused := errors.AsType[*remote.Error](err)
		pending := refused && refusal.Code == "pending"
		// An approval outlives a restart of the service, so the wait for it does too.
		restarting := err != nil && !remote.Lasting(err) && time.Now().Before(verdict.Expires)
		switch late := !time.Now().Before(deadline); {
		case pending && late:
			return ErrUndecided
		case late, !pending && !restarting:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// AwaitReview is Confirm for a sender that can ask its own user. It waits only while a model may settle
// the held call, and for at most wait. Unless the service has said yes or no by then, the error is ErrUndecided.
func (g *Guard) AwaitReview(ctx context.Context, call schema.Event, verdict schema.Verdict, wait time.Duration) error {
	if verdict.ReviewDue.IsZero() {
		return ErrUndecided
	}
	err := g.poll(ctx, call, min(max(wait, 0), longestPoll), "&until=reviewed")
	refusal, refused := errors.AsType[*remote.Error](err)
	if err == nil || refused && refusal.Status == http.StatusConflict && refusal.Code != "pending" {
		return err
	}
	return ErrUndecided
}

func (g *Guard) poll(ctx context.Context, call schema.Event, wait time.Duration, more string) error {
	ctx, cancel := context.WithTimeout(ctx, wait+g.options.Timeout)
	defer cancel()
	service, err := g.options.Find(ctx)
	if err != nil {
		return err
	}
	body := map[string]any{"session": call.Session, "action": call.ID, "tool": call.Tool, "args": call.Args}
	return service.Do(ctx, http.MethodPost, fmt.Sprintf("/v1/confirm?wait=%dms%s", wait.Milliseconds(), more), body, nil)
}
