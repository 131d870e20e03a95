package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

const (
	maxReasonBytes = 1000
	// erasureAudience can be no agent's name, so no delegation passes for an erasure.
	erasureAudience = "an erasure"
)

// erasure is kept, sealed, until it is finished. Its JSON is a stored format.
type erasure struct {
	Subject erase.Subject `json:"subject"`
	By      string        `json:"by"`
	Reason  string        `json:"reason"`
	Asked   time.Time     `json:"asked"`
}

// erasureResult is the answer of the worker that has run an erasure.
type erasureResult struct {
	record.Erased
	Problem  string `json:"problem,omitzero"`
	Tampered bool   `json:"tampered,omitzero"`
}

func (s *Server) erase(c call) (any, error) {
	var body struct {
		Text   string `json:"text"`
		User   string `json:"user"`
		Reason string `json:"reason"`
		Erase  bool   `json:"erase"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	if (body.Text == "") == (body.User == "") {
		return nil, invalid("give either text or user")
	}
	redactor, value := s.Policy().Redactor, strings.TrimSpace(body.Text+body.User)
	eraser, err := erase.New(erase.Subject{Value: value, User: body.User != "", Pseudonym: redactor.Pseudonymise(value)})
	if err != nil {
		return nil, invalid(err.Error())
	}
	reason, _ := redactor.Text(strings.TrimSpace(body.Reason), nil)
	request := erasure{eraser.Subject, c.token.Name, reason, time.Now()}
	switch {
	case body.Erase && reason == "" || len(reason) > maxReasonBytes:
		return nil, invalid("reason: say why, in up to 1,000 bytes")
	case eraser.Text(body.Reason) != body.Reason:
		return nil, invalid("reason: is kept for good, so it must not hold the value; name a ticket instead")
	case !body.Erase:
		return s.sweep(c.Context(), request, false)
	}
	ctx, cancel := s.untilStopping(c.Context())
	defer cancel()
	return s.awaitErasure(ctx, request)
}

func (s *Server) awaitErasure(ctx context.Context, request erasure) (any, error) {
	var result erasureResult
	data, err := json.Marshal(request, lenient)
	if err == nil {
		data, err = s.Pipeline.Errand(ctx, s.Policy().Keys.Seal(data, erasureAudience))
	}
	if err == nil {
		err = json.Unmarshal(data, &result, lenient)
	}
	switch {
	case result.Tampered:
		return nil, &problem{http.StatusConflict, "tampered", result.Problem}
	case result.Problem != "":
		return nil, &problem{http.StatusServiceUnavailable, "unavailable", result.Problem + "; the service tries again every minute"}
	}
	return result.Erased, err
}

// RunErasure is the pipeline's errand, so one runs at a time, and again after a crash or a failure.
func (s *Server) RunErasure(ctx context.Context, sealed []byte) (answer []byte, done bool) {
	var request erasure
	var result erasureResult
	data, _ := s.Policy().Keys.Unseal(sealed, erasureAudience)
	err := errors.New("no key of this worker's keyring opens the erasure")
	if json.Unmarshal(data, &request, lenient) == nil {
		result.Erased, err = s.sweep(ctx, request, true)
	}
	if err != nil && ctx.Err() == nil {
		result.Problem, result.Tampered = err.Error(), errors.Is(err, store.ErrTampered)
		s.Log.Error("an erasure is not finished", "by", request.By, "error", err)
	}
	answer, _ = json.Marshal(result, lenient) // it has only text, numbers and stored times
	return answer, err == nil || result.Tampered
}

// sweep only counts, unless change is set.
func (s *Server) sweep(ctx context.Context, request erasure, change bool) (record.Erased, error) {
	result := record.Erased{Erased: change, Sessions: []record.ErasedSession{}}
	eraser, err := erase.New(request.Subject)
	if err != nil {
		return result, err
	}
	visit := func(row *evidence.Row) { result.Count(row.Agent, eraser.Text(row.Session), row.Received.Time()) }
	// The workers come first, since what they remember would go into new records.
	swept, err := s.Pipeline.Erase(ctx, eraser, change)
	if err == nil {
		result.LiveSessions, result.Revocations = swept.Sessions, swept.Revocations
		err = s.Pipeline.Sync(ctx, StoreFollower)
	}
	switch {
	case err != nil:
	case change:
		err = s.Store.Erase(ctx, store.Erasure{
			Eraser: eraser, By: request.By, Reason: request.Reason, Asked: request.Asked, Record: s.storeNote, Visit: visit,
		})
	default:
		err = s.Store.Find(ctx, eraser, visit)
	}
	return result, err
}

// storeNote returns once a record of the service's own is in ClickHouse.
func (s *Server) storeNote(ctx context.Context, note *record.Record) error {
	if _, err := s.Pipeline.Command(ctx, homePartition, gate.Command{Note: note}); err != nil {
		return err
	}
	return s.Pipeline.Sync(ctx, StoreFollower)
}
