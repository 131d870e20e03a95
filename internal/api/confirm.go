package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/schema"
)

const (
	maxWait = 10 * time.Minute
	// recheck covers a wake-up that was lost, or that came before the watch began.
	recheck = 5 * time.Second
	// reviewGrace is for an answer that came at the last moment to be journaled.
	reviewGrace = time.Second
)

func (s *Server) confirm(c call) (any, error) {
	var wait time.Duration
	if text := c.URL.Query().Get("wait"); text != "" {
		var err error
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 || wait > maxWait {
			return nil, invalid("wait: must be a duration such as 30s, up to 10m")
		}
	}
	if until := c.URL.Query().Get("until"); until != "" && until != "reviewed" {
		return nil, invalid("until: must be reviewed, or be left out")
	}
	var body struct {
		Session string          `json:"session"`
		Action  string          `json:"action"`
		Tool    string          `json:"tool"`
		Args    json.RawMessage `json:"args"`
	}
	if err := c.decode(schema.MaxEventBytes, &body); err != nil {
		return nil, err
	}
	if body.Action == "" {
		return nil, invalid("action: is required: the id of the action that was checked")
	}
	if err := (schema.Event{Type: schema.Action, Session: body.Session, Action: body.Action, Tool: body.Tool, Args: body.Args}).Validate(); err != nil {
		return nil, invalid(err.Error())
	}
	answer, err := s.confirmWithin(c, wait, gate.Confirm{Agent: c.token.Name, Session: body.Session, Action: body.Action, Tool: body.Tool, Args: body.Args})
	if err == nil && answer.Error != "" {
		err = &problem{http.StatusConflict, answer.Error, answer.Message}
	}
	return map[string]bool{"confirmed": true}, err
}

func (s *Server) confirmWithin(c call, wait time.Duration, request gate.Confirm) (gate.Answer, error) {
	ask := func() (gate.Answer, error) {
		// A token that was removed during the wait confirms nothing.
		if _, err := s.authorise(c.Request, c.token.Role); err != nil {
			return gate.Answer{}, err
		}
		return s.confirmOnce(c.Context(), request)
	}
	answer, err := ask()
	// A sender that can ask its own user waits only for the reviewer.
	forReview := c.URL.Query().Get("until") == "reviewed"
	over := func() bool {
		return err != nil || answer.Error != gate.Pending || forReview && answer.ReviewDue.IsZero()
	}
	if forReview {
		wait = min(wait, time.Until(answer.ReviewDue)+reviewGrace)
	}
	if over() || wait <= 0 {
		return answer, err
	}
	changed, stop := s.Pipeline.Watch(answer.Approval.ID)
	defer stop()
	for timeout := time.After(wait); ; {
		if answer, err = ask(); over() {
			return answer, err
		}
		select {
		case <-changed:
		case <-time.After(min(recheck, max(time.Until(answer.Expires), 100*time.Millisecond))):
		case <-timeout:
			return answer, nil
		case <-s.Stopping:
			return answer, nil
		case <-c.Context().Done():
			return answer, c.Context().Err()
		}
	}
}

// confirmOnce first takes a use of each grant that the session shares with its parent, in the parent's partition.
func (s *Server) confirmOnce(ctx context.Context, request gate.Confirm) (gate.Answer, error) {
	partition := s.Pipeline.PartitionOf(request.Agent, request.Session)
	answer, err := s.Pipeline.Command(ctx, partition, gate.Command{Confirm: &request})
	if err != nil || len(answer.Spends) == 0 {
		return answer, err
	}
	var spent gate.Answer
	for _, spend := range answer.Spends {
		if spent, err = s.Pipeline.Command(ctx, spend.Share.Partition, gate.Command{Spend: &spend}); err != nil {
			return spent, err
		} else if spent.Error != "" {
			break
		}
	}
	request.Spent = &spent
	return s.Pipeline.Command(ctx, partition, gate.Command{Confirm: &request})
}

func (s *Server) delegate(c call) (any, error) {
	var body struct {
		Session string `json:"session"`
		To      string `json:"to"`
	}
	if err := c.decode(smallBody, &body); err != nil {
		return nil, err
	}
	if body.Session == "" || !schema.ValidAgent(body.To) {
		return nil, invalid("send the session, and in \"to\" the name of the agent that will work for it")
	}
	request := gate.Delegate{Agent: c.token.Name, Session: body.Session, To: body.To}
	answer, err := s.Pipeline.Command(c.Context(), s.Pipeline.PartitionOf(request.Agent, request.Session), gate.Command{Delegate: &request})
	return answer, refused(answer, err)
}
