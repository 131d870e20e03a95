package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// ErrUndecided means that a held call was still waiting for a person at the deadline.
var ErrUndecided = errors.New("nobody approved the call in time")

const (
	// longPoll is short enough for the proxies that may stand between.
	longPoll = 25 * time.Second
	// ConfirmTimeout is how much longer than its deadline Confirm can take.
	ConfirmTimeout = 5 * time.Second
)

// Confirm returns nil once, when the action may run exactly as it is given. Until
// the deadline it waits for a person, and for a service that is restarting.
func (s Service) Confirm(ctx context.Context, action schema.Event, deadline time.Time) error {
	body := map[string]any{"session": action.Session, "action": action.ID, "tool": action.Tool, "args": action.Args}
	for {
		poll := min(max(time.Until(deadline), 0), longPoll)
		attempt, cancel := context.WithTimeout(ctx, poll+ConfirmTimeout)
		err := s.Do(attempt, http.MethodPost, fmt.Sprintf("/v1/confirm?wait=%dms", poll.Milliseconds()), body, nil)
		cancel()
		refusal, refused := errors.AsType[*Error](err)
		pending := refused && refusal.Code == "pending"
		if err == nil || Lasting(err) && !pending {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			if pending {
				return ErrUndecided
			}
			return err
		}
	}
}
