package api

import (
	"context"
	"strings"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/erase"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

const maxReasonBytes = 1000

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
	switch {
	case body.Erase && reason == "" || len(reason) > maxReasonBytes:
		return nil, invalid("reason: say why, in up to 1,000 bytes")
	case eraser.Text(body.Reason) != body.Reason:
		return nil, invalid("reason: is kept for good, so it must not hold the value; name a ticket instead")
	}

	ctx := c.Context()
	if body.Erase { // it is better finished than left halfway because the sender has gone
		var cancel context.CancelFunc
		ctx, cancel = s.untilStopping(context.WithoutCancel(ctx))
		defer cancel()
	}
	result := record.Erased{Erased: body.Erase, Sessions: []record.ErasedSession{}}
	visit := func(row *evidence.Row) { result.Count(row.Agent, eraser.Text(row.Session), row.Received.Time()) }
	// The workers come first, since what they remember would go into new records.
	swept, err := s.Pipeline.Erase(ctx, eraser, body.Erase)
	if err == nil {
		result.LiveSessions, result.Revocations = swept.Sessions, swept.Revocations
		err = s.Pipeline.Sync(ctx, StoreFollower)
	}
	switch {
	case err != nil:
	case body.Erase:
		err = s.Store.Erase(ctx, store.Erasure{Eraser: eraser, By: c.token.Name, Reason: reason, Record: s.storeNote, Visit: visit})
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
