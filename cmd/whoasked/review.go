package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/review"
	"github.com/whoasked/whoasked/schema"
)

// scanReview asks the reviewer about a scan's holds, one after another. It changes no verdict. A nil one does nothing.
type scanReview struct {
	rules *policy.Policy
	tally report.Reviews
	// undecided has the reviews of the calls that the input has no person's decision on, so far.
	undecided map[[3]string]*record.Review
}

func newScanReview(rules *policy.Policy) (*scanReview, error) {
	settings := rules.Config.Review
	if !settings.On() {
		return nil, errors.New("--review needs a model: set review.url and review.model in the file that --config names")
	}
	_, err := review.Key(settings)
	return &scanReview{rules: rules, undecided: map[[3]string]*record.Review{}}, err
}

// add gives a hold's verdict its review, and returns the record that the service would store of that.
func (s *scanReview) add(ctx context.Context, r *record.Record, verdict *schema.Verdict) []record.Record {
	if s == nil {
		return nil
	}
	call := [3]string{r.Agent, r.Session, r.CallID()}
	if earlier := s.undecided[call]; earlier != nil && (r.Outcome == schema.Approved || r.Outcome == schema.Denied) {
		r.Review = new(*earlier)
		r.Review.Person = r.Outcome
		s.tally.Add(r)
		delete(s.undecided, call)
	}
	if r.Question == nil {
		return nil
	}
	settings := s.rules.Config.Review
	answer := review.Spent(settings)
	if s.tally.Holds < settings.MaxPerDay {
		answer = review.Ask(ctx, settings, r.Question.Text)
	}
	answer.Reason, answer.Reserved = gate.CleanReason(s.rules, answer.Reason), r.Question.Reserved
	verdict.Review, s.undecided[call] = &answer.Review, &answer
	event := schema.Event{Type: record.Reviewed, Agent: r.Agent, Session: r.Session, Action: r.ID, Tool: r.Tool}
	reviewed := record.Record{Event: event, Received: r.Received, Review: &answer}
	s.tally.Add(&reviewed)
	return []record.Record{reviewed}
}

func (s *scanReview) write(w io.Writer) {
	if s == nil {
		return
	}
	fmt.Fprintln(w)
	for _, line := range s.tally.Lines() {
		fmt.Fprintln(w, line)
	}
}
