package service

import (
	"context"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/review"
)

// withReviewer adds the follower that asks a model about holds, if one is configured.
func (s *Service) withReviewer(followers []pipeline.Follower) ([]pipeline.Follower, error) {
	settings := s.options.Config.Review
	if !settings.On() {
		return followers, nil
	}
	run := func(ctx context.Context, feed record.Feed) error {
		<-s.wired
		inForce := func() *config.Config { return s.policy.Load().Config }
		return review.Follower{Pipeline: s.pipe, Settings: inForce, Log: s.options.Log}.Run(ctx, feed)
	}
	_, err := review.Key(settings)
	// The sign has its position dropped when the reviewer is, since the journal is then trimmed past it.
	return append(followers, pipeline.Follower{Name: "review", Signs: []string{"review"}, Wants: pipeline.Notable, Run: run}), err
}

// reviewable leaves out a reviewer that was not there at the start, so that no sender waits for a follower that does not run.
func (s *Service) reviewable(settings *config.Config) *config.Config {
	if !s.options.Config.Review.On() {
		settings = new(*settings)
		settings.Review = s.options.Config.Review
	}
	return settings
}
