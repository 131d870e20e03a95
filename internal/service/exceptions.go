package service

import (
	"context"
	"sync"
	"time"

	"github.com/whoasked/whoasked/internal/api/exceptions"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/retry"
)

// savedExceptions are those of the API. Its lock orders all changes of the policy.
type savedExceptions struct {
	*exceptions.Saved
	sync.Mutex
	revision uint64
}

// loadSaved puts the saved exceptions in force, and reports whether the policy has changed.
func (s *Service) loadSaved(ctx context.Context) (changed bool, err error) {
	list, revision, err := s.saved.List(ctx)
	s.saved.Lock()
	defer s.saved.Unlock()
	if err != nil || revision <= s.saved.revision { // a replica can be behind
		return false, err
	}
	next, err := s.policy.Load().WithSaved(list)
	if err != nil {
		return false, err
	}
	s.saved.revision = revision
	return s.policy.Swap(next).Digest != next.Digest, nil
}

// swapFiles puts a policy from the files in force, together with the saved exceptions.
func (s *Service) swapFiles(fromFiles *policy.Policy) (changed bool, err error) {
	s.saved.Lock()
	defer s.saved.Unlock()
	next, err := fromFiles.WithSaved(s.policy.Load().Saved)
	return err == nil && s.policy.Swap(next).Digest != next.Digest, err
}

// applySaved also records the new policy.
func (s *Service) applySaved(ctx context.Context, by string) error {
	changed, err := s.loadSaved(ctx)
	if changed {
		s.recordPolicy(ctx, by)
	}
	return err
}

// watchExceptions follows what other workers save, and warns once a day of exceptions that will soon expire.
func (s *Service) watchExceptions(ctx context.Context) {
	every := pollFiles
	if s.bus != nil { // there is no other worker
		every = 5 * time.Second
	}
	for warned := (time.Time{}); retry.Next(ctx, every); {
		_ = s.applySaved(ctx, "saved exceptions") // an outage of NATS is reported elsewhere, and the next look makes up for it
		if time.Since(warned) < renotePolicy {
			continue
		}
		warned = time.Now()
		for _, e := range s.policy.Load().Engine.Exceptions() {
			if e.EndsSoon(warned) {
				s.options.Log.Warn("an exception will soon expire", "exception", e.ID, "agent", e.Agent, "expires", e.Expires)
			}
		}
	}
}
