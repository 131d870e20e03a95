package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// StoppedError says that the service did not let a call run. Its text quotes no source, so the model may see it.
type StoppedError struct {
	// Code is denied, changed, expired, used, revoked or unknown.
	Code    string
	Message string
	Verdict schema.Verdict
}

func (e *StoppedError) Error() string {
	return "whoasked stopped the call (" + e.Code + "): " + e.Message
}

// Result is what a guarded tool returned, with the verdict that let it run and the source that it was recorded as.
type Result[R any] struct {
	Value   R
	Source  Source
	Verdict schema.Verdict
}

// Guard wraps a tool. Each call is checked, waits for a person if it is held
// (for as long as ctx allows), is confirmed, runs, and has its outcome and result
// recorded. If the service says no or cannot be reached, the tool does not run,
// unless the agent is on trial.
//
// A must encode as a JSON object. The tool gets a copy decoded from the JSON that
// was checked, so nothing reaches it unseen. A tool that returns a Source can name its origin.
func Guard[A, R any](s *Session, tool string, run func(context.Context, A) (R, error)) func(context.Context, A) (Result[R], error) {
	return func(ctx context.Context, args A) (result Result[R], err error) {
		var checked A
		data, err := json.Marshal(args)
		if err == nil {
			err = json.Unmarshal(data, &checked)
		}
		if err != nil && !s.client.guard.Tolerates(ctx, err) {
			return result, fmt.Errorf("whoasked: the arguments of %s: %w", tool, err)
		}
		if s.client.guard.OnTrial() {
			checked = args // a trial must not change what a tool does
		}
		action := schema.Event{Type: schema.Action, ID: newID("a-"), Tool: tool, Args: data}
		if !s.client.guard.OnTrial() {
			if err := s.flush(ctx); err != nil {
				return result, err
			}
		}
		if result.Verdict, err = s.Check(ctx, action); err == nil {
			err = s.Confirm(ctx, action, result.Verdict)
		}
		decision := schema.Event{Type: schema.Decision, Action: action.ID, Outcome: schema.Skipped}
		if err != nil {
			s.Record(decision) // even a check that got no answer may have left an approval waiting
			return result, err
		}

		result.Value, err = run(ctx, checked)
		decision.Outcome, result.Source = schema.Executed, sourceOf(result.Value)
		if err != nil {
			// An error's text reaches the model too, and can come from outside.
			decision.Outcome, result.Source = schema.Failed, Source{Text: err.Error()}
		}
		if result.Source.Origin == "" {
			result.Source.Origin = "tool:" + tool
		}
		s.Record(decision)
		result.Source = s.read(result.Source, action.ID)
		return result, err
	}
}

func sourceOf(value any) Source {
	switch value := value.(type) {
	case Source:
		return value
	case string:
		return Source{Text: value}
	case []byte:
		return Source{Text: string(value)}
	}
	if data, err := json.Marshal(value); err == nil {
		return Source{Text: string(data)}
	}
	return Source{Text: fmt.Sprintf("%+v", value)}
}

// Check returns the verdict on an action or a plan. It permits nothing: an executor that does not use Guard calls Confirm next.
func (s *Session) Check(ctx context.Context, call schema.Event) (schema.Verdict, error) {
	verdict, err := s.client.guard.Check(ctx, &s.backlog, s.stamp(call))
	if err != nil {
		return schema.Verdict{}, fmt.Errorf("whoasked: %w", err)
	}
	return verdict, nil
}

// Confirm returns nil once, when the action may run exactly as it is given here. It waits while a person decides.
func (s *Session) Confirm(ctx context.Context, action schema.Event, verdict schema.Verdict) error {
	action.Session, action.ID = s.id, verdict.Action
	err := s.client.guard.Confirm(ctx, action, verdict, guard.UntilExpiry)
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Status == http.StatusConflict {
		return &StoppedError{Code: refusal.Code, Message: refusal.Message, Verdict: verdict}
	}
	if err != nil {
		return fmt.Errorf("whoasked: %w", err)
	}
	return nil
}
