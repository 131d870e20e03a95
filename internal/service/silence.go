package service

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/retry"
)

// watchSilence costs nothing unless some agent is expected to report.
func (s *Service) watchSilence(ctx context.Context) {
	raised, looked := map[string]string{}, time.Now()
	for retry.Next(ctx, time.Second) {
		due := false
		for _, agent := range s.policy.Load().Config.Agents {
			due = due || agent.Silence > 0 && time.Since(looked) >= min(time.Duration(agent.Silence), time.Minute)
		}
		if !due {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		if err := s.api.NoteSilence(bounded, raised); err != nil && ctx.Err() == nil {
			s.options.Log.Warn("cannot tell which agents are silent", "error", err)
		}
		cancel()
		looked = time.Now()
	}
}
